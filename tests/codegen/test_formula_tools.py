"""`known`, `positions_of` and `routed_back`, which the formulas of an op may call."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops

# The gradient of `told` is not its slope. It shows what `known` gave.
SCHEMA = """
opList {
  name: "told"
  let: "width = known(x.shape[-1]) or 0; rank = known(x.ndim) or 0"
  argDescriptor { name: "x" argType: INPUT_TENSOR gradient: "grad * (10 * rank + width)" }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR definition: "x + 1" }
}
opList {
  name: "framed"
  argDescriptor { name: "x" argType: INPUT_TENSOR shape: "n"
                  gradient: "routed_back(grad, x, framed(positions_of(x)))" }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR
                  definition: "concat([x[:1], x, 0 * x[:1]], axis=0)" }
}
"""


@pytest.fixture(scope="module")
def kit(library):
    return library(SCHEMA, "tools_kit").base


@pytest.mark.parametrize(("shape", "total"), [((3,), 13), ((None,), 10), (None, 0)])
def test_known_gives_none_for_what_only_a_run_can_tell(kit, shape, total):
    graph = ndops.Graph()
    loss = kit.told(graph.placeholder("x", shape)).sum()
    assert_array_equal(graph.gradients({"x": np.zeros(3)}, loss, ["x"])["x"], [total] * 3)


def test_a_gradient_goes_back_to_the_elements_that_were_copied(kit):
    graph = ndops.Graph()
    loss = (kit.framed(graph.placeholder("x", (None,))) * [1.0, 2.0, 4.0, 8.0]).sum()
    assert_array_equal(graph.gradients({"x": [5, 6]}, loss, ["x"])["x"], [3, 4])


FLIPPED = """
kernelModule: "kernels"
opList {
  name: "flipped" kernel: "numpy.flip"
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: REALS
                  gradient: "routed_back(grad, x, flipped(positions_of(x)))" }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR like: "x" }
}
opList {
  name: "by_hand" kernel: "numpy.flip" gradientFunction: "slope"
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: REALS }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR like: "x" }
}
"""
SLOPE = """
import pkg
from ndops.kernel_tools import positions_of, routed_back

def slope(x, grad):
    return {"x": routed_back(grad, x, pkg.base.by_hand(positions_of(x)))}
"""
PAST_FLOAT32 = 2**24 + 4


def slope_of_first_outputs(op, size, shape):
    graph = ndops.Graph()
    loss = (op(graph.placeholder("x", shape))[:3] * [1, 2, 3]).sum()
    return graph.gradients({"x": np.zeros(size, np.float32)}, loss, ["x"])["x"][-4:].tolist()


@pytest.mark.parametrize(("dtypes", "size"), [("FLOATS", 5), ("REALS", PAST_FLOAT32)])
def test_an_op_for_floats_is_given_exact_positions(project, dtypes, size):
    flipped = project.load(FLIPPED.replace("REALS", dtypes)).base.flipped
    assert slope_of_first_outputs(flipped, size, (None,)) == [0, 3, 2, 1]


def test_positions_that_were_rounded_are_refused(project):
    project.write("kernels.py", SLOPE)
    by_hand = project.load(FLIPPED).base.by_hand
    for shape in ((5,), (None,)):
        assert slope_of_first_outputs(by_hand, 5, shape) == [0, 3, 2, 1]
    for shape, message in (((PAST_FLOAT32,), "float32 cannot hold"), ((None,), "Assert")):
        with pytest.raises(ValueError, match=message):
            slope_of_first_outputs(by_hand, PAST_FLOAT32, shape)


@pytest.mark.parametrize("name", ["positions_of", "known", "any", "clip", "len"])
def test_an_op_of_the_schema_hides_a_built_in(project, name):
    schema = "".join(
        f"""opList {{ name: "{op}" argDescriptor {{ name: "x" argType: INPUT_TENSOR }}
            argDescriptor {{ name: "y" argType: OUTPUT_TENSOR definition: "{formula}" }} }}"""
        for op, formula in ((name, "2 * x"), ("caller", f"{name}(x)"))
    )
    assert project.load(schema).base.caller([5, 7]).tolist() == [10, 14]
    assert f"it needs {name}" in project.generate(schema, "--exclude", name, status=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("known(x.ndim)", "known(x)", "known takes an option, a size, a shape or a rank"),
        ("positions_of(x)", "positions_of(x, 1)", "positions_of takes x, by position"),
        ("positions_of(x)", "positions_of([x])", "positions_of takes tensors, and not '[x]'"),
    ],
)
def test_a_mistake_is_reported(project, old, new, message):
    assert message in project.generate(SCHEMA.replace(old, new), status=2)
