"""The greatest elements of each row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools


def greatest(x: Variable, k: Variable | int) -> Sequence[Variable]:
    """As the op `top_k`, but `k` may be 0."""
    return tools.branch(
        k == 0,
        lambda: (x[..., :0], catalogue.base.zeros_like(x[..., :0], dtype=np.int64)),
        lambda: catalogue.nn.top_k(x, k),
    )
