"""Arguments for recurrent ops, and checks that their tests share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from tests.support.samples import function_of

# Steps, batch, features, units and dtype.
SIZES = [(3, 2, 4, 3, np.float64), (2, 3, 2, 2, np.float32), (1, 2, 2, 4, np.float64)]


def tensors(draw, dtype=np.float64, **shapes):
    return {name: draw.uniform(-1, 1, *shape, dtype=dtype) for name, shape in shapes.items()}


def lstm_step_arguments(draw, lead=(2,), optional=("bias", "peepholes"), dtype=np.float64):
    shapes = {"bias": (8,), "peepholes": (6,)}
    return tensors(
        draw,
        dtype,
        x=(*lead, 3),
        weights=(3, 8),
        recurrent_weights=(2, 8),
        previous_h=(*lead, 2),
        previous_c=(*lead, 2),
        **{name: shapes[name] for name in optional},
    )


def gru_arguments(draw, steps, batch, features, units, dtype=np.float64):
    return tensors(
        draw,
        dtype,
        x=(steps, batch, features),
        initial_h=(batch, units),
        weights=(features, 3 * units),
        recurrent_weights=(units, 3 * units),
        bias=(3 * units,),
    )


def gru_cell_arguments(draw, batch, features, units, dtype=np.float64):
    return tensors(
        draw,
        dtype,
        x=(batch, features),
        previous_h=(batch, units),
        gate_weights=(features + units, 2 * units),
        candidate_weights=(features + units, units),
        gate_bias=(2 * units,),
        candidate_bias=(units,),
    )


def sru_arguments(
    draw, steps, batch, features, dtype=np.float64, *, bidirectional=False, masked=True
):
    state = batch, features
    arguments = tensors(
        draw,
        dtype,
        x=(steps, *state) if bidirectional else (*state, steps),
        weights=(features, 3 * features) if bidirectional else (3 * features, features),
        bias=(2 * features,),
        initial_c=state,
    )
    if masked:
        arguments["mask"] = draw.positive(*state, dtype=dtype)
        arguments["mask"][0, 0] = 0
    return arguments


def assert_all_close(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        assert_allclose(got, np.asarray(wanted), atol=1e-12, strict=True)


def assert_slopes(draw, total, arguments, slopes):
    """`slopes` are the gradients of `total(**arguments)`, by name."""
    for name, slope in slopes.items():
        assert slope.shape == arguments[name].shape
        for way in draw.normal(2, *slope.shape):
            ends = [total(**arguments | {name: arguments[name] + s * way}) for s in (1e-6, -1e-6)]
            assert_allclose(
                np.vdot(slope, way), (ends[0] - ends[1]) / 2e-6, atol=1e-6, err_msg=name
            )


def assert_every_shape_is_checked(op, unchecked=()):
    """A tensor with a wider last axis is refused by the kernel and by the shape rule."""
    for name, value in op.arguments.items():
        if isinstance(value, np.ndarray) and name not in unchecked:
            bad = op.replace(**{name: np.concatenate([value, value], axis=-1)})
            with pytest.raises(ndops.OpError, match=r"must|requires"):
                function_of(op)(**bad.arguments)
            with pytest.raises(ndops.OpError, match=r"must|requires"):
                bad.output_specs()
