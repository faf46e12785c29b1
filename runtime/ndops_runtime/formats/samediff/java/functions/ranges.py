"""Java's range needs its start, stop and step to have one dtype."""

from typing import Any

import numpy as np

from .....ops.op import Op, slots_of
from .....values.dtypes import is_float
from ....conversion import tools
from .calls import called_with


def in_one_dtype(op: Op) -> Any:
    """The range in float64 or int64, unless its bounds are alike already."""
    written = {bound.dtype for bound in slots_of(op).inputs}
    tools.require(len(written) > 1, "the bounds differ in dtype")
    wide = np.float64 if any(map(is_float, written)) else np.int64
    bounds = {name: op.arguments[name] for name in ("start", "stop", "step")}
    alike = {name: tools.tensor(bound, wide) for name, bound in bounds.items() if bound is not None}
    return called_with(op, **alike, dtype=None)
