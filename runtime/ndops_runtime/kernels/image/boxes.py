"""Choose among bounding boxes, and draw them."""

from collections.abc import Callable, Mapping

import numpy as np

from ...values.dtypes import INT32
from ...values.specs import TensorSpec
from ...values.types import Array
from ..precision import in_float32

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


def _ranked(scores: Array, passes: np.ufunc, threshold: float | None) -> Array:
    """The indices of the scores that pass, best first. As in ND4J, they pass or fail in float32."""
    order = np.argsort(-scores, kind="stable")
    if threshold is None:
        return order
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(order[passes(scores[order].astype(np.float32), np.float32(threshold))])


def _greedy(candidates: Array, limit: int, is_dropped: Callable[[Array, int], Array]) -> Array:
    kept: list[int] = []
    while candidates.size and len(kept) < limit:
        kept.append(int(candidates[0]))
        rest = candidates[1:]
        candidates = rest[~is_dropped(rest, kept[-1])]
    return np.array(kept, np.int32)


def _by_iou(
    boxes: Array, candidates: Array, limit: int, drops: np.ufunc, threshold: float
) -> Array:
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas = (high - low).prod(1)

    def is_dropped(rest: Array, best: int) -> Array:
        sides = np.minimum(high[rest], high[best]) - np.maximum(low[rest], low[best])
        shared = np.maximum(sides, 0).prod(1)
        union = areas[rest] + areas[best] - shared
        return np.asarray(drops(shared / np.where(union > 0, union, 1), threshold))

    return _greedy(candidates, limit, is_dropped)


@in_float32
def non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size: int,
    iou_threshold: float,
    score_threshold: float | None,
) -> Array:
    candidates = _ranked(scores, np.greater_equal, score_threshold)
    return _by_iou(boxes, candidates, max_output_size, np.greater, iou_threshold)


@in_float32
def non_max_suppression_v3(
    boxes: Array,
    scores: Array,
    max_output_size: int,
    iou_threshold: float,
    score_threshold: float | None,
) -> Array:
    candidates = _ranked(scores, np.greater, score_threshold)
    return _by_iou(boxes, candidates, max_output_size, np.greater_equal, iou_threshold)


@in_float32
def non_max_suppression_overlaps(
    overlaps: Array,
    scores: Array,
    max_output_size: int,
    overlap_threshold: float,
    score_threshold: float | None,
) -> Array:
    return _greedy(
        _ranked(scores, np.greater, score_threshold),
        max_output_size,
        lambda rest, best: overlaps[rest, best] >= overlap_threshold,
    )


def _kept_specs(kernel: Callable[..., Array], values: Mapping[str, object]) -> TensorSpec:
    """How many boxes are kept is known only if every argument is."""
    known = {name: one.value for name, one in values.items() if isinstance(one, TensorSpec)}
    is_open = any(value is None for value in known.values())
    return TensorSpec((None,) if is_open else kernel(**{**values, **known}).shape, INT32)


def non_max_suppression_specs(**values: object) -> TensorSpec:
    return _kept_specs(non_max_suppression, values)


def non_max_suppression_v3_specs(**values: object) -> TensorSpec:
    return _kept_specs(non_max_suppression_v3, values)


def non_max_suppression_overlaps_specs(**values: object) -> TensorSpec:
    return _kept_specs(non_max_suppression_overlaps, values)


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
