"""What formulas cannot ask about a tensor, its sizes or its dtype by themselves."""

from __future__ import annotations

from numpy import promote_types as promote_types

from .....formulas.weak_values import without_weak_mark as without_weak_mark
from .....ir.variable import Variable
from .....ops.op import Op
from .....values.dtypes import largest_finite as largest_finite
from .....values.specs import fits as fits
from ....conversion.tools import sizes_of as sizes_of


def is_constant(x: Variable) -> bool:
    return x.kind == "constant"


def is_computed(x: Variable) -> bool:
    return x.op is not None


def may_be_vector(x: Variable) -> bool:
    """Whether on some run at most one of its axes is longer than 1."""
    return sum((size or 1) > 1 for size in x.shape or ()) < 2


def may_give_one_element(op: Op) -> bool:
    return all(size in (1, None) for size in op.output_specs()[0].shape or ())
