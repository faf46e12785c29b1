"""Make the values that an assert guards depend on it.

TensorFlow runs an assert because other nodes wait for it, through edges that carry no data. ndops
computes only what the outputs need, so such an edge becomes an input of `identity_n`.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.list_gradient_ops import is_list
from ...ir.variable import Variable
from ...ops.catalogue import catalogue


def pending(checks: Sequence[Variable]) -> list[Variable]:
    """The checks that a run has yet to compute."""
    return [check for check in checks if check.kind == "output" and not is_list(check)]


def after(checks: Sequence[Variable], value: Variable) -> Variable:
    """The value, once the checks have passed."""
    others = [check for check in pending(checks) if check is not value]
    return (
        catalogue.base.identity_n([value, *others])[0] if others and not is_list(value) else value
    )
