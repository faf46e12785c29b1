"""Choose among bounding boxes, and draw them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...ir import control_flow
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...values.dtypes import INT32, INT64
from ...values.specs import TensorSpec
from ...values.types import Array
from ..arguments.constants import exact_if_constant
from ..arguments.sizes import sizes_of, stack_sizes
from ..numerics.precision import in_float32

_BLOCK, _MOST_PAIRS = 128, 2**16
"""The most boxes, and pairs of boxes, that are compared at once."""
_PALETTE = (
    (1, 1, 0, 1),
    (0, 0, 1, 1),
    (1, 0, 0, 1),
    (0, 1, 0, 1),
    (0.5, 0, 0.5, 1),
    (0.5, 0.5, 0, 1),
    (0.5, 0, 0, 1),
    (0, 0, 0.5, 1),
    (0, 1, 1, 1),
    (1, 0, 1, 1),
)


def _highest_first(scores: Array) -> Array:
    """Order the scores from the highest, with equal ones in their own order.

    On many scores a stable sort is ten times slower, so it is used only if some are equal.
    """
    if len(scores) > _BLOCK:
        order = (-scores).argsort()
        if (scores[order[:-1]] > scores[order[1:]]).all():
            return order
    return (-scores).argsort(kind="stable")


def _rank_passing(scores: Array, passes: np.ufunc, threshold: float | None) -> Array:
    """The indices of the scores that pass, best first. As in ND4J, they pass or fail in float32."""
    if threshold is None:
        return _highest_first(scores)
    with np.errstate(over="ignore", under="ignore"):
        (passing,) = passes(scores.astype(np.float32), np.float32(threshold)).nonzero()
    return np.asarray(passing[_highest_first(scores[passing])])


def _suppress_greedily(
    candidates: Array, limit: int, drops: Callable[[Array, Array], Array]
) -> Array:
    """Keep up to `limit` candidates, best first, leaving out each that a kept one suppresses.

    `drops(better, others)` tells for each pair of boxes whether the first suppresses the second.
    """
    kept: list[int] = []
    while len(candidates) and len(kept) < limit:
        # A block is first compared with all that is kept, and what is left of it with itself.
        count = max(1, min(_BLOCK, _MOST_PAIRS // (len(kept) + 1)))
        block, candidates = candidates[:count], candidates[count:]
        if kept:
            block = block[~drops(np.array(kept), block).any(0)]
        rows = np.packbits(drops(block, block), 1, "little")
        dropped = 0  # a bit for each box of the block
        for at, box in enumerate(block.tolist()):
            if not dropped >> at & 1:
                kept.append(box)
                dropped |= int.from_bytes(rows[at].tobytes(), "little")
    return np.array(kept[:limit], np.int32)


def _suppress_by_iou(
    boxes: Array, candidates: Array, limit: int, drops: np.ufunc, threshold: float
) -> Array:
    # The rows are the least y and x, the greatest y and x, and the area.
    table, starts, ends = np.empty((5, len(boxes)), boxes.dtype), boxes.T[:2], boxes.T[2:]
    sizes = np.maximum(starts, ends, out=table[2:4]) - np.minimum(starts, ends, out=table[:2])
    np.multiply(sizes[0], sizes[1], out=table[4])
    least = np.finfo(boxes.dtype).smallest_normal  # boxes with no area share nothing

    def is_dropped(better: Array, others: Array) -> Array:
        first, second = table.take(better, 1)[:, :, None], table.take(others, 1)[:, None]
        sides = np.minimum(first[2:4], second[2:4])
        # The overlap starts no later than it ends, so its sides are 0 if there is none.
        start = np.maximum(first[:2], second[:2])
        sides -= np.minimum(start, sides, out=start)
        shared = sides[0] * sides[1]
        union = first[4] + second[4]
        union -= shared
        shared /= np.maximum(union, least, out=union)
        return np.asarray(drops(shared, threshold))

    return _suppress_greedily(candidates, limit, is_dropped)


@in_float32
def non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size: int,
    iou_threshold: float,
    score_threshold: float | None,
) -> Array:
    candidates = _rank_passing(scores, np.greater_equal, score_threshold)
    return _suppress_by_iou(boxes, candidates, max_output_size, np.greater, iou_threshold)


@in_float32
def non_max_suppression_v3(
    boxes: Array,
    scores: Array,
    max_output_size: int,
    iou_threshold: float,
    score_threshold: float | None,
) -> Array:
    candidates = _rank_passing(scores, np.greater, score_threshold)
    return _suppress_by_iou(boxes, candidates, max_output_size, np.greater_equal, iou_threshold)


@in_float32
def non_max_suppression_overlaps(
    overlaps: Array,
    scores: Array,
    max_output_size: int,
    overlap_threshold: float,
    score_threshold: float | None,
) -> Array:
    return _suppress_greedily(
        _rank_passing(scores, np.greater, score_threshold),
        max_output_size,
        lambda better, others: overlaps[others, better[:, None]] >= overlap_threshold,
    )


def _corners(boxes: Any, centered: bool) -> Any:
    if not centered:
        return boxes
    centres, halves = boxes[..., :2], boxes[..., 2:] / 2
    return catalogue.base.concat([centres - halves, centres + halves], 2)


@in_float32
def batched_non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size: int,
    iou_threshold: float,
    score_threshold: float | None,
    centered: bool,
) -> Array:
    boxes, found = _corners(boxes, centered), [np.zeros((0, 3), INT64)]
    for image, label in np.ndindex(scores.shape[:2]):
        candidates = _rank_passing(scores[image, label], np.greater, score_threshold)
        kept = _suppress_by_iou(
            boxes[image], candidates, max_output_size, np.greater, iou_threshold
        )
        found.append(np.column_stack([np.full((len(kept), 2), (image, label), INT64), kept]))
    return np.concatenate(found)


def batched_non_max_suppression_definition(
    boxes: Variable,
    scores: Variable,
    max_output_size: int,
    iou_threshold: float,
    score_threshold: float | None,
    centered: bool,
) -> Variable:
    base, (batch, classes, _), boxes = catalogue.base, sizes_of(scores), _corners(boxes, centered)

    def one_class(variables: Sequence[Variable]) -> list[Variable]:
        at, found = variables
        image, label = at // classes, at % classes
        own = base.gather(base.gather(scores, image), label)
        kept = catalogue.image.non_max_suppression(
            base.gather(boxes, image), own, max_output_size, iou_threshold, score_threshold
        )
        if score_threshold is not None:  # a score must exceed it, where ND4J's need only reach it
            passing = catalogue.math.count_nonzero(base.gather(own, kept) > score_threshold)
            kept = base.slice(kept, [0], stack_sizes([passing]))
        zeros = base.zeros_like(kept, dtype=INT64)
        rows = base.stack([zeros + image, zeros + label, zeros + kept], axis=1)
        return [at < batch * classes, at + 1, base.concat([found, rows])]

    initial = list(map(scores.program.as_variable, (np.int64(0), np.zeros((0, 3), INT64))))
    return control_flow.loose_loop(scores.program, initial, one_class).outputs[1]


def non_max_suppression_specs(**values: object) -> list[TensorSpec]:
    return exact_if_constant(non_max_suppression, values, TensorSpec((None,), INT32))


def batched_non_max_suppression_specs(**values: object) -> list[TensorSpec]:
    return exact_if_constant(batched_non_max_suppression, values, TensorSpec((None, 3), INT64))


def non_max_suppression_v3_specs(**values: object) -> list[TensorSpec]:
    return exact_if_constant(non_max_suppression_v3, values, TensorSpec((None,), INT32))


def non_max_suppression_overlaps_specs(**values: object) -> list[TensorSpec]:
    return exact_if_constant(non_max_suppression_overlaps, values, TensorSpec((None,), INT32))


def _outlines(corners: Array, height: int, width: int) -> tuple[Array, Array]:
    """For each pixel on an edge of a box, the box's number and the pixel's place in its image."""
    top, left, bottom, right = corners.T
    first_row, first_column = np.maximum(top, 0), np.maximum(left, 0)
    across = np.minimum(right, width - 1) + 1 - first_column
    down = np.minimum(bottom, height - 1) + 1 - first_row
    is_seen = (across > 0) & (down > 0)
    starts = [row * width + first_column for row in (top, bottom)]
    starts += [first_row * width + column for column in (left, right)]
    lengths = [across * (top >= 0), across * (bottom < height)]
    lengths += [down * (left >= 0), down * (right < width)]
    counts = (np.stack(lengths, 1) * is_seen[:, None]).ravel()
    edges = np.arange(len(counts)).repeat(counts)
    along = np.arange(len(edges)) - (counts.cumsum() - counts)[edges]
    return edges >> 2, np.stack(starts, 1).take(edges) + along * np.where(edges & 2, width, 1)


def draw_bounding_boxes(images: Array, boxes: Array, colors: Array | None) -> Array:
    _, height, width, channels = images.shape
    if colors is None or not colors.size:
        # A dark outline would not show on a gray image.
        colors = np.ones((1, 1)) if channels == 1 else np.array(_PALETTE)
    last = np.array([height - 1, width - 1] * 2, np.float32)
    owners, places = _outlines((boxes * last).astype(np.int64).reshape(-1, 4), height, width)
    image, number = np.divmod(owners, max(boxes.shape[1], 1))
    # Of the boxes that share a pixel, the last is written last.
    picks = np.full(len(images) * height * width, -1, np.int32)
    picks[image * (height * width) + places] = number % len(colors)
    drawn, output = np.flatnonzero(picks >= 0), images.copy()
    output.reshape(len(picks), channels)[drawn] = colors[:, :channels].take(picks[drawn], 0)
    return output
