import numpy as np
import pytest

from ndops import OpError, ops, rnn
from tests.support.draws import Draws
from tests.support.recurrent import SIZES, assert_all_close, assert_every_shape_is_checked


def layer(draw, features, units, dtype=np.float64):
    shapes = (features, units), (units, units), (2 * units,)
    return [draw.uniform(-1, 1, *shape, dtype=dtype) for shape in shapes]


def samples():
    draw = Draws("static_rnn")
    for (steps, batch, features, units, dtype), has_states, lengths in [
        (SIZES[0], True, np.int32([2, 0])),
        (SIZES[1], False, np.int64([1, 2, 0])),
        (SIZES[2], True, None),
        (SIZES[0], False, None),
    ]:
        x = draw.normal(steps, batch, features, dtype=dtype)
        forward, backward = layer(draw, features, units, dtype), layer(draw, features, 2, dtype)
        states = [draw.normal(batch, n, dtype=dtype) if has_states else None for n in (units, 2)]
        yield ops.StaticRnn(x, *forward, states[0], lengths)
        yield ops.StaticBidirectionalRnn(x, *forward, *backward, *states, lengths)
        x = x if has_states else x.swapaxes(0, 1)
        yield ops.DynamicRnn(x, *forward, states[0], lengths, time_major=has_states)
        yield ops.DynamicBidirectionalRnn(
            x, *forward, *backward, *states, lengths, time_major=has_states
        )


def plain_loop(x, weights, recurrent_weights, bias, initial_h, lengths, order=list):
    output, last = np.zeros((len(x), *initial_h.shape)), initial_h.copy()
    for row, length in enumerate(lengths):
        for time in order(range(min(length, len(x)))):
            sums = x[time, row] @ weights + last[row] @ recurrent_weights + sum(np.split(bias, 2))
            output[time, row] = last[row] = np.tanh(sums)
    return output, last


@pytest.mark.parametrize("lengths", [None, [2, 0, 9]])
def test_like_a_plain_loop(lengths):
    draw = Draws("loop")
    x, forward, backward = draw.normal(4, 3, 5), layer(draw, 5, 2), layer(draw, 5, 3)
    states = draw.normal(3, 2), draw.normal(3, 3)
    if lengths:
        x[2:, 0] = x[:, 1] = np.nan
    ahead, ahead_last = plain_loop(x, *forward, states[0], lengths or [4] * 3)
    back, back_last = plain_loop(x, *backward, states[1], lengths or [4] * 3, reversed)
    one, both = (*forward, states[0], lengths), (*forward, *backward, *states, lengths)

    assert_all_close(rnn.static_rnn(x, *one), [ahead, ahead_last])
    assert_all_close(
        rnn.static_bidirectional_rnn(x, *both), [np.dstack([ahead, back]), ahead_last, back_last]
    )
    x, ahead, back = (array.swapaxes(0, 1) for array in (x, ahead, back))
    assert_all_close(rnn.dynamic_rnn(x, *one), [ahead, ahead_last])
    assert_all_close(rnn.dynamic_bidirectional_rnn(x, *both), [ahead, back, ahead_last, back_last])


def test_bad_calls_are_refused():
    for op in samples():
        assert_every_shape_is_checked(op)
    x, weights = np.ones((2, 1, 3)), layer(Draws("bad"), 3, 2)
    with pytest.raises(OpError, match="must not be negative"):
        rnn.static_rnn(x, *weights, sequence_lengths=[-1])
    with pytest.raises(OpError, match=r"forward_initial_h is None\) == \(backward_initial_h"):
        rnn.static_bidirectional_rnn(x, *weights, *weights, np.ones((1, 2)))
