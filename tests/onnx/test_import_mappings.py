"""Each opset's own meaning, against onnxruntime and against ONNX's schemas."""

import numpy as np
import onnx
import pytest
from onnx import helper

import ndops
from ndops_runtime.formats.importing.importer import mappings_of
from ndops_runtime.formats.onnx.opsets import NEWEST, OLDEST
from ndops_runtime.formats.onnx.tensors import dtype_of
from tests.support.imports import by_onnxruntime, check_import, one_node

GENERATOR = np.random.default_rng(0)
END = np.iinfo(np.int64).max


def normal(*shape):
    return GENERATOR.standard_normal(shape, np.float32)


def case(op_type, opset, *inputs, **attributes):
    return pytest.param(op_type, opset, inputs, attributes, id=f"{op_type}-{opset}")


def recurrent(op_type, gates, **attributes):
    inputs = (
        normal(4, 2, 3),
        normal(2, gates * 5, 3),
        normal(2, gates * 5, 5),
        normal(2, gates * 10),
    )
    settings = {"outputs": 2, "hidden_size": 5, "direction": "bidirectional", **attributes}
    return case(op_type, 14, *inputs, np.int32([4, 2]), normal(2, 2, 5), **settings)


X, IMAGE = normal(2, 3, 4), normal(2, 8, 2, 4)
POINTS = np.array([[0, -1], [1, 1], [-2, 2]])
CASES = [
    *(
        case(op_type, opset, X, **axis)
        for op_type in ("Softmax", "LogSoftmax", "Hardmax")
        for opset in (11, 13)
        for axis in ({}, {"axis": 1})
    ),
    case("ReduceSum", 11, X, axes=[0, -1], keepdims=0),
    case("ReduceSum", 13, X, [0, -1], keepdims=0),
    case("ReduceSum", 13, X, np.zeros(0, np.int64), noop_with_empty_axes=1),
    case("ReduceMean", 13, X, axes=[1]),
    case("ReduceMean", 18, np.int32(X * 9), [1]),
    case("ReduceL2", 18, X),
    case("ArgMax", 13, np.float32([[1, 3, 3], [2, 2, 0]]), axis=1, select_last_index=1),
    case("Squeeze", 11, X[:1, :, :1], axes=[-1]),
    case("Squeeze", 13, X[:1, :, :1], [0]),
    case("Unsqueeze", 11, X, axes=[-1, 1]),
    case("Unsqueeze", 13, X, [-1, 1]),
    case("Reshape", 13, X, [0, -1, 2]),
    case("Reshape", 14, X[:0], [3, 0], allowzero=1),
    case("Expand", 13, X[:, :1], [2, 1, 3, 1]),
    case("Split", 11, X, outputs=2, axis=-1, split=[1, 3]),
    case("Split", 13, X, [1, 3], outputs=2, axis=-1),
    case("Split", 18, X, outputs=2, axis=1, num_outputs=2),
    case("Slice", 9, X, starts=[1, -3], ends=[1000, -1], axes=[1, 2]),
    case("Slice", 13, X, [-1, 1], [-END, END], [2, 1], [-2, 1]),
    case("Pad", 7, X, pads=[0, 1, 0, 0, 0, 2], value=1.5),
    case("Pad", 13, X, [0, -1, 2, 0, 1, -1], np.float32(7)),
    *(case("Pad", 19, X, [2, 1], None, [-1], mode=mode) for mode in ("edge", "reflect", "wrap")),
    case("Clip", 7, X, min=-0.5),
    case("Clip", 13, X, np.float32(0), np.float32(1)),
    case("Clip", 13, X, np.float32(1), np.float32(0)),
    case("Pow", 15, X, np.float32(3)),
    case("Pow", 15, np.int32([4, 9]), np.float32(0.5)),
    case("Div", 14, np.int32([7, -7]), np.int32([-2, 2])),
    case("Mod", 13, [7, -7], [-2, 2]),
    case("Mod", 13, [7, -7], [-2, 2], fmod=1),
    case("Round", 11, np.float32([0.5, 1.5, 2.5, -2.5])),
    case("Sum", 8, X, normal(4), normal(3, 1)),
    case("Where", 16, [True, False], normal(2, 2), normal(2, 2)),
    case("Where", 16, [[True, False]], normal(2, 1), normal(2, 1)),
    case("Shrink", 9, np.int32([-6, 0, 6]), bias=1.5),
    case("Range", 11, 5, 1, 2),
    case("OneHot", 11, [0, -1, 5], 3, np.float32([2, 7]), axis=0),
    case("Trilu", 14, X, -1, upper=0),
    case("Gather", 13, X, [[-1, 0]], axis=1),
    case("GatherND", 13, X, POINTS),
    case("GatherND", 13, X, [[[-1], [0]], [[1], [2]]], batch_dims=1),
    case("ScatterND", 11, X, POINTS[:2], normal(2, 4)),
    *(
        case("ScatterND", 18, X, POINTS, normal(3, 4), reduction=reduction)
        for reduction in ("add", "mul", "max", "min")
    ),
    case("TensorScatter", 24, X, normal(2, 2, 4), [2, 0], mode="circular"),
    case("DepthToSpace", 13, IMAGE, blocksize=2),
    case("DepthToSpace", 13, IMAGE, blocksize=2, mode="CRD"),
    case(
        "Gemm",
        13,
        normal(3, 2),
        normal(4, 3),
        normal(4),
        transA=1,
        transB=1,
        alpha=2.0,
        beta=0.5,
    ),
    case("BatchNormalization", 9, X, normal(3), normal(3), normal(3), normal(3) ** 2),
    case("InstanceNormalization", 7, X, normal(3), normal(3)),
    case("LayerNormalization", 17, X, normal(3, 4), outputs=3, axis=1),
    case("GroupNormalization", 18, IMAGE, normal(2), normal(2), num_groups=2),
    case("GroupNormalization", 21, IMAGE, normal(8), normal(8), num_groups=2),
    case("LRN", 13, IMAGE, size=3, alpha=0.5),
    case("RMSNormalization", 23, X, normal(4)),
    case("Dropout", 13, X, np.float32(0.5), outputs=2),
    recurrent("RNN", 1, activations=["Relu", "Tanh"]),
    recurrent("GRU", 3, linear_before_reset=1),
    recurrent("LSTM", 4),
    recurrent("LSTM", 4, clip=0.5),
    case("ai.onnx.ml::Binarizer", 1, X, threshold=0.5),
    case("ai.onnx.ml::Scaler", 1, X[0], offset=[1.0, 2, 3, 4], scale=[4.0, 3, 2, 1]),
    case("ai.onnx.ml::ArrayFeatureExtractor", 1, X[0, 0], [3, 0]),
    case(
        "ai.onnx.ml::LinearRegressor",
        1,
        X[0],
        coefficients=normal(8),
        intercepts=X[0, 0, :2],
        targets=2,
    ),
]


@pytest.mark.parametrize(("op_type", "opset", "inputs", "attributes"), CASES)
def test_a_node_agrees_with_onnxruntime(op_type, opset, inputs, attributes):
    for form in ("fixed", "constants", "free"):
        check_import(*one_node(op_type, opset, inputs, form=form, **attributes))


@pytest.mark.parametrize("form", ["fixed", "constants", "free"])
@pytest.mark.parametrize("op_type", ["ReduceSum", "ReduceMax", "Squeeze"])
def test_empty_axes_stand_for_all(op_type, form):
    inputs = [np.float32([[[1], [2], [3]]]), np.zeros(0, np.int64)]
    model, feeds = one_node(op_type, 18, inputs, form=form)
    expected = {"ReduceSum": [[[6]]], "ReduceMax": [[[3]]], "Squeeze": [1, 2, 3]}[op_type]
    assert ndops.Graph.from_onnx(model).run(feeds)["y0"].tolist() == expected


HALF = X.astype(np.float16)


@pytest.mark.parametrize(
    ("op_type", "opset", "inputs", "attributes"),
    [
        case("BatchNormalization", 15, HALF, *[np.ones(3, np.float32)] * 4),
        case("Dropout", 13, HALF, np.float32(0.5), np.True_),
        case("MeanVarianceNormalization", 13, HALF[None]),
        case("Pow", 15, np.int32([2]), np.uint64([3])),
        case("ReduceSum", 13, np.int32([2, 3])),
        case("Gemm", 13, np.int32([[2]]), np.int32([[3]]), alpha=0.5),
    ],
)
def test_a_result_has_the_dtype_of_the_first_input(op_type, opset, inputs, attributes):
    model, feeds = one_node(op_type, opset, inputs, **attributes)
    (result,) = ndops.Graph.from_onnx(model).run(feeds).values()
    assert result.dtype == inputs[0].dtype


def test_an_even_window_of_lrn_leans_to_the_later_channels():
    model, feeds = one_node("LRN", 13, [np.float32([[[1], [2], [3]]])], size=2, alpha=2.0, beta=1.0)
    found = ndops.Graph.from_onnx(model).run(feeds)["y0"]
    np.testing.assert_allclose(found.ravel(), [1 / 6, 2 / 14, 3 / 10], rtol=1e-6)


def test_a_scattered_mean_counts_the_old_value_and_rounds_down():
    model, feeds = one_node("ScatterND", 29, [[1, 5], [[0], [0]], [-2, -3]], reduction="mean")
    assert ndops.Graph.from_onnx(model).run(feeds)["y0"].tolist() == [-2, 5]


def schemas_and_mappings():
    for name, mappings in mappings_of("ONNX").items():
        domain, _, op_type = name.rpartition("::")
        for opset in [1] if domain else range(OLDEST, NEWEST + 1):
            if onnx.defs.has(op_type, opset, domain):
                schema = onnx.defs.get_schema(op_type, opset, domain)
                held = [mapping for mapping in mappings if mapping.holds_for(opset)]
                assert held or schema.deprecated, f"{name} has no mapping for opset {opset}"
                if not schema.deprecated:
                    yield schema, held[0]


def test_mappings_know_each_attribute_of_each_opset_with_its_default():
    differences = set()
    for schema, mapping in schemas_and_mappings():
        own = {attribute.name: attribute for attribute in mapping.attributes}
        for name in schema.attributes.keys() - set(mapping.ignored):
            stated = schema.attributes[name].default_value
            if name not in own:
                differences.add((schema.name, name))
            elif stated.type in (stated.INT, stated.FLOAT, stated.STRING):
                default = helper.get_attribute_value(stated)
                default = default.decode() if isinstance(default, bytes) else default
                if own[name].kind == "dtype":
                    default = dtype_of(default).name if default else None
                if own[name].default != pytest.approx(default):
                    differences.add((schema.name, name))
    assert differences == set()


def test_recorded_names_are_onnxs():
    recorded = {name for op in ndops.op_names() for name in ndops.op_class(op).onnx_names}
    assert [name for name in recorded if not onnx.defs.has(name)] == []


@pytest.mark.parametrize(
    ("op_type", "inputs"),
    [
        ("Sum", [X, X * 2]),
        ("Round", [np.float32([0.5, 2.5])]),
        ("Not", [[True, False]]),
        ("Xor", [[True, False], [True, True]]),
        ("Where", [X > 0, X, -X]),
        ("Mod", [[7, -7], [-2, 2]]),
        ("ScatterND", [X, [[1, 2]], normal(1, 4)]),
        ("ScatterElements", [X[0], [[2, 0]], normal(1, 2)]),
    ],
)
def test_a_recorded_name_finds_an_op_of_that_meaning(op_type, inputs):
    op = ndops.op_class(onnx=op_type)
    (found,) = ndops.execute(op(inputs) if op_type == "Sum" else op(*inputs))
    np.testing.assert_allclose(found, by_onnxruntime(*one_node(op_type, 18, inputs))["y0"], 1e-6)
