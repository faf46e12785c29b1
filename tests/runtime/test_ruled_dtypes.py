"""A user's kernel that breaks its dtype rule gives one result on every route."""

import numpy as np
import pytest

import ndops
from tests.support.schemas import OUT, X, arg, op

KERNELS = """
import numpy as np
from ndops import TensorSpec

def third(x): return x / np.float64(3)
def pair(x): return x / np.float64(3), np.int64(x.size)
def pair_specs(x): return [x, TensorSpec((), np.int32)]
def parts(xs): return [x / np.float64(3) for x in xs]
def parts_specs(xs): return xs
def to(x, dtype): return x.astype(np.float64)
def first(x, model): return x[0].astype(np.float64)
def free(x): return x / np.float64(3)
"""
LIST = "isArray: true"
SCHEMA = (
    'kernelModule: "k"\n'
    + op("third", 'shapeRule: "same"', X, OUT)
    + op("pair", X, OUT, arg("n", "OUTPUT_TENSOR", 1))
    + op("parts", arg("xs", "INPUT_TENSOR", 0, LIST), arg("ys", "OUTPUT_TENSOR", 0, LIST))
    + op(
        "to",
        'shapeRule: "same"',
        X,
        arg("dtype", "DATA_TYPE"),
        arg("y", "OUTPUT_TENSOR", 0, 'dtypeFrom: "dtype"'),
    )
    + op(
        "first",
        X,
        arg("model", "INPUT_TENSOR", 1),
        arg("y", "OUTPUT_TENSOR", 0, 'shape: "" dtypeFrom: "model"'),
    )
    + op("free", X, OUT)
)
DOUBLES = np.array([1.0, 2.0])
FLOATS = DOUBLES.astype(np.float32)


@pytest.fixture
def package(project):
    project.write("k.py", KERNELS)
    return project.load(SCHEMA)


def described(results):
    listed = results if isinstance(results, (tuple, list)) else [results]
    return [(result.dtype.name, result.tolist()) for result in listed]


def in_graph(call):
    graph = ndops.Graph()
    return described(list(graph.run({}, graph.apply(call)).values()))


def test_function_class_and_graph_agree(package):
    for name, arguments, dtypes in 2 * [
        ("third", [DOUBLES], ["float64"]),
        ("third", [FLOATS], ["float32"]),
        ("pair", [FLOATS], ["float32", "int32"]),
        ("parts", [[DOUBLES, FLOATS]], ["float64", "float32"]),
        ("to", [DOUBLES, np.float64], ["float64"]),
        ("to", [DOUBLES, np.float16], ["float16"]),
        ("first", [DOUBLES, FLOATS], ["float32"]),
    ]:
        call = package.op_class(name)(*arguments)
        expected = in_graph(call)
        assert [dtype for dtype, _ in expected] == dtypes
        assert described(getattr(package.base, name)(*arguments)) == expected
        assert described(ndops.execute(call)) == expected


def test_a_subclass_is_held_too():
    class Third(ndops.ops.Tanh, custom_id="tests.ruled.Third"):
        def compute(self, x):
            return x / np.float64(3)

    assert described(ndops.execute(Third(FLOATS))) == in_graph(Third(FLOATS))


def test_an_op_with_no_rule_runs_eagerly(package):
    assert package.base.free(FLOATS).dtype == np.float64


@pytest.mark.parametrize("route", [ndops.execute, in_graph, None])
def test_a_result_of_another_kind_is_refused_on_every_route(package, route):
    with pytest.raises(ndops.OpError, match="does not fit its output_specs"):
        route(package.ops.Third([3, 4])) if route else package.base.third([3, 4])
