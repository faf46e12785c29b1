"""Derive a `_bp` op's samples from its forward op's, and check it by finite differences."""

import numpy as np
from numpy.testing import assert_allclose

import ndops
from ndops_runtime.values.dtypes import is_float

from .draws import Draws
from .samples import differs, function_of, is_differing, with_floats
from .windows import slopes


def backward_of(op):
    """The `_bp` op of `op`, with a drawn gradient for the first output."""
    cls = ndops.op_class(f"{op.op_name}_bp")
    output = op.output_specs()[0]
    grad_output = Draws(cls.op_name).normal(*output.shape, dtype=output.dtype)
    names = {parameter.name for parameter in cls.descriptor.parameters}
    shared = {name: value for name, value in op.arguments.items() if name in names}
    return cls(grad_output=grad_output, **shared)


def with_backward(samples):
    """Those of the samples that are on floats, and whose op has a `_bp` op."""
    names = set(ndops.op_names())
    return [op for op in samples if f"{op.op_name}_bp" in names and is_float(op.inputs[0].dtype)]


def backward_samples(forward_samples):
    """A `_bp` op differs from ND4J wherever its forward op does."""
    for op in with_backward(forward_samples):
        yield differs(backward_of(op)) if is_differing(op) else backward_of(op)


def assert_backward_is_the_gradient(op):
    op = with_floats(op, np.float64)
    backward = backward_of(op)
    results = function_of(backward)(**backward.arguments)
    listed = results if isinstance(results, tuple) else [results]
    for output, result in zip(backward.descriptor.outputs, listed, strict=True):
        name = output.name.removeprefix("grad_")
        if op.arguments[name] is None:
            assert result is None
            continue

        def loss(changed, name=name):
            first = ndops.execute(op.replace(**{name: changed}))[0]
            return np.vdot(first, backward.arguments["grad_output"])

        assert_allclose(result, slopes(loss, op.arguments[name]), atol=1e-6, strict=True)
