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


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("known(x.ndim)", "known(x)", "known takes an option, a size, a shape or a rank"),
        ("positions_of(x)", "positions_of(x, 1)", "positions_of takes x, by position"),
    ],
)
def test_a_mistake_is_reported(project, old, new, message):
    assert message in project.generate(SCHEMA.replace(old, new), status=2)
