"""onnxruntime's quantised ops agree with it, and quantisers are exported as themselves."""

import re

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops_runtime.formats.samediff import tables
from tests.support import random_nodes
from tests.support.fused_nodes import fused_node
from tests.support.imports import by_onnxruntime, check_import, one_node, parsed
from tests.support.quantized_nodes import MS, RECIPES, operand, packed, result
from tests.support.random_nodes import Lots


def case_of(recipe, number, dtype=np.float32):
    op_type, inputs, attributes = RECIPES[recipe](Lots(f"{recipe} {number}"))
    inputs = [x if x is None or x.dtype != np.float32 else x.astype(dtype) for x in inputs]
    is_fed = number % 3 == 2 and recipe != "narrow_rows"
    form = "fixed" if is_fed else "free" if number % 3 and recipe != "narrow_rows" else "constants"
    model, feeds = one_node(op_type, 1, inputs, form=form, **attributes)
    model.opset_import.append(onnx.helper.make_opsetid("", 21))
    if recipe == "narrow_rows":  # onnxruntime cannot be fed four bits
        model.graph.initializer.append(onnx.numpy_helper.from_array(feeds.pop("x0"), "x0"))
        del model.graph.input[:]
    return model, feeds


def assert_agrees(found, wanted, tolerance):
    """A value halfway between two levels may tip to either, by the order of roundings."""
    for name, array in wanted.items():
        assert (found[name].shape, found[name].dtype) == (array.shape, array.dtype)
        if array.dtype.kind == "f":
            assert_allclose(found[name], array, rtol=0, atol=tolerance * abs(array).max())
        else:
            steps = abs(found[name].astype(int) - array)
            assert steps.max() <= 1 and steps.sum() <= 1 + steps.size // 50


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_import_and_its_export_agree_with_onnxruntime(recipe):
    for number in range(9):
        model, feeds = case_of(recipe, number)
        graph, wanted = ndops.Graph.from_onnx(model), by_onnxruntime(model, feeds)
        assert_agrees(graph.run(feeds), wanted, 1e-5)
        assert_agrees(by_onnxruntime(graph.to_onnx(), feeds), wanted, 1e-5)


@pytest.mark.parametrize("recipe", ["packed_product", "packed_rows", "narrow_rows"])
def test_packed_weights_in_a_float16_model(recipe):
    for number in range(6):
        model, feeds = case_of(recipe, number, np.float16)
        graph, wanted = ndops.Graph.from_onnx(model), by_onnxruntime(model, feeds)
        assert_agrees(graph.run(feeds), wanted, 4e-3)
        assert_agrees(by_onnxruntime(graph.to_onnx(), feeds), wanted, 4e-3)


@pytest.mark.parametrize("recipe", ["quantizing", "integer_products", "integer_convolution"])
def test_an_op_of_onnx_stays_one_node(recipe):
    for number in range(9):
        op_type, inputs, attributes = random_nodes.RECIPES[recipe](Lots(f"{recipe} {number}"))
        model, feeds = one_node(op_type, 21, inputs, form="free", **attributes)
        graph = ndops.Graph.from_onnx(model)
        assert len(list(graph.__ndops__.top.walk())) == 1
        exported = graph.to_onnx()
        assert {node.op_type for node in exported.graph.node} - {"Constant"} == {op_type}
        assert_agrees(by_onnxruntime(exported, feeds), by_onnxruntime(model, feeds), 0)


def ours_and_theirs(op_type, *inputs, **attributes):
    model, feeds = fused_node(MS + op_type, inputs, "constants", **attributes)
    return ndops.Graph.from_onnx(model).run(feeds)["y0"], by_onnxruntime(model, feeds)["y0"]


def test_a_quantized_lstm_is_saved_and_exported_as_itself(tmp_path):
    for number in range(0, 18, 3):
        model, feeds = case_of("recurrent", number)
        ndops.Graph.from_onnx(model).save(tmp_path / "graph.fb", java="strict")
        graph = ndops.Graph.load(tmp_path / "graph.fb")
        assert_agrees(graph.run(feeds), by_onnxruntime(model, feeds), 1e-5)
        is_usual = all(one.name != "activations" for one in model.graph.node[0].attribute)
        kinds = {node.op_type for node in graph.to_onnx().graph.node}
        assert ("DynamicQuantizeLSTM" in kinds) == is_usual


def test_a_quantized_mean_counts_what_a_last_window_overhangs():
    window = {"kernel_shape": [3], "strides": [2], "ceil_mode": 1, "count_include_pad": 1}
    inputs = np.uint8([[[90] * 4]]), *[np.float32(1), np.uint8(0)] * 2
    ours, theirs = ours_and_theirs("QLinearAveragePool", *inputs, **window)
    assert ours.tolist() == theirs.tolist() == [[[90, 60]]]


def case_with_ties(recipe, number):
    """Its scales are equal, or a power of two apart, so that many values lie between two levels."""
    op_type, inputs, attributes = RECIPES[recipe](lot := Lots(f"ties {recipe} {number}"))
    step = np.float32(lot.pick(0.5, 0.3, 0.0173))
    if recipe == "softmax":
        inputs[:2] = inputs[0][:, :6, :6] // 100 * 100, 4 * step
    else:
        inputs = [
            x if x is None or x.dtype != np.float32 else np.full_like(x, step * lot.pick(1, 1, 2))
            for x in inputs
        ]
    if op_type.endswith(("Mul", "Conv", "Gemm")):  # large levels would all saturate
        inputs = [x if x is None or x.dtype.kind == "f" else x % 5 for x in inputs]
    model, feeds = one_node(op_type, 1, inputs, form=lot.pick("constants", "free"), **attributes)
    model.opset_import.append(onnx.helper.make_opsetid("", 21))
    return model, feeds


@pytest.mark.parametrize(
    "recipe",
    ["two_operands", "joining", "activations", "softmax", "average_pooling", "convolution", "gemm"],
)
def test_ties_are_rounded_as_in_onnxruntime(recipe):
    for number in range(24):
        model, feeds = case_with_ties(recipe, number)
        graph, wanted = ndops.Graph.from_onnx(model), by_onnxruntime(model, feeds)["y0"]
        assert_array_equal(graph.run(feeds)["y0"], wanted, strict=True)
        assert_array_equal(by_onnxruntime(graph.to_onnx(), feeds)["y0"], wanted, strict=True)


@pytest.mark.parametrize("recipe", ["two_operands", "softmax", "average_pooling"])
def test_an_edited_node_is_exported_in_standard_ops_with_the_same_ties(recipe):
    for number in range(6):
        model, feeds = case_with_ties(recipe, number)
        graph = ndops.Graph.from_onnx(model)
        if "Where" not in (op_type := model.graph.node[0].op_type):
            assert [one.op_type for one in graph.to_onnx().graph.node if one.domain] == [op_type]
        graph.replace("x0", ndops.base.identity(graph["x0"]))
        exported = graph.to_onnx()
        assert not any(node.domain for node in exported.graph.node)
        assert_array_equal(by_onnxruntime(exported, feeds)["y0"], graph.run(feeds)["y0"])


@pytest.mark.parametrize("form", ["constants", "free"])
@pytest.mark.parametrize("options", [{}, {"auto_pad": "SAME_UPPER", "strides": [2, 3]}])
def test_a_window_of_the_whole_plane_has_the_ties_of_a_global_pool(form, options):
    inputs = [Lots("plane").bytes(np.uint8, 9, 9, 2, 3), *[np.float32(0.3), np.uint8(7)] * 2]
    name = MS + "QLinearAveragePool"
    check_import(*fused_node(name, inputs, form, kernel_shape=[2, 3], **options), 0)


@pytest.mark.parametrize(
    ("node", "slopes"),
    [
        ("QLinearAdd(q, s, z, q, s, z, s, z)", [2, 2]),
        ("QLinearMul(q, s, z, q, s, z, s, z)", [1, 2]),
        ("QLinearGlobalAveragePool(q, s, z, s, z)", [0.5, 0.5]),
        ("QLinearAveragePool<kernel_shape = [2], pads = [1, 0]>(q, s, z, s, z)", [1.5, 0.5]),
    ],
)
def test_a_gradient_passes_through_an_op_on_levels(node, slopes):
    text = f"""g (float[1,1,2] x) => (float[] y) {{
        q = QuantizeLinear(x, s, z)  r = com.microsoft.{node}  y = DequantizeLinear(r, s, z) }}"""
    graph = ndops.Graph.from_onnx(parsed_with_microsoft(text, s=np.float32(0.1), z=np.uint8(3)))
    gradients = graph.gradients({"x": np.float32([[[0.5, 1]]])}, graph["y"].sum(), ["x"])
    assert_allclose(gradients["x"], [[slopes]], rtol=1e-5)


@pytest.mark.parametrize("recipe", ["two_operands", "softmax", "average_pooling"])
def test_an_op_on_levels_needs_no_rank(recipe):
    for number in range(6):
        model, feeds = case_with_ties(recipe, number)
        if "Global" not in model.graph.node[0].op_type:
            model.graph.input[0].type.tensor_type.ClearField("shape")
            check_import(model, feeds, 0)


def parsed_with_microsoft(text, **weights):
    model = parsed(text, 21, **weights)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return model


def test_a_vector_stays_one_under_scales_of_two_axes():
    lot = Lots("vector")
    inputs = lot.floats(4), lot.bytes(np.uint8, 4, 3) // 2, lot.scales(1, 3)
    check_import(*fused_node(MS + "DynamicQuantizeMatMul", inputs, "constants"))


def test_one_row_of_one_block_is_exported_with_free_sizes():
    lot = Lots("one block")
    inputs = lot.bytes(np.uint8, 6, 8), np.int32(3), lot.scales(6, 1)
    model, feeds = fused_node(MS + "GatherBlockQuantized", inputs, "free", block_size=16)
    exported = check_import(model, feeds).to_onnx()
    assert_agrees(by_onnxruntime(exported, feeds), by_onnxruntime(model, feeds), 1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize(("axes", "keepdims"), [([1], 1), ([0, -1], 0), ([0, 1, 2], 1)])
def test_a_quantized_reduce_mean_is_the_mean_of_the_floats(dtype, axes, keepdims):
    """onnxruntime declares this op, but has no kernel for it."""
    lot = Lots(f"mean {axes}")
    (x, step, zero), (scale, shift) = operand(lot, dtype, 3, 4, 5), result(lot, dtype, 0.04)
    means = ((np.float64(x) - zero) * step).mean(tuple(axes), keepdims=bool(keepdims))
    wanted = np.clip(np.rint(means / scale) + shift, np.iinfo(dtype).min, np.iinfo(dtype).max)
    inputs = x, step, zero, scale, shift
    model, feeds = fused_node(
        MS + "QLinearReduceMean", inputs, "constants", axes=axes, keepdims=keepdims
    )
    graph = ndops.Graph.from_onnx(model)
    for found in (graph.run(feeds), by_onnxruntime(graph.to_onnx(), feeds)):
        assert_agrees(found, {"y0": wanted.astype(dtype)}, 0)


# In the next three, onnxruntime's kernel contradicts itself, and ndops follows the specification.


def test_a_scale_for_each_row_leaves_the_bias_alone():
    lot = Lots("rows")
    a, b, bias = lot.bytes(np.uint8, 3, 4), lot.bytes(np.int8, 4, 2) // 2, lot.floats(2)
    (_, wanted), (ours, theirs) = (
        ours_and_theirs("MatMulIntegerToFloat", a, b, scale, np.float32(0.01), None, None, bias)
        for scale in (np.float32(0.5), np.full((3, 1), 0.5, np.float32))
    )
    assert_allclose(ours, wanted, atol=1e-4)
    assert_allclose(theirs, wanted - 0.5 * bias, atol=1e-4)


def test_a_block_index_that_moves_nothing_changes_nothing():
    lot, options = Lots("block index"), {"K": 32, "N": 3, "block_size": 16}
    weights, zeros = lot.bytes(np.uint8, 3, 2, 8), packed(np.uint8([[1, 2], [3, 4], [5, 6]]), 4)
    inputs, index = (lot.floats(2, 32), weights, lot.scales(3, 2)), np.int32([0] * 16 + [1] * 16)
    ours, theirs = ours_and_theirs("MatMulNBits", *inputs, zeros, index, **options)
    _, with_zeros = ours_and_theirs("MatMulNBits", *inputs, zeros, **options)
    _, without_zeros = ours_and_theirs("MatMulNBits", *inputs, **options)
    assert_allclose(ours, with_zeros, atol=1e-5)
    assert_allclose(theirs, without_zeros, atol=1e-5)


def test_a_product_by_table_heeds_trans_b():
    lot, options = Lots("table"), {"K": 4, "N": 4, "block_size": 16, "quant_type": 1}
    inputs = np.eye(4, dtype=np.float32), lot.bytes(np.uint8, 8), lot.scales(1)
    _, transposed = ours_and_theirs("MatMulBnb4", *inputs, **options)
    ours, theirs = ours_and_theirs("MatMulBnb4", *inputs, **options, transB=0)
    assert_allclose(ours, transposed.T, atol=1e-6)
    assert_allclose(theirs, transposed, atol=1e-6)


LAYERS = """g (float[1,1,6] x) => (float y) {
    h = Mul(x, gain)  q = QuantizeLinear(h, s, z)  c = QLinearConv(q, s, z, w, s, z, s, z, b)
    m = MaxPool<kernel_shape = [2]>(c)  t = Transpose(m)  p = QLinearMatMul(t, s, z, v, s, z, s, z)
    d = DequantizeLinear(p, s, z)  e, step, zero = DynamicQuantizeLinear(d)
    i = MatMulInteger(e, v, zero)  f = Cast<to = 1>(i)  r = Mul(f, step)
    y = ReduceSum<keepdims = 0>(r) }"""


def test_java_gets_the_values_and_the_straight_through_gradient(tmp_path):
    stored = {"w": np.int8([[[10]]]), "b": np.int32([5]), "v": np.int8([[7]]), "z": np.int8(0)}
    model = parsed(LAYERS, 21, s=np.float32(0.1), gain=np.ones(6, np.float32), **stored)
    graph, path = ndops.Graph.from_onnx(model, trainable=True), tmp_path / "graph.fb"
    graph.loss_variables = "y"
    graph.save(path, java="strict")
    record = tables.read_graph(path.read_bytes())
    del record["ndops"]
    path.write_bytes(b"".join(map(bytes, tables.write_graph(record))))
    bare, feeds = ndops.Graph.load(path), {"x": np.float32([[[0.52, 1.03, -2, 3, 99, 0.2]]])}
    assert bare["y"].eval(feeds) == graph["y"].eval(feeds) == by_onnxruntime(model, feeds)["y"]
    wanted = graph.gradients(feeds)["gain"]
    assert_allclose(wanted, 4.9 * np.float32([0, 2 * 1.03, 0, 3, 0, 0]), rtol=1e-5)
    assert_allclose(bare.gradients(feeds, "y")["gain"], wanted, rtol=1e-5)


def is_scale(array):
    """The recipes draw nothing else from this range."""
    return array.dtype == np.float32 and ((array > 0) & (array < 0.06)).all()


@pytest.mark.parametrize(
    "recipe",
    [
        "two_operands",
        "softmax",
        "gemm",
        "products_to_floats",
        "recurrent",
        "packed_product",
        "packed_rows",
        "quantized_cache",
    ],
)
def test_no_scale_is_trained(recipe):
    for number in (0, 3, 6):
        model, _ = case_of(recipe, number)
        graph = ndops.Graph.from_onnx(model, trainable=True)
        names = [
            one.name for one in model.graph.initializer if is_scale(onnx.numpy_helper.to_array(one))
        ]
        assert names and not any(graph[name].trainable for name in names)


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ("MaxPool<kernel_shape = [2, 2]>(d)", (1, 2, 4, 4)),
        ("GlobalAveragePool(d)", (1, 2, 4, 4)),
        ("HardSigmoid<alpha = 0.3>(d)", (2, 4)),
        ("HardSwish(d)", (2, 4)),
        ("Gemm<transB = 1>(d, d, bias)", (2, 4)),
    ],
)
def test_an_op_between_quantisers_is_exported_whole(node, shape):
    text = f"""g (int8{list(shape)} x) => (int8[] y) {{ d = DequantizeLinear(x, s, z)
        bias = DequantizeLinear(b, u)  f = {node}  y = QuantizeLinear(f, t, z) }}"""
    s = np.float32(0.0173)
    stored = {"s": s, "t": np.float32(0.0731), "u": s * s, "z": np.int8(3)}
    model, feeds = (
        parsed(text, 17, b=np.int32([5, -90]), **stored),
        {"x": Lots(node).bytes(np.int8, *shape)},
    )
    graph = ndops.Graph.from_onnx(model)
    exported = graph.to_onnx()
    kinds = [one.op_type for one in exported.graph.node]
    assert [kind for kind in kinds if kind != "Constant" and "Linear" not in kind] == [
        re.split("[<(]", node)[0]
    ]
    assert_agrees(by_onnxruntime(exported, feeds), graph.run(feeds), 0)


@pytest.mark.parametrize("bias", [None, np.float32([1, 2, 3])])
def test_empty_packed_weights_are_zeros(bias):
    inputs = [np.ones((2, 16), np.float32), np.zeros((0, 1, 8), np.uint8), np.float32([])]
    options = {"K": 16, "N": 3, "block_size": 16, "form": "free"}
    check_import(*one_node("com.microsoft::MatMulNBits", 1, [*inputs, None, None, bias], **options))


@pytest.mark.parametrize(
    "moved",
    [
        "Transpose(d)",
        "Reshape(d, flat)",
        "Squeeze(d, first)",
        "Unsqueeze(d, first)",
        "Slice(d, first, flat, flat)",
        "MaxPool<kernel_shape = [2]>(d)",
        "Flatten(d)",
        "Expand(d, size)",
        "Gather(d, first)",
    ],
)
def test_onnxruntime_loads_an_export_that_moves_dequantised_int8(moved):
    body = f"d = DequantizeLinear(x, s, z) m = {moved} y = Sin(m)"
    text = f"g (int8[1,3,4] x) => (float[] y) {{ {body} }}"
    model = parsed(text, s=np.float32(0.1), z=np.int8(3), flat=[-1], first=[0], size=[2, 3, 4])
    graph, feeds = ndops.Graph.from_onnx(model), {"x": Lots(moved).bytes(np.int8, 1, 3, 4)}
    assert_agrees(by_onnxruntime(graph.to_onnx(), feeds), graph.run(feeds), 1e-5)
