import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax, softmax

from ndops import Graph, grad
from ndops_runtime.formulas.expansion import expand_definition
from tests.support.draws import Draws
from tests.support.losses import (
    CLASSIFICATION,
    REDUCTIONS,
    assert_like_finite_differences,
    unweighted_samples,
    weighted_samples,
)

WRONG_WHEN_EXTREME = dict.fromkeys(
    ["hinge_loss_grad", "sigm_cross_entropy_loss_grad"],
    "With mean_by_weight, the weights' gradient is each loss less their mean, which cancels to "
    "rounding error when the losses are alike.",
)
DIFFERENCES = {
    "softmax_cross_entropy_loss_grad": "As in the loss, label smoothing is shared among the "
    "classes. ND4J divides it by the size of axis 1.",
}


def samples():
    yield from weighted_samples(CLASSIFICATION, "_grad")
    yield from unweighted_samples("_grad")


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("name", CLASSIFICATION)
def test_like_finite_differences(name, reduction):
    assert_like_finite_differences(name, reduction)


def test_the_slope_of_cross_entropy_is_the_error_in_probability():
    logits, classes = Draws("slope").normal(3, 4), [2, 0, 2]
    labels = np.eye(4)[classes]
    expected = softmax(logits, 1) - labels
    assert_allclose(grad.sparse_softmax_cross_entropy_grad(classes, logits), expected)
    dense = grad.softmax_cross_entropy_with_logits_grad(logits.T, labels.T, axis=0)
    assert_allclose(dense.grad_logits.T, expected)
    assert_allclose(dense.grad_labels.T, -log_softmax(logits, 1))


def test_huge_logits_do_not_warn():
    logits = np.float32([[1000, -1000]])
    with np.errstate(all="raise"):
        for function in (grad.sigmoid_cross_entropy_grad, grad.softmax_cross_entropy_grad):
            assert_allclose(function(logits, [[0, 1]], reduction="sum").grad_logits, [[1, -1]])


def test_the_definition_of_the_hinge_gradient_passes_nan_on():
    graph = Graph()
    logits = graph.placeholder("logits", (3,), np.float64)
    op = grad.hinge_loss_grad(logits, [1, 1, 1], reduction="sum").grad_logits.op
    found = graph.run({"logits": [np.nan, 0.5, 2]}, list(expand_definition(op)))
    by_logit, _, by_label = found.values()
    assert_allclose([by_logit, by_label], [[np.nan, -1, 0], [np.nan, -1, 0]])
