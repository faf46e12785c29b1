import numpy as np
import pytest

from ndops import grad, ops, rnn
from tests.support.draws import Draws
from tests.support.recurrent import (
    SIZES,
    assert_every_shape_is_checked,
    assert_slopes,
    sru_arguments,
)
from tests.support.samples import differs

NOT_CHECKED_WHEN_LONG = {
    "sru_bi_bp": "BLAS orders the sums of its matrix products.",
}

DIFFERENCES = {
    "sru_bi_bp": "These are the true gradients of `sru_bi`. In that of `x`, ND4J leaves out the "
    "mask and all that passes through the weights. In that of the bias, it mixes up the two "
    "gates if the batch has more than one sequence. It also misreads `x @ weights`, as in "
    "`sru_bi`.",
}


def with_incoming(draw, forward, arguments):
    c, state = forward(**arguments).c, arguments["initial_c"]
    grad_c, grad_h = (draw.normal(*array.shape, dtype=c.dtype) for array in (state, c))
    return arguments | {"c": c.round(3), "grad_c": grad_c, "grad_h": grad_h}


def samples():
    draw = Draws("sru_bp")
    for steps, batch, features, _, dtype in SIZES:
        arguments = with_incoming(draw, rnn.sru, sru_arguments(draw, steps, batch, features, dtype))
        yield ops.SruBp(**arguments | {"bias": arguments["bias"][None]})

        # ND4J is right only for one sequence, no weights and a mask of ones.
        arguments = sru_arguments(draw, steps + 1, 1, features, dtype, bidirectional=True)
        arguments["weights"][...], arguments["mask"][...] = 0, 1
        yield ops.BidirectionalSruBp(**with_incoming(draw, rnn.bidirectional_sru, arguments))
    arguments = sru_arguments(draw, 3, 2, 2, bidirectional=True)
    yield differs(ops.BidirectionalSruBp(**with_incoming(draw, rnn.bidirectional_sru, arguments)))


@pytest.mark.parametrize("every_c", [False, True])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_like_finite_differences(bidirectional, masked, every_c):
    draw, name = Draws("slopes"), "bidirectional_sru" if bidirectional else "sru"
    forward, backward = getattr(rnn, name), getattr(grad, f"{name}_bp")
    arguments = sru_arguments(draw, 3, 2, 4, bidirectional=bidirectional, masked=masked)
    c = forward(**arguments).c
    grad_h, grad_c = draw.normal(*c.shape), draw.normal(*(c.shape if every_c else (2, 4)))

    def total(**given):
        h, c = forward(**given)
        if not every_c:
            c = np.hstack([c[-1, :, :2], c[0, :, 2:]]) if bidirectional else c[..., -1]
        return np.vdot(h, grad_h) + np.vdot(c, grad_c)

    x, weights, bias, initial_c = backward(**arguments, c=c, grad_c=grad_c, grad_h=grad_h)
    slopes = {"x": x, "weights": weights.sum(0), "bias": bias.ravel(), "initial_c": initial_c}
    assert_slopes(draw, total, arguments, slopes)


def test_mismatches_are_refused():
    for op in samples():
        assert_every_shape_is_checked(op)
