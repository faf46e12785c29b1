"""Imported ops and programs give what TensorFlow gave."""

import inspect
import re

import numpy as np
import pytest

import ndops
from ndops._tensorflow import MAPPINGS
from ndops_runtime.formats.tensorflow import messages
from tests.tensorflow.support import Case, constant, from_text, node, recorded_graphs

CASES = recorded_graphs()
PROGRAMS = [name for name in CASES if "/" in name]
SIZE = 4000


@pytest.mark.filterwarnings("ignore:divide by zero", "ignore:invalid value")
@pytest.mark.parametrize("name", CASES)
def test_fed_and_constant_inputs_give_tensorflows_values(name, tmp_path):
    for content in CASES[name]:
        for case in (Case(content, "fed"), Case(content, "constant")):
            case.check(case.imported(tmp_path))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_saves_and_loads(name, tmp_path):
    case = Case(CASES[name][-1])
    case.imported(tmp_path).save(tmp_path / "graph.fb", java="ignore")
    case.check(ndops.Graph.load(tmp_path / "graph.fb"))


@pytest.mark.parametrize("name", ["Sum", "SelectV2", "UnsortedSegmentSum", "frames/scanned"])
def test_an_input_may_have_an_unknown_rank(name, tmp_path):
    for content in CASES[name]:
        case = Case(content, "unknown rank")
        case.check(case.imported(tmp_path))


def test_a_mapping_that_needs_a_rank_says_so(tmp_path):
    with pytest.raises(ndops.GraphError, match="needs the number of axes of 'in_0'"):
        Case(CASES["BiasAddGrad"][0], "unknown rank").imported(tmp_path)


@pytest.mark.parametrize("style", ["frames", "functions", "frozen"])
@pytest.mark.parametrize("name", ["asserted", "asserted_in_loop"])
def test_an_assert_guards_what_waits_for_it(name, style, tmp_path):
    case = Case(CASES[f"{style}/{name}"][0])
    with pytest.raises(ndops.OpError, match="the condition does not hold"):
        case.imported(tmp_path).run(case.feeds | {"in_1": 0.0}, list(case.expected))


@pytest.mark.parametrize("style", ["frames", "functions", "frozen"])
def test_a_gradient_passes_through_loops_and_branches(style, tmp_path):
    case = Case(CASES[f"{style}/nested_loops"][1])
    (grad,) = case.imported(tmp_path).gradients(case.feeds, "out_1", "in_0").values()
    # The result is a multiple of the input.
    np.testing.assert_allclose(grad, case.expected["out_1"] / case.feeds["in_0"], 1e-6)


def calls_python(function):
    """Whether it calls a Python function of the format, itself or through named formulas."""
    source = inspect.getsource(function)
    formulas = set(re.findall(r"\b_\w+_formula\b", source)) - {function.__name__}
    return "_functions." in source or any(
        calls_python(function.__globals__[one]) for one in formulas
    )


def test_at_least_three_quarters_of_the_mappings_call_no_python_function():
    helped = {one.names[0] for one in MAPPINGS if calls_python(one.convert)}
    assert {"TensorListGather", "Qr"} <= helped
    assert len(helped) <= len(MAPPINGS) / 4


def test_a_negative_count_of_greatest_values_is_refused(tmp_path):
    inputs = constant("x", [1, 2]), constant("k", -1, "DT_INT32")
    with pytest.raises(ndops.GraphError, match=r"TopKV2 node 'y'.*k=-1"):
        from_text(tmp_path, *inputs, node("y", "TopKV2", "x", "k"))


RANDOM = {
    "RandomUniform": (["shape"], 0.5, 1 / 12),
    "RandomStandardNormal": (["shape"], 0, 1),
    "TruncatedNormal": (["shape"], 0, 0.774),
    "RandomUniformInt": (["shape", "low", "high"], 3.5, 1.25),
    "RandomGamma": (["shape", "rate"], 2, 2),
    "RandomPoisson": (["shape", "rate"], 2, 2),
    "RandomPoissonV2": (["shape", "rate"], 2, 2),
    "Multinomial": (["logits", "count"], 0.75, 3 / 16),
    "RandomShuffle": (["bits"], 0.5, 0.25),
}


@pytest.mark.parametrize("op", RANDOM)
def test_a_random_op_has_tensorflows_distribution(op, tmp_path):
    inputs, mean, variance = RANDOM[op]
    integers = {"shape": [SIZE], "count": SIZE, "low": 2, "high": 6, "bits": np.arange(SIZE) % 2}
    takes_dtype = inputs == ["shape"] or "Poisson" in op
    graph = from_text(
        tmp_path,
        *(constant(name, integers[name], "DT_INT32") for name in inputs if name in integers),
        constant("rate", 2),
        constant("logits", np.log([[1, 3]])),
        node("y", op, *inputs, seed="i: 7", **{"dtype": "type: DT_FLOAT"} if takes_dtype else {}),
    )
    drawn = graph["y"].eval().ravel()
    assert drawn.shape == (SIZE,)
    assert (drawn[2:] != drawn[:-2]).any()
    np.testing.assert_allclose([drawn.mean(), drawn.var()], [mean, variance], 0.08, 0.04)


ROW = [3.0, -1, 4, 1, -5, 9, 2, 6]
UNRECORDED = {
    "BatchNormWithGlobalNormalization": (
        [[[[[3, 5]]]], [1, 2], [3, 8], [10, 20], [2, 3]],
        {"variance_epsilon": "f: 1", "scale_after_normalization": "b: true"},
        [[[[12, 23]]]],
    ),
    "CompareAndBitpack": ([ROW, 2.5], {}, [0b10100101]),
    "Copy": ([ROW], {}, ROW),
    "FakeParam": ([], {"dtype": "type: DT_FLOAT"}, 0),
    "OptionalNone": ([], {}, False),
    "RandomCrop": ([[[[1, 2]], [[1, 2]]], np.int32([1, 1])], {}, [[[1, 2]]]),
    "TopK": ([ROW], {"k": "i: 2"}, [9, 6]),
}
"""Ops that are retired, or for TensorFlow's own use: their inputs, attributes and first output."""


@pytest.mark.parametrize("op", UNRECORDED)
def test_an_op_that_cannot_be_recorded_follows_its_description(op, tmp_path):
    values, attributes, expected = UNRECORDED[op]
    inputs = {
        f"x{at}": constant(f"x{at}", value, "DT_INT32" if hasattr(value, "dtype") else "DT_FLOAT")
        for at, value in enumerate(values)
    }
    graph = from_text(tmp_path, *inputs.values(), node("y", op, *inputs, **attributes))
    np.testing.assert_allclose(graph["y"].eval(), expected, 1e-6)


@pytest.mark.parametrize("lengths", [[3, 4, 5], [2, 6, 4], [5, 3, 8]])
def test_real_transforms_of_three_axes_agree_with_numpy(lengths, tmp_path):
    x = np.random.default_rng(0).normal(size=(2, 3, 4, 5))
    transforms = node("z", "RFFT3D", "x", "there"), node("y", "IRFFT3D", "z", "back")
    inputs = constant("there", lengths, "DT_INT32"), constant("back", [4, 4, 6], "DT_INT32")
    graph = from_text(tmp_path, constant("x", x), *inputs, *transforms)
    z = np.fft.rfftn(x, lengths, (1, 2, 3))
    np.testing.assert_allclose(graph["z"].eval(), np.stack([z.real, z.imag], -1), atol=1e-4)
    np.testing.assert_allclose(graph["y"].eval(), np.fft.irfftn(z, [4, 4, 6], (1, 2, 3)), atol=1e-5)


def test_every_mapping_has_a_case():
    tried = {*RANDOM, *UNRECORDED, "RFFT3D", "IRFFT3D"}
    for content in (content for contents in CASES.values() for content in contents):
        graph = messages.parse("GraphDef", content)
        bodies = [graph.node, *(function.node_def for function in graph.library.function)]
        tried |= {one.op for body in bodies for one in body}
    names = [{name.removeprefix("complex::") for name in one.names} for one in MAPPINGS]
    assert sorted(min(group) for group in names if tried.isdisjoint(group)) == []
