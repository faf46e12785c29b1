import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

from ndops import grad, loss, ops
from tests.support.ctc import ctc_calls, log_probs
from tests.support.draws import Draws
from tests.support.samples import differs

WRONG_WHEN_EXTREME = {
    "ctc_loss_grad": "Log-probabilities of 1e20 are none, and their exponential overflows.",
}

NOT_CHECKED_WHEN_LONG = {
    "ctc_loss_grad": "It takes a Python step for each step in time.",
}

DIFFERENCES = {
    "ctc_loss_grad": "It follows `ctc_loss`: any class can be the blank, an empty label sequence "
    "has a gradient, and one with too few steps has zeros.",
}


def samples():
    for call in ctc_calls():
        yield ops.CtcLossGrad(*call, clamp=True)
    yield differs(ops.CtcLossGrad([[0, 1]], log_probs(Draws("blank"), 1, 3, 4), [2], [3], 3))


def test_it_is_the_gradient_before_a_log_softmax():
    logits, labels, rest = (
        Draws("logits").normal(3, 5, 4),
        [[1, 1], [0, 2], [0, 0]],
        ([2, 2, 0], [5, 3, 4], 3),
    )
    expected = np.zeros_like(logits)
    for at in np.ndindex(logits.shape):
        step = np.zeros_like(logits)
        step[at] = 1e-6
        ends = [loss.ctc_loss(labels, log_softmax(logits + s, 2), *rest) for s in (step, -step)]
        expected[at] = (ends[0] - ends[1]).sum() / 2e-6
    assert_allclose(grad.ctc_loss_grad(labels, log_softmax(logits, 2), *rest), expected, atol=1e-7)


def test_padding_and_sequences_with_no_alignment_get_zeros():
    scores = log_probs(Draws("zeros"), 2, 3, 3)
    scores[:, 2] = np.nan
    slopes = grad.ctc_loss_grad([[1, 1], [1, 2]], scores, [2, 2], [2, 2], 0)
    assert_array_equal(slopes[0], 0)
    assert_array_equal(slopes[1, 2], 0)
    assert_allclose(slopes[1, :2], np.exp(scores[1, :2]) - np.eye(3)[1:])
