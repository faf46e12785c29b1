"""Inputs at which an op of the catalogue and TensorFlow's op of that name part ways."""

import numpy as np
import tensorflow as tf

from .single_ops import inf, nan, op
from .tracing import floats, traced


def fake_quantizers():
    for low, high, bits, is_narrow in [
        (0, 1, 8, False),
        (-1, 1, 8, False),
        (-6, 6, 4, True),
        (-0.1, 63.65, 8, False),
        (0.5, 2, 3, False),
        (-3, -1, 16, True),
        (0, 0, 8, False),
    ]:
        options = {"num_bits": bits, "narrow_range": is_narrow}
        ties = np.linspace(low, high, 2 * (2**bits - 1 - is_narrow) + 1)[:: 1 + bits // 16 * 500]
        x = np.float32([*ties, 0.5, -100, 100, inf])
        if low < high:
            yield op("FakeQuantWithMinMaxArgs", x, min=low, max=high, **options)
        yield op("FakeQuantWithMinMaxVars", x, float(low), float(high), **options)
        columns, lows, highs = np.stack([x, x], 1), np.float32([low, -1]), np.float32([high, 2])
        yield op("FakeQuantWithMinMaxVarsPerChannel", columns, lows, highs, **options)


def with_gaps(x, at):
    items = tf.raw_ops.TensorListReserve(element_shape=-1, num_elements=4, element_dtype=x.dtype)
    items = tf.raw_ops.TensorListSetItem(input_handle=items, index=at, item=x)
    given = {"input_handle": items, "element_shape": -1, "element_dtype": x.dtype}
    return [
        tf.raw_ops.TensorListStack(**given),
        tf.raw_ops.TensorListStack(**given, num_elements=4),
        tf.raw_ops.TensorListGather(**given, indices=[3, at, 0]),
    ]


def growing(x, trips, depth=12):
    """Loops within loops, each of whose variables gets longer."""

    def body(at, so_far):
        return at + 1, tf.concat([so_far, growing(x, trips, depth - 1)], 0)

    if not depth:
        return x
    shapes = tf.TensorShape([]), tf.TensorShape([None])
    return tf.while_loop(lambda at, _: at < trips, body, (0, tf.ones(1)), shapes)[1]


def cases():
    yield from fake_quantizers()
    for dtype in (np.float32, np.float64):
        for low, high, bins in [(0, 1, 10), (-1, 2, 30), (0.1, 0.8, 7)]:
            edges = np.array([*np.linspace(low, high, bins + 1).round(5), -inf, 9], dtype)
            yield op("HistogramFixedWidth", edges, np.array([low, high], dtype), bins)
    yield op("HistogramFixedWidth", np.arange(-3, 40, dtype=np.int32), [0, 33], 9)
    yield op("RGBToHSV", [[-0.5, -0.25, -1], [0, -1, -2], [-1, 0.5, 0], [-1, -1, -1]])
    rows = np.float32([[1, nan, 3], [nan, 2, 1], [nan, nan, nan], [nan, -inf, inf], [2, 1, nan]])
    for name in ("ArgMax", "ArgMin"):
        yield op(name, rows, 1)
        yield op(name, rows, 0)
    yield op("Cholesky", [[[4.0, 0], [2, 2]], [[9, nan], [3, 5]]])
    for x in (np.diag([1e-3, 1e14]), np.diag([1e14, -1e-3, 2]), np.float64([[2, nan], [1, -3]])):
        yield op("SelfAdjointEigV2", x, compute_v=False, keep=1)
    for at in (0, 2):
        yield "TensorListStack", traced(with_gaps, floats(2), at)
    for style, toggle in [
        ("frames", tf.compat.v1.disable_control_flow_v2),
        ("functions", tf.compat.v1.enable_control_flow_v2),
    ]:
        toggle()
        yield f"{style}/deep_growth", traced(growing, floats(1), 1)
