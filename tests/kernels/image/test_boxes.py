import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import image, ops
from tests.support.draws import Draws
from tests.support.samples import differs

HIDES_NAN = {
    "draw_bounding_boxes": "A box that lies nowhere is not drawn.",
}

DIFFERENCES = {
    "non_max_suppression": "ND4J sizes the result before it suppresses, and leaves the spare"
    " entries unset. ndops gives only the boxes that are kept.",
    "non_max_suppression_v3": "ND4J picks a box with no area again and again, until the result is"
    " full. ndops picks each box once.",
    "non_max_suppression_overlaps": "ND4J picks a box again and again if its overlap with itself"
    " is below the threshold, and sizes the result as if the thresholds were 0.5 and 0. ndops picks"
    " each box once, and uses the thresholds that it is given.",
}

BOXES = np.float64([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [1, 3, 0, 2], [0, 2.5, 1, 3.5], [4, 4, 5, 6]])
SCORES = np.float64([0.7, 0.9, 0.6, 0.8, 0.2])
OVERLAPS = np.float64([[1, 0.8, 0, 0.2], [0.1, 1, 0.7, 0], [0, 0.1, 1, 0.3], [0.9, 0, 0.3, 1]])
WITH_POINT = np.float64([[1, 1, 1, 1], [0, 0, 2, 2]])


def samples():
    for op in (ops.NonMaxSuppression, ops.NonMaxSuppressionV3):
        yield op(BOXES, SCORES, 3)
        yield op(np.float32(BOXES), np.float32(SCORES), 3, iou_threshold=0.25)
        yield op(BOXES[:4], SCORES[:4], 4, iou_threshold=0.9, score_threshold=0.65)
    yield differs(ops.NonMaxSuppression(BOXES, SCORES, 5))
    yield differs(ops.NonMaxSuppressionV3(WITH_POINT, SCORES[1:3], 3))
    yield ops.NonMaxSuppressionOverlaps(OVERLAPS, SCORES[:4], 4)
    yield ops.NonMaxSuppressionOverlaps(
        np.float32(OVERLAPS.T), np.float32(SCORES[1:]), 2, overlap_threshold=0.85
    )
    yield ops.NonMaxSuppressionOverlaps(OVERLAPS[:3, :3], SCORES[:3], 2, score_threshold=0.1)
    yield differs(ops.NonMaxSuppressionOverlaps(np.zeros((2, 2)), SCORES[:2], 3))
    by_class = np.stack([SCORES, SCORES[::-1]])[None]
    yield ops.BatchedNonMaxSuppression(np.float32(BOXES[None]), np.float32(by_class), 3)
    options = {"iou_threshold": 0.3, "score_threshold": 0.3, "centered": True}
    yield ops.BatchedNonMaxSuppression(BOXES[None] + [4, 4, 5, 5], by_class, 5, **options)
    yield ops.BatchedNonMaxSuppression([BOXES, BOXES], by_class[0, :, None], 4, score_threshold=0.6)
    draw = Draws("draw_bounding_boxes")
    boxes = np.float32(
        [[[0.1, 0.1, 0.8, 0.9], [-0.6, 0.4, 0.6, 1.7]], [[0.9, 0, 0.1, 1], [0, 0, 1, 0.6]]]
    )
    for shape, colors in (((1, 4, 4, 2), (2, 2)), ((2, 4, 5, 1), (1, 3)), ((1, 3, 3, 4), (3, 4))):
        images = draw.uniform(0, 1, *shape, dtype=np.float32)
        yield ops.DrawBoundingBoxes(
            images, boxes[: shape[0]], draw.positive(*colors, dtype=np.float32)
        )
    yield ops.DrawBoundingBoxes(
        np.zeros((1, 3, 3, 3), np.float32), boxes[:1], np.zeros((0, 3), np.float32)
    )


def cells(box):
    (top, bottom), (left, right) = sorted(box[::2]), sorted(box[1::2])
    return {(y, x) for y in range(top, bottom) for x in range(left, right)}


def test_suppression_agrees_with_counting_cells():
    draw = Draws("suppression")
    boxes, scores = draw.integers(0, 9, 40, 4), draw.integers(0, 20, 40)
    covered = [cells(box) for box in boxes]
    overlaps = np.array([[len(a & b) / max(len(a | b), 1) for b in covered] for a in covered])
    kept = []
    for at in sorted(range(40), key=lambda at: -scores[at]):
        if scores[at] > 2.5 and all(overlaps[at, other] < 0.301 for other in kept):
            kept.append(at)
    for function in (image.non_max_suppression, image.non_max_suppression_v3):
        assert function(boxes, scores, 40, 0.301, 2.5).tolist() == kept
        assert function(boxes, scores, 3, 0.301, 2.5).tolist() == kept[:3]
    result = image.non_max_suppression_overlaps(
        overlaps, scores, 40, overlap_threshold=0.301, score_threshold=2.5
    )
    assert result.tolist() == kept


def test_only_v3_drops_a_score_at_the_threshold():
    assert image.non_max_suppression(BOXES, SCORES, 5, score_threshold=0.8).tolist() == [1, 3]
    assert image.non_max_suppression_v3(BOXES, SCORES, 5, score_threshold=0.8).tolist() == [1]


def test_each_box_is_picked_once():
    assert image.non_max_suppression(BOXES, SCORES, 5).tolist() == [1, 3, 2, 4]
    assert image.non_max_suppression_v3(WITH_POINT, [0.9, 0.6], 3).tolist() == [0, 1]
    assert image.non_max_suppression_overlaps(np.zeros((2, 2)), [-2.0, -1.0], 3).tolist() == [1, 0]
    assert image.non_max_suppression(BOXES[:0], SCORES[:0], 5).shape == (0,)


def test_outlines_are_clipped_and_take_colors_in_turn():
    boxes = [[[0, 0, 0.7, 0.5], [0.4, 0.5, 2, 2], [1, 1, 0, 0]]]
    drawn = image.draw_bounding_boxes(np.zeros((1, 4, 5, 1)), boxes, [[1.0], [2.0]])
    expected = [[1, 1, 1, 0, 0], [1, 0, 2, 2, 2], [1, 1, 2, 0, 0], [0, 0, 2, 0, 0]]
    assert_array_equal(drawn[0, ..., 0], expected)


def test_outlines_match_a_loop_over_pixels():
    corners = Draws("outlines").integers(-3, 12, 5, 7, 4)
    colors = np.arange(1.0, 7).reshape(3, 2)
    expected = np.zeros((5, 9, 5, 2))
    for at, number, y, x in np.ndindex(5, 7, 9, 5):
        top, left, bottom, right = corners[at, number]
        if top <= y <= bottom and left <= x <= right and (y in (top, bottom) or x in (left, right)):
            expected[at, y, x] = colors[number % 3]
    drawn = image.draw_bounding_boxes(np.zeros_like(expected), corners / [8, 4, 8, 4], colors)
    assert_array_equal(drawn, expected)
    assert not image.draw_bounding_boxes(np.zeros((2, 3, 3, 1)), np.zeros((2, 0, 4))).any()


def test_bad_calls_are_refused():
    with pytest.raises(ValueError, match='scores must have shape "n"'):
        image.non_max_suppression(BOXES, SCORES[:2], 2)
    with pytest.raises(ValueError, match="0 <= iou_threshold <= 1"):
        image.non_max_suppression_v3(BOXES, SCORES, 2, 1.5)
    with pytest.raises(ValueError, match="requires channels <= "):
        image.draw_bounding_boxes(np.zeros((1, 2, 2, 3)), BOXES[None], np.ones((1, 2)))


@pytest.mark.parametrize("limit", [130, 1000])
def test_many_boxes_are_picked_as_if_one_by_one(limit):
    draw = Draws("many boxes")
    low, scores = draw.normal(500, 2) * 4, draw.normal(500)
    wanted = []
    for at in np.argsort(-scores, kind="stable"):
        shared = np.maximum(1 - abs(low[wanted] - low[at]), 0).prod(1)  # all are unit squares
        wanted += [] if (shared / (2 - shared) > 0.3).any() else [at]
    boxes = np.hstack([low, low + 1])
    rows = image.batched_non_max_suppression([boxes], [[scores]], limit, iou_threshold=0.3)
    assert_array_equal(rows, [[0, 0, at] for at in wanted[:limit]])


def test_many_equal_scores_keep_their_order():
    apart = np.arange(300.0)[:, None] + [0, 0, 1, 1]
    kept = image.non_max_suppression(apart, np.arange(300.0) % 2, 300)
    assert kept.tolist() == [*range(1, 300, 2), *range(0, 300, 2)]
