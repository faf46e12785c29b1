"""The gradients of ops that combine several tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.convert import fitted
from ...values.dtypes import INT32
from ...values.specs import TensorSpec, same_shape, spec_of
from ...values.types import Array
from ..math.merging import merge_max_index, merged_spec
from ..precision import booleans_as_integers

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def merge_bp_specs(xs: list[TensorSpec], grad_output: TensorSpec) -> list[TensorSpec]:
    shape, dtype = merged_spec(xs)
    return [TensorSpec(same_shape(grad_output.shape, shape, "grad_output"), dtype)] * len(xs)


def merge_add_bp(xs: list[Array], grad_output: Array) -> list[Array]:
    merge_bp_specs(list(map(spec_of, xs)), spec_of(grad_output))
    return [fitted(grad_output, x.dtype).copy() for x in xs]


@booleans_as_integers
def merge_avg_bp(xs: list[Array], grad_output: Array) -> list[Array]:
    return merge_add_bp(xs, np.asarray(grad_output / max(len(xs), 1)))


def merge_max_bp(xs: list[Array], grad_output: Array) -> list[Array]:
    grads = merge_add_bp(xs, grad_output)
    winners = merge_max_index(xs, INT32)
    for at, grad in enumerate(grads):
        grad[winners != at] = 0
    return grads


def merge_max_bp_gradient(grad: list[Variable], xs: list[Variable]) -> Gradients:
    winners = stock.math.merge_max_index(xs)
    passed = [
        stock.base.select(stock.math.equals(winners, at), incoming, 0)
        for at, incoming in enumerate(grad)
    ]
    return {"xs": None, "grad_output": stock.math.merge_add(passed)}
