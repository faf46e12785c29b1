"""Declare ops by formula in a few words, and run one by every route that there is."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.testing import assert_allclose

import ndops
from tests.support.schemas import quoted

_OPTIONS = {
    bool: ("BOOL", "boolValue"),
    int: ("INT64", "int64Value"),
    float: ("DOUBLE", "doubleValue"),
}


def tensor(name, shape=None, more=""):
    stated = "" if shape is None else f"shape: {quoted(shape)}"
    return f'  argDescriptor {{ name: "{name}" argType: INPUT_TENSOR {stated} {more} }}\n'


def option(name, default, more=""):
    """A list has no default, and only tells the kind of its items."""
    if isinstance(default, list):
        fields = f"argType: {_OPTIONS[type(default[0])][0]} isArray: true"
    else:
        kind, field = _OPTIONS[type(default)]
        fields = f"argType: {kind} {field}: {str(default).lower()}"
    return f'  argDescriptor {{ name: "{name}" {fields} {more} }}\n'


def output(formula, shape=None, name="output", more=""):
    stated = "" if shape is None else f"shape: {quoted(shape)}"
    defined = "" if formula is None else f"definition: {quoted(formula)}"
    return (
        f'  argDescriptor {{ name: "{name}" argType: OUTPUT_TENSOR {stated} {defined} {more} }}\n'
    )


def field(name, text):
    return f"  {name}: {quoted(text)}\n" if text else ""


def listed(result):
    return list(result) if isinstance(result, (tuple, list)) else [result]


def in_graph(function, arrays, options, sizes="fixed"):
    """The graph, its feeds and its outputs' names. `sizes` may also be "free" or "no rank"."""
    graph, feeds = ndops.Graph(), {}

    def fed(name, value):
        if isinstance(value, list):
            return [fed(f"{name}{at}", member) for at, member in enumerate(value)]
        feeds[name] = value
        shape = {"fixed": value.shape, "free": [None] * value.ndim, "no rank": None}[sizes]
        return graph.placeholder(name, shape, value.dtype)

    results = function(**{name: fed(name, value) for name, value in arrays.items()}, **options)
    return graph, feeds, [result.name for result in listed(results)]


def ran(graph, feeds, names, optimize=False):
    graph.optimize = optimize
    results = graph.run(feeds, names)
    return [results[name] for name in names]


def optimized(graph, feeds, names):
    return ran(graph, feeds, names, optimize=True)


def reloaded(graph, feeds, names):
    with tempfile.TemporaryDirectory() as folder:
        graph.save(Path(folder, "graph.fb"), java="ignore")
        return ran(ndops.Graph.load(Path(folder, "graph.fb")), feeds, names)


def unpickled(graph, feeds, names):
    return ran(pickle.loads(pickle.dumps(graph)), feeds, names)


def exported(graph, feeds, names):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    model = graph.to_onnx(outputs=names).SerializeToString()
    session = onnxruntime.InferenceSession(model, settings)
    return session.run(None, {one.name: feeds[one.name] for one in session.get_inputs()})


def assert_same(results, wanted, tolerance, message=""):
    for result, one in zip(listed(results), listed(wanted), strict=True):
        one = np.asarray(one)
        assert (result.shape, result.dtype) == (one.shape, one.dtype), message
        given, one = result.astype(np.float64), one.astype(np.float64)
        assert_allclose(given, one, rtol=tolerance, atol=tolerance, err_msg=message)


def assert_two_derivatives(graph, feeds, names):
    """Along one direction, against central differences."""
    random = np.random.default_rng(1)
    steps = {name: random.normal(size=x.shape) for name, x in feeds.items() if x.dtype.kind == "f"}
    total = sum(
        ndops.math.sin(graph[name]).sum() for name in names if graph[name].dtype.kind == "f"
    )

    def moved(value, by):
        return value.eval(feeds | {name: feeds[name] + by * step for name, step in steps.items()})

    for _ in range(2 if steps else 0):
        gradients = graph.gradient_variables(total, list(steps))
        slope = sum((gradients[name] * step).sum() for name, step in steps.items())
        difference = (moved(total, 1e-6) - moved(total, -1e-6)) / 2e-6
        assert_allclose(slope.eval(feeds), difference, rtol=1e-4, atol=1e-6)
        total = slope
