"""Calls of the weighted losses, and the checks that they and their gradients share."""

import numpy as np
from numpy.testing import assert_allclose

import ndops
from ndops import grad, loss
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.samples import differs

REDUCTIONS = ("none", "sum", "mean_by_weight", "mean_by_nonzero_weight_count")
REGRESSION = {
    "absolute_difference": {},
    "mean_squared_error": {},
    "huber_loss": {"delta": 0.3},
    "log_poisson": {"full": True},
    "cosine_distance": {"axis": 0},
    "mean_pairwise_squared_error": {},
}
CLASSIFICATION = {
    "hinge_loss": {},
    "log_loss": {"epsilon": 0.01},
    "sigmoid_cross_entropy": {"label_smoothing": 0.2},
    "softmax_cross_entropy": {"label_smoothing": 0.2},
}
OPTIONS = REGRESSION | CLASSIFICATION
_WEIGHT_SHAPES = {
    "cosine_distance": (1, 4),
    "mean_pairwise_squared_error": (3, 1),
    "softmax_cross_entropy": (3,),
}


def op_of(function):
    """The op class of a function of `ndops.loss` or `ndops.grad`."""
    classes = map(ndops.op_class, ndops.op_names())
    return next(
        cls
        for cls in classes
        if cls.function_name == function and cls.namespace in ("loss", "grad")
    )


def tensors(draw, name, *shape, dtype=np.float64):
    """Predictions and labels."""
    labels = draw.uniform(0.1, 0.9, *shape, dtype=dtype)
    if name == "log_loss":
        return draw.uniform(0.1, 0.9, *shape, dtype=dtype), labels
    return 2 * draw.normal(*shape, dtype=dtype), labels


def weight_shape(name):
    """Of a weight for each loss, given predictions [3, 4] and the loss's `OPTIONS`."""
    return _WEIGHT_SHAPES.get(name, (3, 4))


def weighted_samples(names, suffix=""):
    for name in names:
        draw, cls, options = Draws(name), op_of(name + suffix), OPTIONS[name]
        for reduction in REDUCTIONS[1:]:
            weights = draw.positive(*weight_shape(name))
            yield cls(*tensors(draw, name, 3, 4), weights, reduction=reduction, **options)
        # ND4J takes only a column here, but only a vector in this one gradient op.
        weights = draw.positive(
            *((3,) if name + suffix == "softmax_cross_entropy_grad" else (3, 1))
        )
        yield cls(*tensors(draw, name, 3, 4), weights, reduction="none")
        yield cls(*tensors(draw, name, 2, 3, dtype=np.float32))
        if name != "mean_pairwise_squared_error":
            op = cls(*tensors(draw, name, 2, 3, 2), [[0.5]], reduction="none", **options)
            yield differs(op) if name == "softmax_cross_entropy" else op


def unweighted_samples(suffix=""):
    draw = Draws("cross_entropy")
    for shape, axis, dtype in [
        ((2, 3), -1, np.float64),
        ((2, 3, 4), 1, np.float32),
        ((3, 2), 0, np.float64),
    ]:
        logits, labels = tensors(draw, "softmax", *shape, dtype=dtype)
        yield op_of(f"softmax_cross_entropy_with_logits{suffix}")(logits, labels, axis=axis)
        classes = draw.integers(0, shape[-1], *shape[:-1], dtype=np.int64 if axis else np.int32)
        yield op_of(f"sparse_softmax_cross_entropy{suffix}")(classes, logits)


def assert_reduces(name, formula, reduction):
    """`formula` gives the unweighted losses. One of the weights is zero."""
    draw = Draws(name)
    pair, weights = tensors(draw, name, 3, 4), draw.positive(*weight_shape(name))
    weights.flat[1] = 0
    losses = formula(*pair).reshape(weights.shape) * weights
    expected = {
        "none": losses.reshape(len(losses), -1),
        "sum": losses.sum(),
        "mean_by_weight": losses.sum() / weights.sum(),
        "mean_by_nonzero_weight_count": losses.sum() / (weights.size - 1),
    }[reduction]
    actual = getattr(loss, name)(*pair, weights, reduction=reduction, **OPTIONS[name])
    assert_allclose(actual, expected, strict=True)


def assert_scales(name, reduction):
    """The gradient check multiplies each element of the loss by a random number."""
    draw = Draws(name)
    pair, cls = tensors(draw, name, 3, 4), op_of(name)
    for weights in (None, draw.positive(*weight_shape(name)), draw.positive(1, 1, 1)):
        check_gradient(cls(*pair, weights, reduction=reduction, **OPTIONS[name]))


def assert_like_finite_differences(name, reduction):
    draw = Draws(name)
    inputs = [*tensors(draw, name, 3, 4), draw.positive(*weight_shape(name))]
    options = {"reduction": reduction, **OPTIONS[name]}
    by_prediction, by_weight, by_label = getattr(grad, f"{name}_grad")(*inputs, **options)
    for at, actual in enumerate([by_prediction, by_label, by_weight]):
        assert actual.shape == inputs[at].shape
        way = draw.normal(*actual.shape)
        ends = [
            getattr(loss, name)(*inputs[:at], inputs[at] + step * way, *inputs[at + 1 :], **options)
            for step in (1e-6, -1e-6)
        ]
        assert_allclose(np.vdot(actual, way), (ends[0] - ends[1]).sum() / 2e-6, atol=1e-6)
