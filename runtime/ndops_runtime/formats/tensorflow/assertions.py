"""Make the values that an assert guards depend on it.

TensorFlow runs an assert because other nodes wait for it, through edges that carry no data. ndops
computes only what the outputs need, so such an edge becomes an input of `identity_n`.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.list_gradient_ops import is_list
from ...ir.variable import Variable
from ...ops.catalogue import catalogue


def after(checks: Sequence[Variable], value: Variable) -> Variable:
    """The value, once those checks have passed that a run has yet to compute."""
    pending = [
        check
        for check in checks
        if check.kind == "output" and not is_list(check) and check is not value
    ]
    if not pending or is_list(value):
        return value
    return catalogue.base.identity_n([value, *pending])[0]
