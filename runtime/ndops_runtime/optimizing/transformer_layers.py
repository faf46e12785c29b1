"""Fuse each layer of a transformer into one op, which works in the cache and on all threads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ir.nodes import Node
from ..ir.variable import Variable
from ..kernels.nn.layers import as_matrix
from ..kernels.nn.softmax import softmax
from ..kernels.nn.standardizing import normalize_to
from ..kernels.numerics import threads
from ..kernels.numerics.blocks import BLOCK, LARGE_BLOCK, unbuffered_rows
from ..ops.catalogue import catalogue
from ..values.types import Array
from .passes import Fused, Pass
from .pattern_matching import fits_rows, is_along_rows, made_by, operands, split_factor

_LEAST_ROWS = 64  # for one thread, since each thread reads all of the weights


def _dense(x: Array, weights: Array, is_transposed: bool, bias: Array | None) -> Array:
    """Compute `x @ weights + bias`, for a matrix of weights and an optional vector."""
    rows, matrix = as_matrix(x), weights.T if is_transposed else weights
    if len(rows) < 2 * _LEAST_ROWS:
        out: Array = rows.dot(matrix)
        if bias is not None:
            out += bias
    else:
        out = np.empty((len(rows), matrix.shape[1]), x.dtype)

        def multiply(part: slice) -> None:
            np.matmul(rows[part], matrix, out=out[part])
            if bias is not None:
                with unbuffered_rows(len(bias)):
                    out[part] += bias

        share = max(-(-len(rows) // threads.count()), _LEAST_ROWS)
        threads.share(multiply, threads.even_slices(len(rows), share))
    return out.reshape(*x.shape[:-1], out.shape[1])


def _layer_norm(x: Array, gain: Array, bias: Array | None, epsilon: float) -> Array:
    """Layer norm along the last axis, whose arguments are known to fit."""
    rows = as_matrix(x)
    out = np.empty(rows.shape, x.dtype)
    if 0 < x.size <= LARGE_BLOCK:
        normalize_to(out, rows, epsilon, gain, bias)
    else:
        parts = threads.even_slices(len(rows), LARGE_BLOCK // rows.shape[1])
        threads.share(lambda at: normalize_to(out[at], rows[at], epsilon, gain, bias), parts)
    return out.reshape(x.shape)


def _attention(
    queries: Array, keys: Array, values: Array, scale: float, mask: Array | None
) -> Array:
    """`softmax(queries @ keys * scale + mask) @ values`."""
    queries = queries if scale == 1 else queries * scale
    lead, shape = queries.shape[:-2], (*queries.shape[:-1], keys.shape[-1])
    if lead and keys.shape[:-2] == values.shape[:-2] == (*lead[:-1], 1) != lead:
        # Several heads share their keys and values.
        keys, values = (np.broadcast_to(x, lead + x.shape[-2:]) for x in (keys, values))
    is_regular = lead and lead == keys.shape[:-2] == values.shape[:-2] and math.prod(shape)
    if not is_regular or not (mask is None or np.broadcast_shapes(mask.shape, shape) == shape):
        scores = queries @ keys
        return softmax(scores if mask is None else scores + mask, -1) @ values  # type: ignore[no-any-return]
    # In the queries' layout, so that merging the heads again copies nothing.
    out = np.empty_like(queries, shape=(*shape[:-1], values.shape[-1]))
    mask = mask if mask is not None and mask.any() else None
    if math.prod(shape) <= BLOCK:
        _attend_to(out, queries, keys, values, mask)
        return out
    masks = None if mask is None else np.broadcast_to(mask, shape)

    def attend(key: tuple[int | slice, ...]) -> None:
        part = None if masks is None else masks[key]
        _attend_to(out[key], queries[key], keys[key], values[key], part)

    heads = threads.even_slices(lead[-1], BLOCK // math.prod(shape[-2:]))
    threads.share(attend, [(*outer, run) for outer in np.ndindex(lead[:-1]) for run in heads])
    return out


@np.errstate(all="ignore")  # after an overflow, the careful softmax below takes over
def _attend_to(out: Array, queries: Array, keys: Array, values: Array, mask: Array | None) -> None:
    """Write the attention to `out`, by a shortcut if the exponentials stay in range.

    The shortcut does not subtract each row's maximum from the scores, and it divides the results by
    the totals, where a softmax divides all of the weights.
    """

    def scores() -> Array:
        product: Array = queries @ keys
        return product if mask is None else np.add(product, mask, out=product)

    powers = scores()
    np.exp(powers, out=powers)
    totals = as_matrix(powers).dot(np.ones(powers.shape[-1], powers.dtype))
    sums = powers @ values
    if 2**-20 < totals.min() <= totals.max() < np.inf and np.vdot(sums, sums) < np.inf:
        np.divide(sums, totals.reshape(*powers.shape[:-1], 1), out=out)
    else:
        np.matmul(softmax(scores(), -1), values, out=out)


def fuse_transformer_layer(copier: Pass, node: Node) -> Sequence[Variable] | None:
    y = node.outputs[0]
    fused = _match_attention(copier, y) or _match_dense(copier, y) or _match_layer_norm(copier, y)
    return None if fused is None else copier.add(fused, y.spec)


def _match_dense(copier: Pass, y: Variable) -> Fused | None:
    for product, bias in [*operands(y, catalogue.ops.Add), (y, None)]:
        found = _matrices(product)
        # The kernel does an outer product faster than BLAS.
        if not found or found["y"].ndim != 2 or found["x"].shape[-1] == 1:
            continue
        if bias is None or (fits_rows(bias, product) and copier.sole_user(product)):
            inputs = copier.copies(found["x"], found["y"], found["transpose_y"], bias)
            return Fused("Dense", _dense, inputs)
    return None


def _match_layer_norm(copier: Pass, y: Variable) -> Fused | None:
    found = made_by(y, catalogue.ops.LayerNorm, "bias axis epsilon")
    if not is_along_rows(found):
        return None
    x, gain, bias = found["x"], found["gain"], found["bias"]
    if not fits_rows(gain, x) or not (bias is None or fits_rows(bias, x)):
        return None
    return Fused("Normalized", _layer_norm, copier.copies(x, gain, bias, found["epsilon"]))


def _match_attention(copier: Pass, y: Variable) -> Fused | None:
    product = _matrices(y)
    found = made_by(product.get("x"), catalogue.ops.Softmax, "axis")
    if not is_along_rows(found) or product["transpose_y"]:
        return None
    for masked, mask in [*operands(found["x"], catalogue.ops.Add), (found["x"], None)]:
        scores, scale = split_factor(masked)
        factors = _matrices(scores)
        if factors and all(map(copier.sole_user, (product["x"], found["x"], masked, scores))):
            queries, keys = copier[factors["x"]], copier[factors["y"]]
            keys = keys.mT if factors["transpose_y"] else keys
            inputs = queries, keys, *copier.copies(product["y"], scale, mask)
            return Fused("Attention", _attention, inputs)
    return None


def _matrices(value: object) -> dict[str, Any]:
    """Match a plain `matmul` of matrices, and return its `x`, `y` and `transpose_y`."""
    found = made_by(value, catalogue.ops.Matmul, "transpose_y")
    return found if found and min(found["x"].ndim or 0, found["y"].ndim or 0) >= 2 else {}
