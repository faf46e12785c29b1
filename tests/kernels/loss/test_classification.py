import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_softmax

from ndops import OpError, loss
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.losses import (
    CLASSIFICATION,
    REDUCTIONS,
    assert_reduces,
    assert_scales,
    op_of,
    unweighted_samples,
    weighted_samples,
)

DIFFERENCES = {
    "softmax_cross_entropy_loss": "A logit of -inf whose label is 0 adds nothing to the loss. "
    "ND4J gives NaN. Label smoothing is shared among the classes, where ND4J divides it by the "
    "size of axis 1.",
}


def samples():
    yield from weighted_samples(CLASSIFICATION)
    yield from unweighted_samples()
    draw = Draws("weighted_cross_entropy_with_logits")
    for shape, weights, dtype in [
        ((2, 3), (3,), np.float64),
        ((4,), (), np.float32),
        ((2, 2, 3), (1, 3), np.float64),
    ]:
        yield op_of("weighted_cross_entropy_with_logits")(
            draw.uniform(0, 1, *shape, dtype=dtype),
            draw.normal(*shape, dtype=dtype),
            draw.positive(*weights, dtype=dtype),
        )
    yield op_of("softmax_cross_entropy")(draw.normal(3), np.int32([0, 1, 0]), reduction="none")
    yield op_of("softmax_cross_entropy")(
        draw.normal(2, 3, 2), draw.positive(2, 3, 2), draw.positive(1, 3), reduction="none"
    )


def binary(p, y, epsilon=0):
    return -y * np.log(p + epsilon) - (1 - y) * np.log(1 - p + epsilon)


FORMULAS = {
    "hinge_loss": lambda z, y: np.clip(1 - y * z + (1 - y) * z, 0, None),
    "log_loss": lambda p, y: binary(p, y, 0.01),
    "sigmoid_cross_entropy": lambda z, y: binary(expit(z), 0.8 * y + 0.1),
    "softmax_cross_entropy": lambda z, y: -((0.8 * y + 0.05) * log_softmax(z, 1)).sum(1),
}


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("name", CLASSIFICATION)
def test_values_and_scaled_gradients(name, reduction):
    assert_reduces(name, FORMULAS[name], reduction)
    assert_scales(name, reduction)


@pytest.mark.parametrize("shape", [(3,), (3, 1), (1, 3)])
def test_the_weights_of_a_batch_may_be_any_vector(shape):
    logits, weights = Draws("vector").normal(3, 3), np.reshape([1.0, 2.0, 3.0], shape)
    op = op_of("softmax_cross_entropy")(logits, np.eye(3), weights, reduction="none")
    expected = -np.diag(log_softmax(logits, 1)) * [1, 2, 3]
    assert_allclose(loss.softmax_cross_entropy(**op.arguments), expected[:, None], strict=True)
    check_gradient(op)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_cross_entropy_along_any_axis(axis):
    logits, labels = Draws("axis").positive(2, 2, 3, 4)
    expected = -(labels * log_softmax(logits, axis)).sum(axis)
    assert_allclose(loss.softmax_cross_entropy_with_logits(logits, labels, axis=axis), expected)


def test_sparse_labels_pick_a_class():
    draw = Draws("sparse")
    logits, labels = draw.normal(2, 3, 4), draw.integers(0, 4, 2, 3)
    expected = -(np.eye(4)[labels] * log_softmax(logits, -1)).sum(-1)
    assert_allclose(loss.sparse_softmax_cross_entropy(labels, logits), expected)


def test_only_the_positive_class_is_weighted():
    draw = Draws("positive")
    logits, labels, weight = draw.normal(2, 3), draw.uniform(0, 1, 2, 3), draw.positive(3)
    expected = -weight * labels * np.log(expit(logits)) - (1 - labels) * np.log(expit(-logits))
    assert_allclose(loss.weighted_cross_entropy_with_logits(labels, logits, weight), expected)


def test_second_derivatives_of_the_unweighted_losses():
    logits, labels = Draws("second").positive(2, 2, 3)
    check_gradient(loss.softmax_cross_entropy_with_logits, logits, labels, order=2)
    check_gradient(loss.sparse_softmax_cross_entropy, [2, 0], logits, order=2)
    check_gradient(loss.weighted_cross_entropy_with_logits, labels, logits, 2.0, order=2)


def test_huge_logits_neither_overflow_nor_warn():
    logits = np.float32([[1000, -1000]])
    with np.errstate(all="raise"):
        assert loss.sigmoid_cross_entropy(logits, [[0, 1]]) == 1000
        assert loss.softmax_cross_entropy(logits, [[0, 1]]) == 2000
        assert loss.sparse_softmax_cross_entropy([1], logits) == 2000
        assert loss.weighted_cross_entropy_with_logits([[0, 1]], logits, 2).sum() == 3000
        assert_allclose(loss.softmax_cross_entropy([[0, 0, -np.inf]], [[1, 0, 0]]), np.log(2))


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("sparse_softmax_cross_entropy", ([3], np.ones((1, 3))), "out of range"),
        ("sparse_softmax_cross_entropy", ([-1], np.ones((1, 3))), "out of range"),
        ("sparse_softmax_cross_entropy", ([0, 1], np.ones((1, 3))), "logits must have"),
        ("softmax_cross_entropy", (np.eye(4), np.eye(4), np.ones((2, 2))), "weights must"),
        ("softmax_cross_entropy", (1.0, 1.0), "out of range"),
        ("softmax_cross_entropy_with_logits", (np.eye(2), [1, 0]), "labels must have"),
        (
            "weighted_cross_entropy_with_logits",
            (np.eye(2), np.eye(2), [1, 2, 3]),
            "positive_weight.size == logits",
        ),
    ],
)
def test_bad_calls_are_refused_by_the_kernel_and_the_shape_rule(name, arguments, words):
    with pytest.raises(OpError, match=words):
        getattr(loss, name)(*arguments)
    with pytest.raises(OpError, match=words):
        op_of(name)(*arguments).output_specs()


def test_label_smoothing_is_shared_among_the_classes_at_any_rank():
    logits, labels = Draws("smoothing").normal(2, 5, 3), np.eye(3)[np.zeros((2, 5), int)]
    expected = -((0.7 * labels + 0.1) * log_softmax(logits, -1)).sum(-1).mean()
    assert_allclose(loss.softmax_cross_entropy(logits, labels, label_smoothing=0.3), expected)
