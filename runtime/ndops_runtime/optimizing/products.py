"""Matrix products: a batch times one matrix as a single product, and attention in the cache."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.built_in import declared
from ..core.nodes import Node
from ..core.stock import stock
from ..core.variable import Variable
from ..kernels.blocks import LARGE_BLOCK
from ..kernels.nn.layers import as_matrix
from ..kernels.nn.softmax import softmax
from ..values.types import Array
from . import threads
from .matching import made_by, operands, scaled
from .passes import Fused, Pass

_LEAST_ROWS = 64  # for a thread, each of which must read the whole of the other matrix


def product(x: Array, y: Array) -> Array:
    """Of two matrices."""
    if len(x) < 2 * _LEAST_ROWS:
        return x.dot(y)  # type: ignore[no-any-return]
    out = np.empty((len(x), y.shape[1]), x.dtype)
    parts = threads.runs(len(x), max(-(-len(x) // threads.count()), _LEAST_ROWS))
    threads.share(lambda rows: np.matmul(x[rows], y, out=out[rows]), parts)
    return out


class Dense(Fused):
    __slots__ = ()
    descriptor = declared("dense", "x weights is_transposed")

    def compute(self, x: Array, weights: Array, is_transposed: bool) -> Array:
        rows = product(as_matrix(x), weights.T if is_transposed else weights)
        return rows.reshape(*x.shape[:-1], rows.shape[1])


class Attention(Fused):
    """`softmax(queries @ keys * scale + mask) @ values`."""

    __slots__ = ()
    descriptor = declared("attention", "queries keys values scale mask")

    def compute(
        self, queries: Array, keys: Array, values: Array, scale: float, mask: Array | None
    ) -> Array:
        def attended(q: Array, k: Array, v: Array, m: Array | None, out: Any = None) -> Array:
            scores = (q * scale if scale != 1 else q) @ k
            if m is not None:
                is_smaller = np.broadcast_shapes(m.shape, scores.shape) == scores.shape
                scores = np.add(scores, m, out=scores if is_smaller else None)
            return np.matmul(softmax(scores, -1), v, out=out)  # type: ignore[no-any-return]

        lead, area = queries.shape[:-2], queries.shape[-2] * keys.shape[-1]
        is_regular = lead and lead == keys.shape[:-2] == values.shape[:-2]
        if not is_regular or math.prod(lead) * area <= LARGE_BLOCK:
            return attended(queries, keys, values, mask)
        shape = (*queries.shape[:-1], keys.shape[-1])
        if mask is not None and np.broadcast_shapes(mask.shape, shape) != shape:
            return attended(queries, keys, values, mask)
        masks = np.broadcast_to(mask, shape) if mask is not None and mask.any() else None
        # In the queries' layout, so that merging the heads again copies nothing.
        out = np.empty_like(queries, shape=(*queries.shape[:-1], values.shape[-1]))

        def attend(key: tuple[int | slice, ...]) -> None:
            part = None if masks is None else masks[key]
            attended(queries[key], keys[key], values[key], part, out[key])

        heads = threads.runs(lead[-1], LARGE_BLOCK // area)
        threads.share(attend, [(*outer, run) for outer in np.ndindex(lead[:-1]) for run in heads])
        return out


class Products(Pass):
    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        found = _matrices(node.outputs[0]) if node.outputs else None
        if found is None:
            return None
        x, y, is_transposed = found
        spec = node.outputs[0].spec
        if not is_transposed and (attention := self._attention(x, y)) is not None:
            return self.add(attention, spec)
        return self.add(Dense(self[x], self[y], is_transposed), spec) if y.ndim == 2 else None

    def _attention(self, weights: Variable, values: Variable) -> Attention | None:
        found = made_by(weights, stock.ops.Softmax)
        if not found or found["axis"] not in (-1, (weights.ndim or 0) - 1):
            return None
        for masked, mask in [*operands(found["x"], stock.ops.Add), (found["x"], None)]:
            scores, scale = scaled(masked)
            factors = _matrices(scores)
            inner = (weights, found["x"], masked, scores)
            if factors and isinstance(mask, Variable | None) and all(map(self.sole_user, inner)):
                queries, keys = self[factors[0]], self[factors[1]]
                if factors[2]:
                    rank = keys.ndim or 0
                    keys = stock.base.transpose(keys, (*range(rank - 2), rank - 1, rank - 2))
                addend = None if mask is None else self[mask]
                return Attention(queries, keys, self[values], scale, addend)
        return None


def _matrices(value: object) -> tuple[Variable, Variable, bool] | None:
    """`x`, `y` and whether `y` is transposed, if it is just a product of matrices."""
    found = made_by(value, stock.ops.Matmul)
    if not found or found["transpose_x"] or found["transpose_result"] or found["alpha"] != 1:
        return None
    x, y = found["x"], found["y"]
    are_matrices = all(isinstance(one, Variable) and (one.ndim or 0) >= 2 for one in (x, y))
    return (x, y, found["transpose_y"]) if are_matrices else None
