"""Every op's gradient where it is easily wrong: its own gradient, and at inactive units.

A family's test module lists the exceptions, each with its reason, in `NO_SECOND_DERIVATIVE`
and `NAN_AT_INACTIVE_UNITS`. An entry that is no longer needed fails.
"""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import cnn, loss, nn
from ndops.testing import check_gradient
from ndops_runtime.values.dtypes import is_float
from tests.support.samples import (
    each_op,
    is_data,
    is_random,
    map_tensors,
    notes,
    samples_of,
    with_floats,
)

STEP = 1e-6


class Placed:
    """An op in a graph, with a placeholder for each tensor that a gradient can flow into."""

    def __init__(self, op, free_batch=False):
        self.graph, self.feeds = ndops.Graph(seed=0), {}
        self.is_random = is_random(op)
        self.random = np.random.default_rng(0)

        def placeholder(array, parameter):
            if not is_data(array, parameter):
                return array
            name = f"{parameter.name} {len(self.feeds)}"
            self.feeds[name] = array
            shape = (None, *array.shape[1:]) if free_batch and array.ndim else array.shape
            return self.graph.placeholder(name, shape, array.dtype)

        outputs = self.graph.apply(map_tensors(op, placeholder))
        self.outputs = [output for output in outputs if is_float(output.dtype)]

    def gradients(self, tensors, factors):
        """Those of the sum of `tensors` times `factors`, for each placeholder."""
        products = [tensor * factor for tensor, factor in zip(tensors, factors, strict=True)]
        return list(self.graph.gradient_variables(products, list(self.feeds)).values())

    def values(self, variables, shifts=None):
        """At the sample, or with `shifts` added to its tensors."""
        feeds = dict(self.feeds)
        for name, shift in zip(self.feeds, shifts or (), strict=False):
            feeds[name] = feeds[name] + shift
        # Every run draws anew, but the first runs of two copies draw the same.
        graph = copy.deepcopy(self.graph) if self.is_random else self.graph
        names = [variable.name for variable in variables]
        found = graph.run(feeds, names)
        return [found[name] for name in names]

    def noise_like(self, arrays):
        return [self.random.normal(size=array.shape) for array in arrays]


def is_differentiable(op):
    carriers = []
    map_tensors(op, lambda *tensor: carriers.append(is_data(*tensor)) or tensor[0])
    has_rule = not op.descriptor.no_gradient
    return has_rule and any(carriers) and any(is_float(spec.dtype) for spec in op.output_specs())


def differentiable_samples(name):
    """In float64, and both with and without `keepdims`."""
    for op in filter(is_differentiable, samples_of(name)):
        op = with_floats(op, np.float64)
        yield op
        if "keepdims" in op.arguments and op.namespace != "grad":
            yield op.replace(keepdims=not op.arguments["keepdims"])


def assert_holds_unless_listed(check, name, table, failure):
    if name not in notes(table):
        check(name)
        return
    with pytest.raises(failure):
        check(name)


def assert_curvature_is_the_change_of_slope(op):
    """With a free batch axis, and a loss that is not linear, so that `grad` varies too."""
    try:
        placed = Placed(op, free_batch=True)
    except ndops.OpError as error:
        assert "must be known" in str(error), error
        placed = Placed(op)
    sizes = [np.abs(result).max(initial=1) for result in placed.values(placed.outputs)]
    bent = [
        ndops.math.asinh(output / min(size, 1e6))
        for output, size in zip(placed.outputs, sizes, strict=True)
    ]
    slopes = placed.gradients(bent, placed.noise_like(placed.values(bent)))
    direction = placed.noise_like(placed.feeds.values())
    curvatures = placed.values(placed.gradients(slopes, direction))
    ahead = placed.values(slopes, [STEP * part for part in direction])
    behind = placed.values(slopes, [-STEP * part for part in direction])
    for name, found, high, low in zip(placed.feeds, curvatures, ahead, behind, strict=True):
        expected = (high - low) / (2 * STEP)
        slack = 1e-5 * np.abs(expected).max(initial=1)
        assert_allclose(found, expected, atol=slack, err_msg=f"{name} of {op}", strict=True)


def check_second_derivatives(name):
    samples = [
        op
        for op in differentiable_samples(name)
        # Finite differences cannot see through an op that rounds to a narrower type.
        if all(spec.dtype == np.float64 for spec in op.output_specs() if is_float(spec.dtype))
    ]
    for op in samples[:1]:
        check_gradient(op, order=2)
    for op in samples:
        assert_curvature_is_the_change_of_slope(op)


@each_op()
def test_second_derivative(name):
    if name in notes("SURROGATE_GRADIENTS"):
        return
    if ndops.op_class(name).namespace != "grad":  # whose first derivatives are second ones
        assert_holds_unless_listed(
            check_second_derivatives, name, "NO_SECOND_DERIVATIVE", ndops.MissingGradientError
        )


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda x: loss.mean_squared_error(x, [1.0, 2.0]), [1.0, 2.0]),
        (lambda x: loss.huber_loss(x, [1.0, 2.0], [0, 1], reduction="none"), [1.0, 2.0]),
        (lambda x: loss.sigmoid_cross_entropy(x, [0.0, 1.0]), [0.0, 0.0]),
        (lambda x: loss.softmax_cross_entropy(x - [0, 0, np.inf], [[1, 0, 0]]), [[1.0, 2, 3]]),
        (lambda x: nn.layer_norm(x, [1, 2], epsilon=0.1) ** 2, [[3.0, 3.0]]),
        (lambda x: nn.rational_tanh(x) ** 2, [0.0]),
        (lambda x: cnn.pnormpool2d(x, (1, 2)), [[[[0.0, 1.0]]]]),
        (lambda x: cnn.pnormpool2d(nn.relu(x), (1, 2)), [[[[-1.0, -2.0]]]]),
    ],
)
def test_second_derivative_at_a_zero(function, x):
    """Samples keep away from zeros, where a formula with `sign`, `abs` or a gate goes wrong."""
    check_gradient(function, x, order=2)


def check_inactive_units(name):
    """An element is inactive if its gradient is 0 at the sample, and also a little way off."""
    for op in differentiable_samples(name):
        placed = Placed(op)
        results = placed.values(placed.outputs)
        finite = placed.gradients(placed.outputs, placed.noise_like(results))
        shifts = [STEP * part for part in placed.noise_like(placed.feeds.values())]
        with np.errstate(all="ignore"):
            here, nearby = placed.values(finite), placed.values(finite, shifts)
            inactive = [(a == 0) & (b == 0) for a, b in zip(here, nearby, strict=True)]
            if not any(mask.any() for mask in inactive):
                continue
            found = placed.values(placed.gradients(placed.outputs, [np.inf] * len(results)))
        for tensor, gradient, mask in zip(placed.feeds, found, inactive, strict=True):
            assert not gradient[mask].any(), f"the gradient of {tensor} is {gradient} in {op}"


@each_op()
def test_infinite_gradient_stops_at_inactive_units(name):
    if ndops.op_class(name).namespace != "grad":
        assert_holds_unless_listed(
            check_inactive_units, name, "NAN_AT_INACTIVE_UNITS", AssertionError
        )
