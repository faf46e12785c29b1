"""The heads, masks and caches of attention ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.nn.attention_definitions import lowest_of
from .....ops.catalogue import catalogue
from ....conversion import tools
from ...attention_layout import STAGES
from ...attention_layout import by_head as by_head


def stage_of(mode: int) -> Any:
    return STAGES[mode]


def joined(x: Variable) -> Variable:
    """The inverse of `by_head`."""
    batch, heads, steps, features = tools.sizes_of(x)
    return x.transpose(0, 2, 1, 3).reshape(batch, steps, heads * features)


def unpacked(
    queries: Variable, keys: Variable | None, values: Variable | None, heads: int, key_heads: int
) -> list[Variable]:
    """Queries, keys and values by head. If the last two are None, `queries` holds all three."""
    if keys is None or values is None:
        packed = by_head(queries, heads + 2 * key_heads)
        return list(catalogue.base.split_v(packed, [heads, key_heads, key_heads], 1))
    return [by_head(queries, heads), by_head(keys, key_heads), by_head(values, key_heads)]


def written(
    past: Variable | None, new: Variable, starts: Variable, room: Variable | int
) -> Variable:
    """A cache of `room` steps: each item's past up to its start, then the new steps, then zeros."""
    base = catalogue.base
    batch, heads, steps, features = tools.sizes_of(new)
    zeros = base.broadcast_to(tools.tensor(0, new.dtype), tools.option([batch, heads, 1, features]))
    rows = base.concat([new, zeros] if past is None else [new, zeros, past], axis=2)
    length, columns = tools.sizes_of(rows)[2], tools.steps(room)
    # Looking a start up refuses one that lies beyond the past.
    starts = base.gather(tools.steps(length - steps), starts.reshape(-1, 1, 1))
    picks = base.select(
        columns < starts, columns + steps + 1, catalogue.math.minimum(columns - starts, steps)
    )
    firsts = tools.steps(batch * heads).reshape(batch, heads, 1) * length
    return base.gather(rows.reshape(batch * heads * length, features), firsts + picks)


def _kept_keys(mask: Variable, batch: Variable | int, places: Variable, keys: Variable) -> Variable:
    """Which keys a mask of any kind keeps, with four axes. `places` and `keys` are positions."""
    if mask.ndim == 1:  # where each item's keys end, and if it is twice as long, where they start
        has_starts = tools.sizes_of(mask)[0] == 2 * batch
        ends, starts = mask[:batch], mask[-batch:] * tools.tensor(has_starts, mask.dtype)
        return ((keys < ends[:, None]) & (keys >= starts[:, None]))[:, None, None]
    if mask.ndim == 4:  # for the longest sequence that the model takes
        return catalogue.base.gather(catalogue.base.gather(mask, places, 2), keys, 3) > 0
    is_kept = (mask > 0) & (keys >= 0)  # a mask of one column holds for all keys
    return is_kept[:, None] if mask.ndim == 3 else is_kept[:, None, None]


def multi_head(
    inputs: Sequence[Variable],
    heads: int,
    mask: Variable | None,
    past_keys: Variable | None,
    past_values: Variable | None,
    causal: bool,
    scale: float,
    filter_value: float,
    bias: Variable | None = None,
    past_length: Variable | None = None,
) -> list[Any]:
    """The output, the present keys and values, and the scores.

    `inputs` are the queries, keys and values. With `past_length`, the past is a buffer of which
    only so many steps are filled, and the present is that buffer with the new steps written in.
    """
    queries, keys, values = (by_head(x, heads) for x in inputs)
    batch, _, steps, _ = tools.sizes_of(queries)
    buffers = None
    if past_length is not None and past_keys is not None and past_values is not None:
        start, room = tools.tensor(past_length, np.int64).reshape(()), tools.sizes_of(past_keys)[2]
        buffers = written(past_keys, keys, start, room), written(past_values, values, start, room)
        past_keys, past_values = past_keys[:, :, :start], past_values[:, :, :start]
    past = 0 if past_keys is None else tools.sizes_of(past_keys)[2]
    places, columns = tools.steps(steps) + past, tools.steps(past + tools.sizes_of(keys)[2])
    term = zero = tools.tensor(0, queries.dtype)
    if mask is not None:
        term = tools.where(_kept_keys(mask, batch, places, columns), zero, zero + filter_value)
    if causal:  # a lone query sees every key
        is_seen = (columns <= places[:, None]) | (steps == 1)
        term = tools.where(is_seen, term, tools.tensor(lowest_of(zero)))
    if term is not zero:
        bias = term if bias is None else bias + term
    output, *present, scores = catalogue.nn.scaled_dot_product_attention(
        queries,
        keys,
        values,
        bias,
        past_keys,
        past_values,
        scale=scale or None,
        with_scores=tools.output_count() > 3,
        stage="masked" if tools.output_count() > 3 else "scaled",
    )
    return [joined(output), *(buffers or present), scores]


def of_projection(
    projected: Variable,
    heads: int,
    mask: Variable | None,
    past: Variable | None,
    causal: bool,
    scale: float,
    filter_value: float,
    widths: list[int] | None = None,
    bias: Variable | None = None,
    past_length: Variable | None = None,
) -> list[Variable | None]:
    """As `multi_head`, for queries, keys and values side by side, and both caches in one tensor."""
    base = catalogue.base
    inputs = base.split_v(projected, widths, 2) if widths else base.split(projected, 3, 2)
    past_keys, past_values = (None, None) if past is None else (past[0], past[1])
    output, keys, values, _ = multi_head(
        inputs, heads, mask, past_keys, past_values, causal, scale, filter_value, bias, past_length
    )
    return [output, base.stack([keys, values]) if tools.output_count() > 1 else None]
