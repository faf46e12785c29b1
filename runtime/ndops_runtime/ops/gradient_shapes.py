"""Refuse a gradient of the wrong shape from a user's rule.

The graph brings a gradient to the shape of its input: it broadcasts a smaller one, and sums a
larger one. That could hide a mistake, such as a missing transpose. So a gradient may need
broadcasting or summing but not both, and only axes that the op could have broadcast are summed.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..errors import OpError
from ..ir.structural_ops import BuiltIn, built_in_descriptor
from ..ir.variable import Variable, variables_in
from ..public_paths import public
from ..values.specs import Shape, TensorListSpec, TensorSpec
from ..values.types import Array
from . import op as ops
from .catalogue import catalogue
from .op import Gradients, Op


@public("ndops.runtime")
class CheckedGradient(BuiltIn):
    """Checks the shape of the gradient `x` in a run, and returns `x`.

    The other inputs are shapes.
    """

    descriptor = built_in_descriptor("checked_gradient", "x subject wanted inputs outputs")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (self["x"].spec,)

    def compute(
        self,
        x: Array,
        subject: str,
        wanted: Array,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
    ) -> Array:
        def shapes(arrays: Sequence[Array]) -> list[Shape]:
            return [tuple(array.tolist()) for array in arrays]

        if x.shape != (shape := tuple(wanted.tolist())):
            _check(subject, x.shape, shape, shapes(inputs), shapes(outputs))
        return x

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"x": grads[0]}


def has_users_rule(op: Op) -> bool:
    return ops.overrides(op, "do_diff") or not ops.is_from_catalogue(ops.underlying_op(op))


def with_shape_check(grad: Variable, op: Op, name: str, variable: Variable) -> Variable:
    """Check the gradient of the argument `name`. If sizes are free, add a node that checks it."""
    if grad.shape is not None and None not in grad.shape and grad.shape == variable.shape:
        return grad
    subject = f"{op.op_name}: the gradient of {name}"
    others = (other for other in variables_in(ops.arguments_of(op)) if other is not variable)
    inputs, outputs = (
        [value for value in values if not isinstance(value.spec, TensorListSpec)]
        for values in (others, op.output_variables())
    )
    shapes = [value.shape for value in (grad, variable, *inputs, *outputs)]
    known = [shape for shape in shapes if shape is not None]
    if len(known) == len(shapes):
        given, wanted, *rest = known
        _check(subject, given, wanted, rest[: len(inputs)], rest[len(inputs) :])
        if not any(None in shape for shape in known):
            return grad
    shape_of = catalogue.base.shape_of
    around = tuple(map(shape_of, inputs)), tuple(map(shape_of, outputs))
    return CheckedGradient(grad, subject, shape_of(variable), *around).output_variable()


def _check(
    subject: str, given: Shape, wanted: Shape, inputs: Sequence[Shape], outputs: Sequence[Shape]
) -> None:
    """Raise OpError if the shape `given` cannot be a gradient for `wanted`. Free sizes pass."""
    is_repeated = is_summed = is_wrong = False
    pairs = itertools.zip_longest(given[::-1], wanted[::-1], fillvalue=1)
    for back, (size, own) in enumerate(pairs, 1):
        if size == own or size is None or own is None:
            continue
        if size == 1:
            is_repeated = True
            continue
        is_summed = True
        sources = {*itertools.chain(*inputs), *(one[-back] for one in outputs if len(one) >= back)}
        is_wrong = is_wrong or own != 1 or sources.isdisjoint({size, None})
    if is_wrong or (is_repeated and is_summed):
        raise OpError(f"{subject} has shape {given}, which does not fit {wanted}")
