"""Nodes of onnxruntime's quantised ops, with options drawn by lot.

Each recipe gives the op's type, its inputs and its attributes, as those of `random_nodes` do.
"""

import ml_dtypes
import numpy as np

RECIPES = {}
MS = "com.microsoft::"


def recipe(function):
    RECIPES[function.__name__] = function
    return function


def operand(lot, dtype, *shape, may_lack_zero=False):
    """Levels, their scale and their zero point."""
    zero = lot.bytes(dtype)
    return [lot.bytes(dtype, *shape), lot.scales(), lot.pick(zero, None) if may_lack_zero else zero]


def result(lot, dtype, scale):
    """A scale that is no simple multiple of the operands', which would make many ties."""
    middle = 128 if dtype is np.uint8 else 0
    return [np.float32(scale * 2**0.1), dtype(middle + lot.pick(-9, 0, 20))]


def packed(levels, bits):
    """Each row's numbers as bytes, lowest bits first."""
    digits = np.unpackbits(levels[..., None], axis=-1, count=bits, bitorder="little")
    return np.packbits(digits.reshape(*levels.shape[:-1], -1), axis=-1, bitorder="little")


@recipe
def two_operands(lot):
    dtype, name = lot.pick(np.uint8, np.int8), lot.pick("QLinearAdd", "QLinearMul", "QLinearWhere")
    inputs = operand(lot, dtype, 2, 3, 7) + operand(lot, dtype, *lot.pick((), (7,), (2, 1, 7)))
    condition = [lot.booleans(3, 7)] if name == "QLinearWhere" else []
    return MS + name, condition + inputs + result(lot, dtype, 0.11), {}


@recipe
def joining(lot):
    dtype, axis = lot.pick(np.uint8, np.int8), lot.pick(0, 1, -1)
    parts = [one for _ in range(lot.pick(1, 3)) for one in operand(lot, dtype, 2, 3, 4)]
    return MS + "QLinearConcat", result(lot, dtype, 0.04) + parts, {"axis": axis}


@recipe
def activations(lot):
    dtype = lot.pick(np.uint8, np.int8)
    inputs = operand(lot, dtype, 2, 3, 7, may_lack_zero=True)
    if lot.pick(True, False):
        return MS + "QLinearSigmoid", inputs + result(lot, dtype, 0.01), {}
    return MS + "QLinearLeakyRelu", inputs + result(lot, dtype, 0.05), {"alpha": lot.pick(0.1, 0.3)}


@recipe
def softmax(lot):
    dtype = lot.pick(np.uint8, np.int8)
    scale = np.float32(lot.pick(1 / 256, 1 / 255, 0.0173))
    inputs = [*operand(lot, dtype, 9, 8, 7), scale, dtype(np.iinfo(dtype).min)]
    return MS + "QLinearSoftmax", inputs, {"axis": lot.pick(1, 2, -1), "opset": lot.pick(11, 13)}


@recipe
def average_pooling(lot):
    dtype, is_last = lot.pick(np.uint8, np.int8), lot.pick(0, 1)
    sizes, window = lot.window(lot.pick(1, 2, 3), "SAME_UPPER", "SAME_LOWER", "VALID")
    name = lot.pick("QLinearAveragePool", "QLinearAveragePool", "QLinearGlobalAveragePool")
    inputs = operand(lot, dtype, 2, *([*sizes, 3] if is_last else [3, *sizes]))
    del window["dilations"]
    window |= {"count_include_pad": lot.pick(0, 1), "ceil_mode": lot.pick(0, 1)}
    options = {} if "Global" in name else window
    return MS + name, inputs + result(lot, dtype, 0.04), options | {"channels_last": is_last}


@recipe
def max_pooling(lot):
    sizes, window = lot.window(lot.pick(1, 2, 3), "SAME_UPPER", "SAME_LOWER", "VALID")
    return MS + "NhwcMaxPool", [lot.bytes(lot.pick(np.uint8, np.int8), 2, *sizes, 3)], window


@recipe
def convolution(lot):
    sizes, window = lot.window(lot.pick(1, 2), "SAME_UPPER", "SAME_LOWER", "VALID")
    dtype, is_last, group = lot.pick(np.uint8, np.int8), lot.pick(0, 1), lot.pick(1, 2)
    x = operand(lot, dtype, 2, *([*sizes, 4] if is_last else [4, *sizes]))
    weights = lot.bytes(np.int8, 6, 4 // group, *window["kernel_shape"]) // 2
    inputs = [*x, weights, lot.scales(*lot.pick((), (6,))), np.int8(0), *result(lot, dtype, 0.6)]
    bias = lot.pick(None, lot.integers(-9000, 9000, 6, dtype=np.int32))
    return MS + "QLinearConv", [*inputs, bias], window | {"group": group, "channels_last": is_last}


def matrix(lot, depth, columns):
    """Levels and their factors. Some processors add two products in 16 bits, so they are halved."""
    dtype, shape = lot.pick(np.uint8, np.int8), lot.pick((), (columns,))
    return lot.bytes(dtype, depth, columns) // 2, lot.scales(*shape), lot.bytes(dtype, *shape) // 2


@recipe
def gemm(lot):
    options = {"transA": lot.pick(0, 1), "transB": lot.pick(0, 1), "alpha": lot.pick(1.0, 0.7)}
    (a, *of_a), (b, *of_b) = operand(lot, np.uint8, 3, 9), matrix(lot, 9, 4)
    c = lot.pick(None, lot.integers(-9000, 9000, *lot.pick((4,), (3, 1), (3, 4)), dtype=np.int32))
    inputs = [a.T if options["transA"] else a, *of_a, b.T if options["transB"] else b, *of_b, c]
    return MS + "QGemm", inputs + lot.pick([], result(lot, np.uint8, 0.5)), options


@recipe
def products_to_floats(lot):
    depth = lot.pick(9, 700)
    (b, scale, zero), bias = matrix(lot, depth, 4), lot.pick(None, lot.floats(4))
    zero = lot.pick(zero, None)
    if lot.pick(True, False):
        x = lot.floats(*lot.pick((), (2, 3)), depth)
        return MS + "DynamicQuantizeMatMul", [x, b, scale, zero, bias], {}
    a, a_scale, a_zero = operand(lot, np.uint8, 2, 3, depth, may_lack_zero=True)
    return MS + "MatMulIntegerToFloat", [a, b, a_scale, scale, a_zero, zero, bias], {}


@recipe
def quantizers(lot):
    dtype, (shape, options) = lot.pick(np.uint8, np.int16), lot.pick(((), {}), ((5,), {"axis": 2}))
    factors = [lot.scales(*shape), lot.bytes(dtype, *shape)]
    return lot.pick(
        (MS + "QuantizeLinear", [lot.floats(2, 3, 5), *factors], options),
        (MS + "DequantizeLinear", [lot.bytes(dtype, 2, 3, 5), *factors], options),
        (
            MS + "MatMulInteger16",
            [lot.bytes(np.int16, 3, 5) // 4, lot.bytes(np.int16, 5, 2) // 4],
            {},
        ),
    )


@recipe
def recurrent(lot):
    direction, dtype = lot.pick("forward", "reverse", "bidirectional"), lot.pick(np.uint8, np.int8)
    count, shape = 1 + (direction == "bidirectional"), lot.pick((), (12,))
    weights = [lot.bytes(dtype, count, depth, 12) // 2 for depth in (5, 3)]
    zero = np.full((count, *shape), 64 if dtype is np.uint8 else 0, dtype)
    bias, h, c, peepholes = (
        lot.pick(None, lot.floats(count, *sizes) / 2) for sizes in ((24,), (2, 3), (2, 3), (9,))
    )
    inputs = [
        lot.floats(4, 2, 5),
        *weights,
        bias,
        lot.pick(None, np.int32([4, 2]), np.int32([0, 3]), np.int32([1, 2])),
        h,
        c,
        peepholes,
    ]
    inputs += [lot.scales(count, *shape) / 4, zero, lot.scales(count, *shape) / 4, zero]
    options = {"direction": direction, "hidden_size": 3, "outputs": 3}
    others = {"activations": ["HardSigmoid", "Softsign", "Tanh"] * count}
    others |= {"activation_alpha": [0.3] * count, "activation_beta": [0.4] * count}
    options |= lot.pick({}, {}, {"clip": 0.7}, {"input_forget": 1}, others)
    return MS + "DynamicQuantizeLSTM", inputs, options


@recipe
def packed_product(lot):
    bits, block, depth, columns = lot.pick(2, 4, 8), lot.pick(16, 32), lot.pick(16, 40, 96), 5
    count = -(-depth // block)
    weights = packed(lot.integers(0, 2**bits, columns, count, block, dtype=np.uint8), bits)
    zeros = packed(lot.integers(0, 2**bits, columns, count, dtype=np.uint8), bits)
    zeros, index = lot.pick(None, zeros, zeros.ravel()), None
    if bits == 4 and lot.pick(True, False):
        zeros = lot.uniform(0, 15, columns, count, dtype=np.float32)
    # Beside g_idx, onnxruntime's CPU kernel drops packed zero points; a test shows that.
    if bits == 4 and depth % block == 0 and (zeros is None or zeros.dtype == np.float32):
        index = lot.integers(0, count, depth, dtype=np.int32)
    scales = lot.scales(*lot.pick((columns, count), (columns * count,)))
    x, bias = lot.floats(*lot.pick((3,), (2, 3)), depth), lot.pick(None, lot.floats(columns))
    options = {"K": depth, "N": columns, "bits": bits, "block_size": block}
    return MS + "MatMulNBits", [x, weights, scales, zeros, index, bias], options


@recipe
def product_by_table(lot):
    depth, block = lot.pick(16, 21, 48), lot.pick(16, 32)
    inputs = [lot.floats(2, 3, depth), lot.bytes(np.uint8, (5 * depth + 1) // 2)]
    options = {"K": depth, "N": 5, "block_size": block, "quant_type": lot.pick(0, 1)}
    return MS + "MatMulBnb4", [*inputs, lot.scales(-(-5 * depth // block))], options


@recipe
def packed_rows(lot):
    bits, length = lot.pick(2, 4, 8), lot.pick(16, 48)
    data = packed(lot.integers(0, 2**bits, 6, length, dtype=np.uint8), bits)
    zeros = packed(lot.integers(0, 2**bits, 6, length // 16, dtype=np.uint8), bits)
    indices = lot.integers(-6, 6, *lot.pick((3,), (2, 3)), dtype=np.int64)
    inputs = [data, indices, lot.scales(6, length // 16), lot.pick(None, zeros)]
    return MS + "GatherBlockQuantized", inputs, {"bits": bits, "block_size": 16}


@recipe
def narrow_rows(lot):
    dtype, low = lot.pick((ml_dtypes.int4, -8), (ml_dtypes.uint4, 0))
    along, blocked, shape = lot.pick(0, 1, -1), lot.pick(0, 1, -1), [18, 20, 34]
    data = lot.integers(low, low + 16, *shape).astype(dtype)
    shape[blocked] = -(-shape[blocked] // 16)
    zeros = lot.pick(None, lot.integers(low, low + 16, *shape).astype(dtype))
    inputs = [data, lot.integers(-18, 18, 2, 3, dtype=np.int32), lot.scales(*shape), zeros]
    options = {"block_size": 16, "gather_axis": along, "quantize_axis": blocked}
    return MS + "GatherBlockQuantized", inputs, options


@recipe
def attention(lot):
    (x, x_scale, x_zero), (w, w_scale, w_zero) = operand(lot, np.uint8, 2, 3, 8), matrix(lot, 8, 24)
    past = lot.pick(None, lot.floats(2, 2, 2, 2, 4))
    total = 3 if past is None else 5
    mask = lot.pick(None, np.int32([total, 2]), np.int32(np.arange(total) < [[total], [2]]))
    inputs = [x, w, lot.floats(24), x_scale / 4, w_scale / 4, mask, x_zero, w_zero, past]
    options = {"num_heads": 2, "unidirectional": lot.pick(0, 1), "outputs": 1 + (past is not None)}
    return MS + "QAttention", inputs, options | lot.pick({}, {"scale": 0.3})


@recipe
def quantized_cache(lot):
    bits, kind = lot.pick(4, 8), lot.pick("PER_TENSOR", "PER_CHANNEL")
    steps, past = lot.pick((3, 0), (1, 4), (3, 4))
    caches = lot.bytes(np.uint8 if bits == 4 else np.int8, 2, 1, 2, 8, 2 * bits)
    scales = lot.scales(2, *((1,) if kind == "PER_TENSOR" else (1, 2, 1, 16)))
    inputs = [lot.floats(1, steps, 64), *lot.floats(2, 1, steps, 32) / 4, *caches]
    inputs += [np.int32([past + steps - 1]), np.int32(past + steps), *[None] * 5, *scales]
    options = {"k_quant_type": kind, "v_quant_type": kind, "kv_cache_bit_width": bits}
    options |= {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
    return MS + "GroupQueryAttention", inputs, options


@recipe
def embedding(lot):
    dtype, ids = lot.pick(np.uint8, np.int8), lot.integers(0, 2, 2, 2, 3, dtype=np.int32)
    parts = [operand(lot, dtype, *shape) for shape in ((5, 8), (4, 8), (2, 8), (8,), (8,))]
    has_segments, mask = lot.pick(True, False), lot.pick(None, np.int32([[1, 1, 1], [1, 0, 0]]))
    parts[2] = parts[2] if has_segments else [None] * 3
    tables, scales, zeros = zip(*parts, strict=True)
    inputs = [ids[0] * 3, ids[1] if has_segments else None, *tables, mask, *scales, *zeros]
    return MS + "QEmbedLayerNormalization", inputs, {"epsilon": 1e-3, "outputs": 2}
