import numpy as np
import pytest
from scipy.special import expit

from ndops import OpError, execute, ops, rnn
from tests.support.draws import Draws
from tests.support.recurrent import SIZES, assert_all_close, assert_every_shape_is_checked, tensors

NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["lstm", "lstmBlock"],
    "It takes a Python step for each step in time.",
)

FORMATS = ("TNS", "NST", "NTS")
BLOCK_OPTIONS = [
    {"use_peepholes": True, "forget_bias": 1.0, "cell_clip": 0.4},
    {"use_peepholes": False},
    {"use_peepholes": True},
]
OPTIONS = [
    BLOCK_OPTIONS[0] | {"use_projection": True, "projection_clip": 0.1},
    {"use_peepholes": False, "use_projection": False},
    {"use_peepholes": False, "use_projection": True},
]


def projected(draw, steps, batch, features, units, dtype, options):
    outputs = 2 if options["use_projection"] else units
    return list(
        tensors(
            draw,
            dtype,
            x=(steps, batch, features),
            h=(batch, outputs),
            c=(batch, units),
            weights=(features, 4 * units),
            recurrent_weights=(outputs, 4 * units),
            peepholes=(3 * units,),
            projection=(units, outputs),
            bias=(4 * units,),
        ).values()
    )


def block(draw, steps, batch, features, units, dtype):
    state, peephole = (batch, units), (units,)
    shapes = (
        (steps, batch, features),
        state,
        state,
        (features + units, 4 * units),
        *[peephole] * 3,
        (4 * units,),
    )
    return [draw.uniform(-1, 1, *shape, dtype=dtype) for shape in shapes]


def samples():
    draw = Draws("lstm")
    for sizes, options in zip(SIZES, OPTIONS, strict=True):
        x, *rest = projected(draw, *sizes, options)
        yield ops.Lstm(x, *rest, **options)
        yield ops.LstmCell(x[0], *rest, **options)
    for sizes, options, letters in zip(SIZES, BLOCK_OPTIONS, FORMATS, strict=True):
        x, *rest = block(draw, *sizes)
        max_steps = np.int64(len(x)) if options["use_peepholes"] else None
        yield ops.LstmBlock(
            np.einsum(f"TNS->{letters}", x), *rest, max_steps, data_format=letters, **options
        )
        yield ops.LstmBlockCell(x[0], *rest, **options)


def plain_step(i, f, g, o, c, peepholes, use_peepholes=False, forget_bias=0, cell_clip=np.inf, **_):
    to_i, to_f, to_o = np.reshape(peepholes, (3, -1)) * use_peepholes
    i, f, g = expit(i + to_i * c), expit(f + to_f * c + forget_bias), np.tanh(g)
    c = np.clip(f * c + i * g, -cell_clip, cell_clip)
    o = expit(o + to_o * c)
    return i, c, f, o, g, np.tanh(c), o * np.tanh(c)


@pytest.mark.parametrize("options", OPTIONS)
def test_the_projected_lstm_is_like_a_plain_loop(options):
    x, *rest = projected(Draws("projected"), *SIZES[0], options)
    h, c, weights, recurrent_weights, peepholes, projection, bias = rest
    expected, limit = [], options.get("projection_clip", np.inf)
    for step in x:
        sums = np.hsplit(step @ weights + h @ recurrent_weights + bias, 4)
        _, c, *_, h = plain_step(*sums, c, peepholes, **options)
        h = np.clip(h @ projection, -limit, limit) if options["use_projection"] else h
        expected.append((h, c))
    assert_all_close(rnn.lstm(x, *rest, **options), zip(*expected, strict=True))
    assert_all_close(rnn.lstm_cell(x[0], *rest, **options), expected[0])


@pytest.mark.parametrize("letters", FORMATS)
@pytest.mark.parametrize("options", BLOCK_OPTIONS)
def test_the_block_lstm_is_like_a_plain_loop(options, letters):
    x, *rest = block(Draws("block"), *SIZES[0])
    c, h, weights, *peepholes, bias = rest
    expected = []
    for step in x:
        i, g, f, o = np.hsplit(np.hstack([step, h]) @ weights + bias, 4)
        expected.append(plain_step(i, f, g, o, c, peepholes, **options))
        _, c, *_, h = expected[-1]
    results = rnn.lstm_block(np.einsum(f"TNS->{letters}", x), *rest, data_format=letters, **options)
    assert_all_close(
        [np.einsum(f"{letters}->TNS", result) for result in results], zip(*expected, strict=True)
    )
    assert_all_close(rnn.lstm_block_cell(x[0], *rest, **options), expected[0])


def test_mismatches_are_refused():
    for op in samples():
        if op.arguments["use_peepholes"]:
            assert_every_shape_is_checked(op, unchecked=["max_steps"])
    with pytest.raises(OpError, match="use_projection or outputs == units"):
        rnn.lstm(*projected(Draws("bad"), *SIZES[0], OPTIONS[0]))


def test_weights_are_not_passed_over_unless_the_call_says_so():
    inputs = projected(Draws("unsaid"), *SIZES[0], OPTIONS[1])
    with pytest.raises(OpError, match="pass use_peepholes=True"):
        rnn.lstm(*inputs, use_projection=True)
    with pytest.raises(OpError, match="pass use_projection=True"):
        rnn.lstm(*inputs, use_peepholes=True)
    with pytest.raises(OpError, match="pass use_peepholes=True"):
        rnn.lstm_block(*block(Draws("unsaid"), *SIZES[0]))
    *first, peepholes, projection, bias = inputs
    idle = ops.Lstm(*first, peepholes * 0, np.eye(len(projection)), bias)
    assert idle.i_args == (0, 0)
    assert_all_close(execute(idle), rnn.lstm(*inputs, **OPTIONS[1]))
