"""Each op that ONNX types for large integers, booleans or strings keeps them whole."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import ndops
from tests.support.imports import one_node

OPSET = 21
PATTERN = np.array([[3, -1, 0, 2], [-4, 0, 5, 1]])
KINDS = {
    "int32": lambda array, _: (array * (2**25 + 1) + 1).astype(np.int32),
    "int64": lambda array, _: array * (2**54 + 1) + 1,
    "uint64": lambda array, _: np.abs(array).astype(np.uint64) * (2**58 + 1) + 1,
    "bool": lambda array, _: array > 0,
    "string": lambda array, position: np.strings.add(array.astype(str), "é" * 30 * position),
}
"""No float holds these integers, and each input has longer strings than the one before."""


class Data:
    """An input that takes the dtype under test."""

    def __init__(self, pattern):
        self.pattern = np.asarray(pattern)


class Small(Data):
    """One that keeps its values, so that a product does not overflow."""


X, Y, ONE = Data(PATTERN), Data(PATTERN[::-1] + 6), Data(2)
BLOCKS, FACTORS = Data(np.arange(16).reshape(1, 4, 2, 2) - 5), Small([[1, 2, 1, 3]] * 4)
PLACES, ROWS = [[1, 0, -1, 2]], [[1], [0]]
REDUCTIONS = ["none", "add", "max", "min"]
UNARY = """Abs BitwiseNot Identity Neg NonZero Not Relu Shape Sign Size Transpose Flatten Trilu
    ArgMax ArgMin ReduceMax ReduceMin ReduceSum ReduceL1 Unique Squeeze"""
BINARY = """Add Sub Equal Greater GreaterOrEqual Less LessOrEqual Max Min Mod And Or Xor
    BitwiseAnd BitwiseOr BitwiseXor"""
CASES = [
    *((op, [X], {}) for op in UNARY.split()),
    *((op, [X, Y], {}) for op in BINARY.split()),
    *((op, [X, Small([3, 1, 2, 7])], {}) for op in ("Mul", "Div", "PRelu")),
    *(("ScatterElements", [X, PLACES, Data([[7, -8, 9, 1]])], {"axis": 1, "reduction": how})
      for how in REDUCTIONS),
    *(("ScatterND", [X, ROWS, Y], {"reduction": how}) for how in REDUCTIONS),
    *(("Pad", [X, [0, 1, 1, 2]], {"mode": mode}) for mode in ("edge", "reflect", "wrap")),
    ("ScatterND", [X, ROWS, Small([[0, 1, 2, 3]] * 2)], {"reduction": "mul"}),
    ("BitShift", [X, Small([1, 0, 2, 3])], {"direction": "RIGHT"}),
    ("CastLike", [X, Y], {}),
    ("CenterCropPad", [X, [1, 2]], {}),
    ("Clip", [X, Data(-1), ONE], {}),
    ("Compress", [X, [True, False]], {"axis": 0}),
    ("Concat", [X, Y], {"axis": 1}),
    ("CumSum", [X, 1], {"exclusive": 1}),
    ("DepthToSpace", [BLOCKS], {"blocksize": 2}),
    ("DepthToSpace", [BLOCKS], {"blocksize": 2, "mode": "CRD"}),
    ("Einsum", [X, FACTORS], {"equation": "ij,jk->ik"}),
    ("Expand", [X, [2, 1, 1]], {}),
    ("Gather", [X, [-1, 0]], {}),
    ("GatherElements", [X, [[1, 0, 1, 0]]], {}),
    ("GatherND", [X, ROWS], {}),
    ("MatMul", [X, FACTORS], {}),
    ("Mod", [X, Y], {"fmod": 1}),
    ("Pad", [X, [0, 1, 1, 2], Data(9)], {}),
    ("Pow", [X, Small(1)], {}),
    ("Reshape", [X, [0, 2, -1]], {}),
    ("ReverseSequence", [X, [1, 2, 2, 1]], {}),
    ("Slice", [X, [3], [0], [1], [-2]], {}),
    ("SpaceToDepth", [BLOCKS], {"blocksize": 2}),
    ("Split", [X], {"num_outputs": 1}),
    ("Tile", [X, [2, 1]], {}),
    ("TopK", [X, [2]], {}),
    ("TopK", [X, [2]], {"largest": 0}),
    ("Unsqueeze", [X, [1]], {}),
    ("Where", [PATTERN > 1, X, Y], {}),
]  # fmt: skip


def is_typed_for(op, inputs, kind):
    schema = onnx.defs.get_schema(op, OPSET)
    formal = schema.inputs[[isinstance(one, Data) for one in inputs].index(True)]
    return f"tensor({kind})" in formal.types


def made(given, kind, position):
    if isinstance(given, Small):
        return given.pattern.astype(str if kind == "string" else kind)
    return np.asarray(KINDS[kind](given.pattern, position) if isinstance(given, Data) else given)


def imported(op, inputs, outputs=1, form="fixed", opset=OPSET, **attributes):
    arrays = [
        one.astype(object) if one.dtype.kind == "U" else one for one in map(np.asarray, inputs)
    ]
    model, feeds = one_node(op, opset, arrays, outputs, form, **attributes)
    return model, feeds, list(ndops.Graph.from_onnx(model).run(feeds).values())


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "kind"),
    [
        pytest.param(op, inputs, attributes, kind, id=f"{op}-{kind}-{attributes}")
        for op, inputs, attributes in CASES
        for kind in KINDS
        if is_typed_for(op, inputs, kind)
        # Strings have no reductions, and the reference takes 0 for the empty one.
        if kind != "string" or (op != "Trilu" and attributes.get("reduction", "none") == "none")
    ],
)
def test_an_op_gives_the_values_of_onnxs_reference(op, inputs, attributes, kind):
    arrays = [made(given, kind, at) for at, given in enumerate(inputs)]
    for form in ("fixed", "free"):
        model, feeds, found = imported(op, arrays, 2 if op == "TopK" else 1, form, **attributes)
        wanted = ReferenceEvaluator(model).run(None, feeds)
        assert [one.tolist() for one in found] == [one.tolist() for one in wanted]


LARGE = 2**60 + 1
TEXTS, FLAGS = [["a", "b"], ["c", "d"]], [[True, True], [True, False]]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "wanted"),
    [
        ("ReduceMean", [[[LARGE, LARGE + 3], [-LARGE, -LARGE - 3]], [1]], {},
         [[LARGE + 1], [-LARGE - 1]]),
        ("ReduceMean", [[2**62 + 1] * 4], {}, [2**62 + 1]),
        ("ReduceMean", [np.uint64([2**64 - 1, 2**64 - 3])], {}, [2**64 - 2]),
        ("ReduceL2", [np.int32([3 * 20000001, 4 * 20000001])], {}, [5 * 20000001]),
        ("ReduceLogSumExp", [np.int32([100000001, 0])], {}, [100000001]),
        ("ScatterElements", [[LARGE, 1], [0], [3]], {"reduction": "mul"}, [3 * LARGE, 1]),
        ("ScatterElements", [[True, True], [0], [False]], {"reduction": "mul"}, [False, True]),
        ("ReduceProd", [[LARGE, 3]], {}, [3 * LARGE]),
        ("ReduceSumSquare", [[2**30 + 1, 2]], {}, [(2**30 + 1) ** 2 + 4]),
        ("Gemm", [[[LARGE]], [[3]], [[2]]], {}, [[3 * LARGE + 2]]),
        ("Gemm", [np.int32([[2**25 + 1]]), *np.int32([[[3]], [[2**25 + 1]]])],
         {"alpha": 2.0, "beta": 3.0}, [[9 * (2**25 + 1)]]),
        ("Shrink", [np.int32([2**25 + 1, -(2**25) - 1])], {"bias": 2.0}, [2**25 - 1, 1 - 2**25]),
        ("Range", [LARGE, LARGE + 3, 2], {}, [LARGE, LARGE + 2]),
        ("Pow", [[3], [39]], {}, [3**39]),
        ("Pow", [np.int32([2**25 + 1]), np.float32([1])], {}, [2**25 + 1]),
        ("Pow", [np.float16([-1, -1]), [2049, 2050]], {}, [-1, 1]),
        ("Pow", [np.float32([-1, -1]), [2**24 + 1, 2**60 + 1]], {}, [-1, -1]),
        ("Pow", [np.float64([-1, -2, -0.0]), [2**60 + 1, -3, 3]], {}, [-1, -0.125, 0]),
        ("Cast", [[str(LARGE)]], {"to": onnx.TensorProto.INT64}, [LARGE]),
        ("Cast", [[LARGE]], {"to": onnx.TensorProto.STRING}, [str(LARGE)]),
        ("OneHot", [[1], 2, [0, LARGE]], {}, [[0, LARGE]]),
        ("OneHot", [[1], 2, ["a", "long"]], {}, [["a", "long"]]),
        ("OneHot", [[1], 2, [True, False]], {}, [[True, False]]),
        ("Pad", [["a"], [1, 0]], {}, ["", "a"]),
        ("Pad", [[True], [1, 0]], {}, [False, True]),
        ("CenterCropPad", [["a"], [2]], {}, ["a", ""]),
        ("Trilu", [TEXTS], {}, [["a", "b"], ["", "d"]]),
        ("NonZero", [["", "a", "0"]], {}, [[1, 2]]),
        ("EyeLike", [FLAGS], {}, [[True, False], [False, True]]),
        ("Resize", [[LARGE, 2], np.float32([]), np.float32([2])], {}, [LARGE, LARGE, 2, 2]),
        ("Resize", [["a", "bc"], np.float32([]), np.float32([2])], {}, ["a", "a", "bc", "bc"]),
        ("Resize", [[True], np.float32([]), np.float32([2])], {}, [True, True]),
        ("TensorScatter", [TEXTS, [["long"], ["longer"]]], {"axis": 1, "opset": 24},
         [["long", "b"], ["longer", "d"]]),
    ],
)  # fmt: skip
def test_an_op_gives_the_exact_value(op, inputs, attributes, wanted):
    """Here the reference itself rounds through a float, or has no kernel."""
    for form in ("fixed", "free"):
        assert imported(op, inputs, form=form, **attributes)[2][0].tolist() == wanted
