"""Keep asserts in the way of the values that they guard.

TensorFlow runs an assert because other nodes wait for it, by edges that carry no data. A graph of
ours computes only what its outputs need. So the waiting becomes an input of `identity_n`.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.list_gradient_ops import is_list
from ...ir.variable import Variable
from ...ops.catalogue import catalogue


def pending(checks: Sequence[Variable]) -> list[Variable]:
    """Those that have yet to be computed when a run begins."""
    return [check for check in checks if check.kind == "output" and not is_list(check)]


def after(checks: Sequence[Variable], value: Variable) -> Variable:
    """The value, once the checks have passed."""
    others = [check for check in pending(checks) if check is not value]
    return (
        catalogue.base.identity_n([value, *others])[0] if others and not is_list(value) else value
    )
