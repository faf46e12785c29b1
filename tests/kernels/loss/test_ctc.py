import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

import ndops
from ndops import OpError, loss, ops
from ndops.testing import check_gradient
from tests.support.ctc import ctc_calls, log_probs, spelled
from tests.support.draws import Draws
from tests.support.losses import op_of
from tests.support.samples import differs

NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["ctc_loss", "ctc_beam"],
    "It takes a Python step for each step in time.",
)

NO_SECOND_DERIVATIVE = {
    "ctc_loss": "Its gradient is a recursion over alignments, which no other ops define."
}
NAN_AT_INACTIVE_UNITS = {
    "ctc_loss": "A class outside the labels has a slope of 0 only as two equal terms cancel."
}

DIFFERENCES = {
    "ctc_loss": "Any class can be the blank; ND4J replaces one that is negative or beyond the "
    "width of `labels` by that width less 1. An empty label sequence has the loss of all blanks, "
    "where ND4J gives -inf. More labels than steps give an infinite loss, where ND4J drops "
    "labels. Negative lengths are refused.",
    "ctc_beam": "If fewer than `top_paths` sequences exist, those that do are returned. "
    "ND4J returns none. A NaN among the steps of a sequence makes its scores NaN.",
}


def samples():
    for call in ctc_calls():
        yield ops.CtcLoss(*call, clamp=True)
    draw, search = Draws("ctc_beam"), op_of("ctc_beam_search")
    yield differs(ops.CtcLoss([[0, 1]], log_probs(draw, 1, 3, 4), [2], [3], 3))
    yield differs(ops.CtcLoss([[1]], log_probs(draw, 1, 3, 2), [0], [3], 0))
    yield search(log_probs(draw, 2, 4, 3), np.int32([4, 3]))
    yield search(
        log_probs(draw, 1, 6, 4, dtype=np.float32), [6], blank=0, beam_width=3, top_paths=2
    )
    yield search(
        draw.normal(2, 3, 3), np.int32([9, 2]), blank=1, top_paths=3, normalize=True, clamp=True
    )
    yield differs(search(log_probs(draw, 1, 1, 2), [1], top_paths=3))


@pytest.mark.parametrize("blank", [0, 1, 2, -1])
def test_the_loss_sums_over_all_paths(blank):
    steps = log_probs(Draws("paths"), 4, 3)
    expected = spelled(steps, blank % 3)
    labels = [[*sequence, *[-7] * (4 - len(sequence))] for sequence in expected]
    lengths = [len(sequence) for sequence in expected]
    padded = np.vstack([steps, np.full(3, np.nan)])
    actual = loss.ctc_loss(labels, [padded] * len(labels), lengths, [4] * len(labels), blank)
    assert_allclose(actual, -np.log(list(expected.values())))


def test_too_few_steps_cost_infinity_and_pass_no_gradient():
    g = ndops.Graph()
    scores = g.variable("scores", log_probs(Draws("short"), 4, 2, 3))
    losses = loss.ctc_loss([[1, 1], [1, 2], [1, 2], [1, 2]], scores, [2, 2, 0, 2], [2, 1, 0, 2], 0)
    assert_array_equal(g.run({}, [losses])[losses.name][:3], [np.inf, np.inf, 0])
    slopes = g.gradients({}, losses, [scores])["scores"]
    assert_array_equal(slopes[:3], 0)
    assert_allclose(slopes[3], [[0, -1, 0], [0, 0, -1]], atol=1e-12)


def test_the_gradient_holds_for_scores_that_are_not_normalized():
    scores = Draws("raw").normal(2, 4, 3) + 50
    check_gradient(ops.CtcLoss([[1, 2], [2, 0]], scores, [2, 1], [4, 3], 0))


def test_a_long_sequence_does_not_underflow():
    scores = np.full((1, 2000, 2), np.log(0.5), np.float32)
    with np.errstate(all="raise"):
        actual = loss.ctc_loss([[1]], scores, [1], [2000], 0)
    assert_allclose(actual, 2000 * np.log(2) - np.log(2000 * 2001 / 2), rtol=1e-4)


@pytest.mark.parametrize("blank", [0, 2])
def test_a_wide_beam_finds_every_sequence_in_order(blank):
    scores = Draws("beam").normal(4, 3)
    expected = sorted(spelled(log_softmax(scores, 1), blank).items(), key=lambda item: -item[1])
    sequences, found, lengths = loss.ctc_beam_search(
        [scores], [4], blank=blank, beam_width=40, top_paths=40, normalize=True
    )
    for rank, (labels, probability) in enumerate(expected):
        assert tuple(sequences[0, rank, : lengths[0, rank]]) == labels
        assert_allclose(found[0, rank], np.log(probability))
    assert_array_equal(found[0, len(expected) :], -np.inf)


@pytest.mark.parametrize(
    ("labels", "label_lengths", "words"),
    [
        ([[3]], [1], "out of range"),
        ([[1]], [-1], "must not be negative"),
        ([1], [1], "labels must have shape"),
        ([[1]], [1, 1], "label_lengths must have shape"),
    ],
)
def test_bad_labels_are_refused(labels, label_lengths, words):
    with pytest.raises(OpError, match=words):
        loss.ctc_loss(labels, np.zeros((1, 2, 3)), label_lengths, [2], 0)


def test_more_paths_than_beams_are_refused():
    with pytest.raises(OpError, match="top_paths"):
        loss.ctc_beam_search(np.zeros((1, 2, 3)), [2], beam_width=2, top_paths=3)


@pytest.mark.parametrize("width", [2, 6000])
def test_each_sequence_is_decoded_as_it_is_alone(width):
    draw = Draws("ctc_beam in batches")
    log_probs, lengths = draw.normal(5, 6, 4), np.int32([6, 0, 3, 6, 5])
    together = loss.ctc_beam_search(log_probs, lengths, beam_width=width, top_paths=2)
    for row in range(5):
        alone = loss.ctc_beam_search(
            log_probs[[row]], lengths[[row]], beam_width=width, top_paths=2
        )
        for got, expected in zip(together, alone, strict=True):
            np.testing.assert_array_equal(got[[row]], expected)


def test_a_nan_shows_in_the_scores_of_its_own_sequence():
    log_probs = np.log(np.full((2, 3, 2), 0.5))
    log_probs[:, 2, 0] = np.nan
    with np.errstate(invalid="ignore"):
        scores = loss.ctc_beam_search(log_probs, [3, 2]).scores
    assert np.isnan(scores).ravel().tolist() == [True, False]
