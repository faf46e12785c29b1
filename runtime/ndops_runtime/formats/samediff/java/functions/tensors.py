"""What is known of a tensor before any run.

Unlike `x.shape` and `x.ndim` in a formula, these add no node, and accept an unknown rank.
"""

from __future__ import annotations

from .....ir.variable import Variable
from .....ops.op import Op
from .....values.specs import fits
from ....conversion import tools


def is_constant(x: Variable) -> bool:
    return x.kind == "constant"


def is_computed(x: Variable) -> bool:
    return x.op is not None


def known_rank(x: Variable) -> int | None:
    return x.ndim


def has_fixed_shape(x: Variable) -> bool:
    return x.shape is not None and None not in x.shape


def have_same_shape(x: Variable, y: Variable) -> bool:
    """Whether that holds on every run."""
    return has_fixed_shape(x) and x.shape == y.shape


def have_same_batch(x: Variable, y: Variable) -> bool:
    """Whether two stacks of matrices have the same leading axes on every run."""
    first, second = ((operand.shape or ())[:-2] for operand in (x, y))
    return first == second and None not in first


def has_no_elements(x: Variable) -> bool:
    return 0 in (x.shape or ())


def may_have_shape(x: Variable, shape: list[int]) -> bool:
    return fits(x.shape, tuple(shape))


def may_be_vector(x: Variable) -> bool:
    """Whether on some run at most one of its axes is longer than 1."""
    return sum((size or 1) > 1 for size in x.shape or ()) < 2


def may_give_one_element(op: Op) -> bool:
    return all(size in (1, None) for size in op.output_specs()[0].shape or ())


def may_broadcast_to(x: Variable, target: Variable) -> bool:
    pairs = zip((x.shape or ())[::-1], (target.shape or ())[::-1], strict=False)
    return all(own in (None, 1) or size in (None, own) for own, size in pairs)


def may_pick_rows(condition: Variable, x: Variable, y: Variable) -> bool:
    """Whether on some run the condition of a select has one element for each row of `x` and `y`."""
    if () in (x.shape, y.shape, condition.shape):
        return False
    if tools.rank_of(x) < max(tools.rank_of(condition), 2):
        return False
    has_one_for_each_row = fits((condition.spec.size,), (x.shape or ())[:1])
    return has_one_for_each_row and fits(x.shape, y.shape) and tools.rank_of(y) == x.ndim
