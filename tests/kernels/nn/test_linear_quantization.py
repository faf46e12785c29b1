import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import Graph, OpError, base, nn, ops
from tests.support.quantized_nodes import packed
from tests.support.random_nodes import Lots

u8, i8, f32 = np.uint8, np.int8, np.float32
SURROGATE_GRADIENTS = {"dynamic_quantize_linear": "The range has no part in the gradient."}
CHANGES_NOTHING = {
    "matmul_nbits.accuracy_level": "Only the export reads it.",
    "quantize_linear.saturate": "It bears only on 8-bit floats, which no sample has.",
    "round_to_levels.saturate": "It bears only on 8-bit floats, which no sample has.",
}


def samples():
    lot = Lots("levels")
    yield ops.RoundToLevels(lot.normal(2, 3) * 91.3)
    yield ops.RoundToLevels(lot.floats(2, 3) * 99, lot.bytes(i8, 3))
    yield ops.RoundToLevels(lot.normal(4) * 91.3, dtype=np.int16)
    yield ops.QuantizeLinear(lot.normal(2, 3), np.array(0.0173))
    yield ops.QuantizeLinear(lot.floats(3, 3), lot.scales(3) * 1.07, lot.bytes(i8, 3), axis=0)
    yield ops.QuantizeLinear(lot.floats(2, 5), lot.scales(2, 3) * 1.07, block_size=2, dtype=i8)
    yield ops.DequantizeLinear(lot.bytes(u8, 2, 3), np.array(0.25), np.array(7, u8))
    yield ops.DequantizeLinear(lot.bytes(i8, 3, 3), lot.scales(3), lot.bytes(i8, 3), axis=0)
    yield ops.DequantizeLinear(lot.bytes(i8, 2, 5), lot.scales(2, 3), block_size=2)
    yield ops.DynamicQuantizeLinear(lot.normal(2, 3))
    yield ops.DynamicQuantizeLinear(lot.positive(4, dtype=f32))
    yield ops.DynamicQuantizeLinear(-lot.positive(2, 1, 2, dtype=f32))
    x, y, zero = lot.bytes(u8, 2, 3), lot.bytes(i8, 3, 4) // 2, np.array(9, u8)
    yield ops.MatmulInteger(x, y)
    yield ops.MatmulInteger(x, y, zero, lot.bytes(i8, 4))
    yield ops.MatmulInteger(lot.bytes(i8, 2, 2, 3), y, lot.bytes(i8, 2))
    step, result = np.array(0.0173), (np.array(0.0731), np.array(120, u8))
    yield ops.QlinearMatmul(x, step, zero, y, step, np.array(1, i8), *result)
    yield ops.QlinearMatmul(x[None], step, zero, y, lot.scales(4), lot.bytes(i8, 4), *result)
    yield ops.QlinearMatmul(x, lot.scales(2), lot.bytes(u8, 2), y, step, np.array(0, i8), *result)
    x, w = lot.bytes(u8, 1, 2, 6), lot.bytes(u8, 4, 2, 2)
    image, filters = lot.bytes(u8, 2, 2, 4, 5), lot.bytes(i8, 2, 1, 3, 3) // 2
    yield ops.ConvInteger(x, w, zero, zero, padding=1, stride=2)
    yield ops.ConvInteger(x, w, weights_zero_point=lot.bytes(u8, 4), dilation=2)
    yield ops.ConvInteger(image, filters, zero, groups=2, padding_mode="same")
    result, bias = (np.array(0.731), zero), lot.integers(-9000, 9000, 4, dtype=np.int32)
    yield ops.QlinearConv(x, step, zero, w, step, zero, *result, bias, padding=1, stride=2)
    yield ops.QlinearConv(x, step, zero, w, lot.scales(4), lot.bytes(u8, 4), *result, dilation=2)
    operands = image, step, zero, filters, step, np.array(0, i8)
    yield ops.QlinearConv(*operands, *result, groups=2, padding_mode="same")
    for bits in (4, 3, 8):
        yield ops.UnpackBits(lot.bytes(u8, 2, 3), bits)
    x, w, scales = lot.normal(2, 20), lot.bytes(u8, 3, 2, 8), lot.positive(3, 2) / 8
    yield ops.MatmulNbits(x, w, scales, k=20, block_size=16)
    zeros = {"zero_points": lot.bytes(u8, 3), "bias": lot.normal(3)}
    yield ops.MatmulNbits(x[None], w, scales.ravel(), k=20, block_size=16, **zeros)
    zeros = {"zero_points": lot.normal(3, 2), "block_index": lot.integers(0, 2, 20)}
    yield ops.MatmulNbits(x, w[..., :6], scales, k=20, block_size=16, bits=3, **zeros)


@pytest.mark.parametrize("bits", range(1, 9))
def test_unpacking_undoes_packing(bits):
    numbers = Lots("bits").integers(0, 2**bits, 3, 16, dtype=u8)
    assert_array_equal(nn.unpack_bits(packed(numbers, bits), bits), numbers)


@pytest.mark.parametrize("bits", range(2, 9))
def test_a_packed_matrix_with_packed_zero_points_and_blocks_out_of_order(bits):
    lot = Lots("matrix")
    levels, zeros = (lot.integers(0, 2**bits, 4, 3, *more, dtype=u8) for more in ([16], []))
    x, scales, index = lot.normal(2, 40), lot.normal(4, 3), lot.integers(0, 3, 40)
    matrix = (levels.reshape(4, -1)[:, :40] - zeros[:, index].astype(int)) * scales[:, index]
    options = {"zero_points": packed(zeros, bits), "block_index": index, "bits": bits}
    found = nn.matmul_nbits(x, packed(levels, bits), scales, k=40, block_size=16, **options)
    assert_allclose(found, x @ matrix.T)


@pytest.mark.parametrize("index", [None, np.arange(1024) % 32])
def test_a_plan_unpacks_its_weights_once(index):
    lot, graph = Lots("once"), Graph()
    weights, scales = lot.bytes(u8, 512, 32, 8), lot.scales(512, 32)
    x, feed = graph.placeholder("x", (1, 1024)), lot.floats(1, 1024)
    options = {"k": 1024, "block_size": 32, "bits": 2, "block_index": index}
    y = nn.matmul_nbits(x, weights, scales, **options)
    assert_allclose(y.eval({x: feed}), nn.matmul_nbits(feed, weights, scales, **options), atol=1e-4)
    steps = graph.profile({x: feed}, [y])
    assert [step.op for step in steps] == ["Dense"]


@pytest.mark.parametrize("depth", [258, 259, 3001])
@pytest.mark.parametrize("spread", [3, 256], ids=["small weights", "any"])
@pytest.mark.parametrize("is_constant", [False, True])
def test_integer_products_are_exact_at_the_ends_of_the_range(depth, spread, is_constant):
    x, graph = np.full((2, depth), 255, u8), Graph()
    x[1, ::7] = 2
    w = Lots("exact").integers(0, spread, 8, depth, dtype=u8)
    w[0] = spread - 1
    wanted = x.astype(int) @ w.T.astype(int)

    arrays = {"a": x, "b": w.T, "c": x[..., None], "d": w[..., None]}
    a, b, c, d = (graph.constant(*one) if is_constant else one[1] for one in arrays.items())
    for found in nn.matmul_integer(a, b), nn.conv_integer(c, d)[..., 0]:
        assert_array_equal(found.eval() if is_constant else found, wanted)


def test_an_integer_convolution_is_exact_where_a_plan_would_use_tiles():
    lot, graph = Lots("tiles"), Graph()
    x, w = lot.bytes(u8, 1, 64, 34, 34), lot.bytes(i8, 64, 64, 3, 3) // 4
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(float), (3, 3), (2, 3))
    found = nn.conv_integer(graph.placeholder("x", x.shape, u8), w).eval({"x": x})
    assert_array_equal(found, np.einsum("nchwij,fcij->nfhw", windows, w, optimize=True))


@pytest.mark.parametrize(
    ("dtype", "ends"),
    [
        (ml_dtypes.int4, [-8, 7]),
        (np.int32, [-(2**31), 2**31 - 128]),
        (ml_dtypes.float8_e4m3fn, [-448, 448]),
    ],
)
def test_rounding_stops_at_the_ends(dtype, ends):
    assert nn.round_to_levels(f32([-np.inf, 1e12]), dtype=dtype).astype(float).tolist() == ends


def test_an_8_bit_float_overflows_unless_it_saturates():
    levels = nn.quantize_linear(f32([1e6]), 1, dtype=ml_dtypes.float8_e5m2, saturate=False)
    assert levels.astype(float).tolist() == [np.inf]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.quantize_linear(np.ones((2, 1)), [1.0, 2.0]), "must have shape"),
        (
            lambda: nn.dequantize_linear(u8([[1] * 5]), np.ones((1, 4)), block_size=2),
            "block_size=2",
        ),
        (lambda: nn.round_to_levels([1.0], dtype=np.float32), "levels are"),
        (lambda: nn.matmul_integer(np.int32([[1]]), u8([[1]]), 3), "16 bits"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(OpError, match=message):
        call()


@pytest.mark.parametrize("place", ["top", "branch", "loop"])
def test_a_gradient_follows_levels_into_a_branch_or_a_loop(place):
    graph = Graph()
    levels = nn.quantize_linear(graph.variable("x", f32([0.3, 1.1, 999])), f32(0.5))

    def floats():
        return nn.dequantize_linear(base.reverse(levels, 0), f32(1))

    zeros = np.zeros(3, f32)
    if place == "branch":
        y = graph.cond(graph.constant("go", True), floats, lambda: zeros)
    elif place == "loop":
        y = graph.while_loop(
            lambda i, _: i < 2, lambda i, y: (i + 1, y + floats() / 2), (0, zeros)
        )[1]
    else:
        y = floats()
    assert graph.gradients({}, y * f32([1, 2, 3]))["x"].tolist() == [6, 4, 0]
