"""Nodes of attention and of onnxruntime's fused float ops, with options drawn by lot.

Each recipe gives the op's type, its inputs, and its attributes, as those of `random_nodes` do.
"""

import numpy as np
from onnx import TensorProto, helper

from .imports import one_node
from .random_nodes import Lots

RECIPES = {}
MS = "com.microsoft::"


def recipe(function):
    RECIPES[function.__name__] = function
    return function


def fused_node(op_type, inputs, form="fixed", opset=21, **attributes):
    model, feeds = one_node(op_type, opset, inputs, form=form, **attributes)
    if op_type.startswith(MS):
        model.opset_import[0].version = 1
        model.opset_import.append(helper.make_opsetid("", opset))
    if op_type == MS + "MultiHeadAttention":  # onnxruntime cannot infer the dtype of its scores
        model.graph.output[-1].type.tensor_type.elem_type = TensorProto.FLOAT
    return model, feeds


def case_of(name, number, form):
    op_type, inputs, attributes = RECIPES[name](Lots(f"{name} {number}"))
    return fused_node(op_type, inputs, form, **attributes)


def maybe(lot, value):
    return lot.pick(None, value)


def some(lot, **attributes):
    return {name: value for name, value in attributes.items() if lot.pick(False, True)}


def tables(lot, *shape):
    angles = lot.floats(*shape)
    return np.cos(angles), np.sin(angles)


def key_mask(lot, batch, steps, total, *more_kinds):
    kinds = {
        "none": None,
        "ends": lot.integers(1, total + 1, batch),
        "keys": lot.integers(0, 2, batch, total),
        "pairs": lot.integers(0, 2, batch, steps, total),
        "spans": np.r_[lot.integers(2, total + 2, batch), np.zeros(batch, int) + (steps == 1)],
    }
    # Where all that a query sees is masked, the rounding of the filter value decides the result.
    kinds["keys"][..., 0] = kinds["pairs"][..., 0] = 1
    mask = kinds[lot.pick("none", "ends", "keys", "pairs", *more_kinds)]
    return None if mask is None else np.int32(mask)


def score_bias(lot, batch, heads, steps, total):
    return maybe(lot, lot.floats(lot.pick(1, batch), lot.pick(1, heads), steps, total))


@recipe
def standard_attention(lot):
    batch, steps, new, key_heads, size, value_size = lot.sizes(1, 3, 6)
    heads, past = key_heads * lot.pick(1, 2), lot.pick(0, 2)
    new = steps if past else new  # onnxruntime lets a lone query see all new keys, unlike ONNX
    shapes = [(heads, steps, size), (key_heads, new, size), (key_heads, new, value_size)]
    attributes = some(lot, is_causal=1, scale=0.3, softcap=1.5) | {"opset": lot.pick(23, 24)}
    if lot.pick(False, True):
        shapes = [(length, count * width) for count, length, width in shapes]
        attributes |= {"q_num_heads": heads, "kv_num_heads": key_heads}
    scores = (*lot.pick((), (1, heads), (batch, 1), (batch, heads)), steps, past + new)
    inputs = [lot.floats(batch, *shape) for shape in shapes]
    inputs.append(lot.pick(None, lot.floats(*scores), lot.floats(*scores) > -0.5))
    if past:
        inputs += [lot.floats(batch, key_heads, past, width) for width in (size, value_size)]
        attributes |= {"outputs": lot.pick(3, 4), "qk_matmul_output_mode": lot.pick(0, 1, 3)}
    elif attributes["opset"] > 23:
        inputs += [None, None, lot.integers(1, new + 1, batch, dtype=np.int64)]
    return "Attention", inputs, attributes


def rotary_parts(lot):
    batch, steps, heads, pairs = lot.sizes(1, 3, 4)
    size = 2 * pairs + lot.pick(0, 2)
    x = lot.pick(lot.floats(batch, heads, steps, size), lot.floats(batch, steps, heads * size))
    attributes = some(lot, interleaved=1) | {"num_heads": heads}
    if size > 2 * pairs:
        attributes["rotary_embedding_dim"] = 2 * pairs
    return x, lot.integers(0, 8, batch, steps, dtype=np.int64), pairs, attributes


@recipe
def standard_rotary(lot):
    x, positions, pairs, attributes = rotary_parts(lot)
    rest = lot.pick([*tables(lot, 8, pairs), positions], tables(lot, *positions.shape, pairs))
    return "RotaryEmbedding", [x, *rest], attributes | {"opset": 23}


@recipe
def rotary(lot):
    x, positions, pairs, attributes = rotary_parts(lot)
    if "rotary_embedding_dim" not in attributes:
        attributes["num_heads"] *= lot.pick(0, 1)
    inputs = [x, lot.pick(positions, np.int64([3])), *tables(lot, 8, pairs)]
    return MS + "RotaryEmbedding", inputs, attributes | some(lot, scale=2.0)


@recipe
def attention(lot):
    batch, steps, heads, size, width = lot.sizes(1, 3, 5)
    past = lot.pick(0, 0, 2)
    widths = [heads * size, heads * size, heads * (size if past else lot.pick(size, 4))]
    attributes = some(lot, unidirectional=1, scale=0.3, mask_filter_value=-2.0)
    if widths[1] != widths[2]:
        attributes["qkv_hidden_sizes"] = widths
    inputs = [
        lot.floats(batch, steps, width),
        lot.floats(width, sum(widths)),
        lot.floats(sum(widths)),
        key_mask(lot, batch, steps, past + steps, *["spans"] * bool(past)),
        lot.floats(2, batch, heads, past, size) if past else None,
        None if past else score_bias(lot, batch, heads, steps, steps),
    ]
    return MS + "Attention", inputs, attributes | {"num_heads": heads, "outputs": 1 + bool(past)}


@recipe
def multi_head_attention(lot):
    batch, steps, new, heads, size = lot.sizes(1, 3, 5)
    kind = lot.pick("plain", "past", "cached")
    past, value_size = 2 * (kind == "past"), lot.pick(size, 4) if kind == "plain" else size
    new = steps if past else new
    inputs = [lot.floats(batch, steps, heads * size)]
    for width in (size, value_size):
        shape = (heads, new, width) if kind == "cached" else (new, heads * width)
        inputs.append(lot.floats(batch, *shape))
    inputs += [
        maybe(lot, lot.floats(heads * (2 * size + value_size))),
        key_mask(lot, batch, steps, past + new),
        score_bias(lot, batch, heads, steps, past + new),
        *(lot.floats(batch, heads, past, size) for _ in range(past)),
    ]
    attributes = some(lot, unidirectional=1, scale=0.3, mask_filter_value=-2.0)
    outputs = lot.pick(3, 4) if past else lot.pick(1, 3) if value_size == size else 1
    return MS + "MultiHeadAttention", inputs, attributes | {"num_heads": heads, "outputs": outputs}


@recipe
def buffered_attention(lot):
    items, width, heads, size = lot.sizes(1, 3, 4)
    batch, steps, past = items * width, lot.pick(1, 1, 2), lot.pick(0, 2, 3)
    inputs = [
        *lot.floats(3, batch, steps, heads * size),
        maybe(lot, lot.floats(3 * heads * size)),
        maybe(lot, np.int32(np.arange(past + steps) != lot.integers(1, 5, batch, 1))),
        score_bias(lot, 1, heads, steps, past + steps),
        *lot.floats(2, batch, heads, 6, size),
        np.int32([past]),
        maybe(lot, lot.integers(0, width, items, width, 6, dtype=np.int32)),
    ]
    attributes = some(lot, unidirectional=1, scale=0.3) | {"outputs": lot.pick(3, 4)}
    return MS + "MultiHeadAttention", inputs, attributes | {"num_heads": heads}


@recipe
def group_query_attention(lot):
    kind = lot.pick("prompt", "step", "chunk")
    batch = 1 if kind == "chunk" else lot.pick(1, 2)
    steps, past = 1 if kind == "step" else 3, 0 if kind == "prompt" else 4
    key_heads, total, size = lot.pick(1, 2), past + steps, lot.pick(16, 32)
    heads = key_heads * lot.pick(1, 3)
    counts = np.int32([total, total - lot.pick(0, 1)][:batch])
    parts = [lot.floats(batch, steps, count * size) for count in (heads, key_heads, key_heads)]
    room = lot.pick(past, 9)
    attributes = some(lot, scale=0.3, softcap=1.5, smooth_softmax=1, rotary_interleaved=1)
    attributes |= lot.pick({}, {}, {"local_window_size": 2}, {"causal": 0})
    attributes |= some(lot, do_rotary=1) | lot.pick({}, {}, {"qk_output": 1}, {"qk_output": 2})
    rotates = "do_rotary" in attributes
    inputs = [
        *lot.pick(parts, [np.concatenate(parts, axis=2), None, None]),
        *(lot.floats(batch, key_heads, room, size) if room else None for _ in "kv"),
        counts - 1,
        np.int32(total),
        *(tables(lot, 12, lot.pick(8, size // 2)) if rotates else [None, None]),
        maybe(lot, lot.integers(0, 8, batch, steps, dtype=np.int64)) if rotates else None,
        score_bias(lot, batch, heads, steps, total),
        maybe(lot, lot.floats(heads)),
    ]
    attributes |= {"num_heads": heads, "kv_num_heads": key_heads}
    return (
        MS + "GroupQueryAttention",
        inputs,
        attributes | {"outputs": 3 + ("qk_output" in attributes)},
    )


@recipe
def skip_norm(lot):
    is_simple, shape = lot.pick(False, True), (*lot.sizes(1, 3, lot.pick(1, 2)), 5)
    skip = lot.floats(*lot.pick(shape, shape[-2:]))
    shifts = [maybe(lot, lot.floats(5)) for _ in range(2 - is_simple)]
    name = "SkipSimplifiedLayerNormalization" if is_simple else "SkipLayerNormalization"
    attributes = some(lot, epsilon=0.1) | {"outputs": lot.pick(1, 4)}
    return MS + name, [lot.floats(*shape), skip, lot.floats(5), *shifts], attributes


@recipe
def norm(lot):
    shape, axis = lot.sizes(2, 4, 3), lot.pick(-1, 2, 1)
    is_simple = lot.pick(False, True)
    inputs = [lot.floats(*shape), *(lot.floats(*shape[axis:]) for _ in range(2 - is_simple))]
    attributes = some(lot, epsilon=0.1, outputs=3 - is_simple) | {"axis": axis, "opset": 12}
    return "Simplified" * is_simple + "LayerNormalization", inputs, attributes


@recipe
def embedding_norm(lot):
    batch, steps = lot.sizes(1, 3, 2)
    has_segments = lot.pick(False, True)

    def ids(count, rows=batch):
        return lot.integers(0, count, rows, steps, dtype=np.int32)

    inputs = [
        ids(6),
        ids(2) if has_segments else None,
        lot.floats(6, 5),
        lot.floats(4, 5),
        lot.floats(2, 5) if has_segments else None,
        lot.floats(5),
        lot.floats(5),
        maybe(lot, -np.sort(-ids(2))),
        maybe(lot, ids(4, lot.pick(1, batch))),
    ]
    attributes = some(lot, epsilon=0.1) | {"outputs": lot.pick(2, 3)}
    return MS + "EmbedLayerNormalization", inputs, attributes


@recipe
def gelu(lot):
    x, bias = lot.floats(2, 3, 4), lot.floats(4)
    return lot.pick(
        (MS + "Gelu", [x], {}),
        (MS + "BiasGelu", [x, bias], {}),
        (MS + "FastGelu", [x, maybe(lot, bias)], {}),
        (MS + "QuickGelu", [x], lot.pick({}, {"alpha": 1.0}, {"alpha": 0.5})),
    )


@recipe
def gate(lot):
    x, y = lot.floats(2, 2, 3, 4)
    return lot.pick(
        (MS + "GatedAdd", [x, y, lot.floats(2, 3, 1)], {}),
        (MS + "ScaledSiLU", [x, maybe(lot, lot.floats())], some(lot, alpha=0.5)),
        (MS + "GatedRMSNorm", [x / 99, lot.floats(2), y], some(lot, activation="sigmoid")),
    )


@recipe
def product(lot):
    name, rank = lot.pick("FusedMatMul", "FusedMatMul", "TransposeMatMul"), lot.pick(2, 3, 4)
    attributes, shapes = some(lot, alpha=0.5, transA=1, transB=1), [[3] * rank, [3] * rank]
    if name == "FusedMatMul" and rank > 2:
        attributes |= some(lot, transBatchA=1, transBatchB=1)
    elif "transA" not in attributes:  # onnxruntime does not transpose the factor of a vector
        shapes[1] = lot.pick([3], [3, 3])
    return MS + name, [lot.floats(*shape) for shape in shapes], attributes


PLAIN = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.2], "HardSigmoid": [0.3, 0.4]}


@recipe
def gemm(lot):
    activations = PLAIN | {"Softplus": [], "Softsign": [], "Elu": [0.7], "ThresholdedRelu": [0.3]}
    activations |= {"Selu": [1.2, 0.9], "ScaledTanh": [2.0, 0.5], "ParametricSoftplus": [2.0, 0.5]}
    name = lot.pick(*activations)
    names = "activation_alpha", "activation_gamma" if name == "Selu" else "activation_beta"
    attributes = some(lot, alpha=0.5, beta=2.0, transA=1, transB=1) | {"activation": name}
    inputs = [lot.floats(3, 3), lot.floats(3, 3), maybe(lot, lot.floats(3))]
    return MS + "FusedGemm", inputs, attributes | dict(zip(names, activations[name], strict=False))


@recipe
def convolution(lot):
    activations = PLAIN | {"Clip": [-0.5, 1.0], "HardSwish": []}
    name, group = lot.pick(*activations), lot.pick(1, 2)
    attributes = {"activation": name, "group": group, "pads": [1, 0, 1, 0], "strides": [1, 2]}
    if activations[name]:
        attributes["activation_params"] = activations[name]
    inputs = [lot.floats(2, 4, 4, 5), lot.floats(2, 4 // group, 3, 3), maybe(lot, lot.floats(2))]
    return MS + "FusedConv", [*inputs, maybe(lot, lot.floats(2, 2, 4, 2))], attributes
