"""The gradients of ops that combine several tensors."""

from __future__ import annotations

import numpy as np

from ...values.convert import checked_cast
from ...values.dtypes import INT32
from ...values.types import Array
from ..gradient_tools.inactive_units import zero_unless
from ..math.merging import merge_max_index
from ..numerics.precision import booleans_as_integers


def merge_add_bp(xs: list[Array], grad_output: Array) -> list[Array]:
    return [checked_cast(grad_output, x.dtype).copy() for x in xs]


@booleans_as_integers
def merge_avg_bp(xs: list[Array], grad_output: Array) -> list[Array]:
    return merge_add_bp(xs, np.asarray(grad_output / len(xs)))


def merge_max_bp(xs: list[Array], grad_output: Array) -> list[Array]:
    winners = merge_max_index(xs, INT32)
    grads = merge_add_bp(xs, grad_output)
    return [zero_unless(grad, winners == at) for at, grad in enumerate(grads)]
