"""The gradient of any op that only copies elements, built from the catalogue's ops."""

from __future__ import annotations

import numpy as np

from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from ..public_paths import public

_EXACT_IN_FLOAT32 = 2**24


@public("ndops.kernel_tools")
def positions_of(x: Variable) -> Variable:
    """A tensor like `x` that numbers its elements from 1, in C order."""
    return catalogue.base.reshape_as(
        catalogue.base.range(1, catalogue.base.size(x) + 1, dtype=np.int64), x
    )


@public("ndops.kernel_tools")
def routed_back(grad: Variable, x: Variable, sources: Variable) -> Variable:
    """Add each element of `grad` to the element of `x` that its output was copied from.

    `sources` is the op applied to `positions_of(x)`. A 0 in it marks an output that came
    from elsewhere, such as padding.
    """
    base = catalogue.base
    if sources.dtype == np.float32:  # an op that takes REALS makes that of integers
        sources = _unless_rounded(sources, x)
    bins = catalogue.nn.pad(base.zeros_like(base.reshape(x, -1), dtype=grad.dtype), [[1, 0]])
    totals = base.scatter_add(bins, base.reshape(sources, -1), base.reshape(grad, -1))
    return base.reshape_as(totals[1:], x)


def _unless_rounded(sources: Variable, x: Variable) -> Variable:
    """Refuse float32 positions if `x` has too many elements for them to be exact."""
    count = x.spec.size
    if count is None:
        return sources + catalogue.base.assert_true(catalogue.base.size(x) <= _EXACT_IN_FLOAT32)
    if count > _EXACT_IN_FLOAT32:
        raise ValueError(f"float32 cannot hold {count} positions; cast them to float64 first")
    return sources
