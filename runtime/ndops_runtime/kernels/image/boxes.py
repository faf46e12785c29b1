"""Choose among bounding boxes, and draw them."""

from collections.abc import Callable

import numpy as np

from ...values.specs import Size, TensorSpec, same_size, spec_of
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


def _check_scores(count: Size, scores: TensorSpec, max_output_size: int | TensorSpec) -> None:
    same_size(count, scores.dims(1, "scores")[0], "the numbers of boxes and of scores")
    if not isinstance(max_output_size, TensorSpec) and max_output_size < 0:
        raise ValueError(f"max_output_size must not be negative, and is {max_output_size}")


def _check_boxes(
    boxes: TensorSpec,
    scores: TensorSpec,
    max_output_size: int | TensorSpec,
    iou_threshold: float | TensorSpec,
) -> None:
    count, corners = boxes.dims(2, "boxes")
    _check_corners(corners)
    if not isinstance(iou_threshold, TensorSpec) and not 0 <= iou_threshold <= 1:
        raise ValueError(f"iou_threshold must be from 0 to 1, not {iou_threshold}")
    _check_scores(count, scores, max_output_size)


def _check_overlaps(
    overlaps: TensorSpec, scores: TensorSpec, max_output_size: int | TensorSpec
) -> None:
    rows, columns = overlaps.dims(2, "overlaps")
    _check_scores(same_size(rows, columns, "the sides of overlaps"), scores, max_output_size)


def _check_corners(size: Size) -> None:
    if size not in (4, None):
        raise ValueError(f"each box must have 4 coordinates, not {size}")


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
    _check_boxes(spec_of(boxes), spec_of(scores), max_output_size, iou_threshold)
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
    _check_boxes(spec_of(boxes), spec_of(scores), max_output_size, iou_threshold)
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
    _check_overlaps(spec_of(overlaps), spec_of(scores), max_output_size)
    return _greedy(
        _ranked(scores, np.greater, score_threshold),
        max_output_size,
        lambda rest, best: overlaps[rest, best] >= overlap_threshold,
    )


def _kept_specs(
    kernel: Callable[..., Array], boxes: TensorSpec, scores: TensorSpec, *options: object
) -> TensorSpec:
    """How many boxes are kept is known only if every argument is."""
    is_open = any(isinstance(option, TensorSpec) for option in options)
    if is_open or boxes.value is None or scores.value is None:
        return TensorSpec((None,), np.dtype(np.int32))
    kept = kernel(boxes.value, scores.value, *options)
    return TensorSpec(kept.shape, kept.dtype)


def non_max_suppression_specs(
    boxes: TensorSpec,
    scores: TensorSpec,
    max_output_size: int | TensorSpec,
    iou_threshold: float | TensorSpec,
    score_threshold: float | TensorSpec | None,
) -> TensorSpec:
    _check_boxes(boxes, scores, max_output_size, iou_threshold)
    return _kept_specs(
        non_max_suppression, boxes, scores, max_output_size, iou_threshold, score_threshold
    )


def non_max_suppression_v3_specs(
    boxes: TensorSpec,
    scores: TensorSpec,
    max_output_size: int | TensorSpec,
    iou_threshold: float | TensorSpec,
    score_threshold: float | TensorSpec | None,
) -> TensorSpec:
    _check_boxes(boxes, scores, max_output_size, iou_threshold)
    return _kept_specs(
        non_max_suppression_v3, boxes, scores, max_output_size, iou_threshold, score_threshold
    )


def non_max_suppression_overlaps_specs(
    overlaps: TensorSpec,
    scores: TensorSpec,
    max_output_size: int | TensorSpec,
    overlap_threshold: float | TensorSpec,
    score_threshold: float | TensorSpec | None,
) -> TensorSpec:
    _check_overlaps(overlaps, scores, max_output_size)
    return _kept_specs(
        non_max_suppression_overlaps,
        overlaps,
        scores,
        max_output_size,
        overlap_threshold,
        score_threshold,
    )


def draw_bounding_boxes_specs(
    images: TensorSpec, boxes: TensorSpec, colors: TensorSpec | None
) -> TensorSpec:
    batch, height, width, channels = images.dims(4, "images")
    box_batch, _, corners = boxes.dims(3, "boxes")
    _check_corners(corners)
    batch = same_size(batch, box_batch, "the batch sizes of images and boxes")
    depth = 4 if colors is None or colors.size == 0 else colors.dims(2, "colors")[1]
    if depth is not None and channels is not None and depth < channels:
        raise ValueError(f"the colors have {depth} channels, but the images have {channels}")
    return TensorSpec((batch, height, width, channels), images.dtype)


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
    given = None if colors is None else spec_of(colors)
    draw_bounding_boxes_specs(spec_of(images), spec_of(boxes), given)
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
