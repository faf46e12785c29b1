"""Cases of several ops: branches, loops, calls, lists and variables, in both of their styles."""

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from .tracing import floats, frozen, traced

v1 = tf.compat.v1


def branch(x, limit):
    total = tf.reduce_sum(x)
    return tf.cond(
        total > limit,
        lambda: tf.cond(total > 2 * limit, lambda: (x * 2, 1), lambda: (x[:1], 2)),
        lambda: (tf.concat([x, x], 0), 3),
    )


def switch(x, index):
    return tf.switch_case(index, [lambda: x + 1, lambda: x * 2, lambda: -x, lambda: x * x])


def nested_loops(x, count):
    def outer(row, total):
        def inner(column, total):
            return column + 1, tf.cond(column > 0, lambda: total + x, lambda: total * 0.5)

        return row + 1, tf.while_loop(lambda column, _: column <= row, inner, (0, total))[1]

    return tf.while_loop(lambda row, _: row < count, outer, (0, x))


def growing(x, count):
    return tf.while_loop(
        lambda rows: tf.shape(rows)[0] < count, lambda rows: [tf.concat([rows, rows + 1], 0)], [x]
    )


def scanned(x, _):
    return tf.scan(lambda total, row: tf.tanh(total + row), x), tf.map_fn(tf.reduce_sum, x)


def partly_written(x, count):
    """Its last positions are never written, and read as zeros."""
    known = tf.TensorArray(tf.float32, 5, element_shape=[], clear_after_read=False)
    grown = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[2])

    def body(at, known, grown):
        return at + 1, known.write(at, x[at, 0]), grown.write(at, x[at, :2])

    _, known, grown = tf.while_loop(lambda at, *_: at < count, body, (0, known, grown))
    return known.stack(), known.read(4), grown.stack(), grown.size()


def rearranged(x, _):
    def fresh():
        return tf.TensorArray(tf.float32, 3, infer_shape=False, clear_after_read=False)

    tf.group(fresh().close())
    return (
        fresh().split(x, [1, 0, 2]).concat(),
        fresh().scatter([2, 0, 1], x).gather([1, 1]),
        fresh().unstack(x).read(2),
    )


def asserted(x, limit):
    message = tf.strings.format("not below {}", limit)
    with tf.control_dependencies([tf.Assert(tf.reduce_all(x < limit), [message])]):
        return x * 2


def asserted_in_loop(x, limit):
    return tf.while_loop(lambda at, _: at < 2, lambda at, y: (at + 1, asserted(y, limit)), (0, x))


def merged(x, choice):
    otherwise, then = tf.raw_ops.Switch(data=x, pred=choice)
    return tf.raw_ops.Merge(inputs=[otherwise + 1, then * 2])


def called(x, count):
    @tf.function
    def parts(x):
        values, places = tf.math.top_k(x, 2)
        return places, x, tf.unstack(values, 2, axis=1)[1]

    return tf.function(lambda x, count: (parts(x), parts(-x), count))(x, count)


def stacked_up(x, count):
    raw, kind = tf.raw_ops, {"element_dtype": tf.float32}
    items = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, **kind)
    for row in (x[0], x[1], x[2]):
        items = raw.TensorListPushBack(input_handle=items, tensor=row)
    items, last = raw.TensorListPopBack(input_handle=items, element_shape=-1, **kind)
    spare = raw.TensorListReserve(element_shape=[-1], num_elements=count, **kind)
    spare = raw.TensorListSetItem(input_handle=spare, index=0, item=last)
    sparse = raw.TensorListScatterV2(tensor=x, indices=[3, 0, 1], element_shape=-1, num_elements=5)
    return (
        raw.TensorListLength(input_handle=items),
        raw.TensorListConcat(input_handle=items, **kind),
        [
            raw.TensorListStack(input_handle=one, element_shape=-1, **kind)
            for one in (spare, sparse)
        ],
    )


def assigned(x, _):
    """A variable that each run sets before it reads it."""
    raw, rows = tf.raw_ops, [2, 0]
    ref = raw.Assign(ref=raw.VariableV2(shape=[3, 4], dtype=tf.float32), value=x)
    for change in (raw.ScatterAdd, raw.ScatterMul, raw.ScatterSub, raw.ScatterDiv, raw.ScatterMax):
        ref = change(ref=ref, indices=rows, updates=x[:2] + 3)
    ref = raw.ScatterMin(
        ref=raw.ScatterUpdate(ref=ref, indices=1, updates=7.0), indices=0, updates=1.0
    )
    for change in (raw.ScatterNdUpdate, raw.ScatterNdAdd, raw.ScatterNdSub):
        ref = change(
            ref=ref, indices=[[1, 2]], updates=[2.5 if change is raw.ScatterNdSub else 1.0]
        )
    return raw.AssignSub(ref=raw.AssignAdd(ref=ref, value=x * 3), value=x)


def assigned_by_handle(x, _):
    handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[3, 4], shared_name="scratch")

    @tf.function
    def change(handle):
        tf.raw_ops.AssignVariableOp(resource=handle, value=x)
        before = tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)
        tf.raw_ops.AssignAddVariableOp(resource=handle, value=x)
        tf.raw_ops.ResourceScatterUpdate(resource=handle, indices=[1], updates=x[:1])
        return before, tf.raw_ops.ResourceGather(resource=handle, indices=[1, 2], dtype=tf.float32)

    return change(handle)


def accumulated(x, count):
    """Branches and loops change a variable, which each run sets first."""
    raw = tf.raw_ops
    handle = raw.VarHandleOp(dtype=tf.float32, shape=[4], shared_name="total")

    def add(value):
        raw.AssignAddVariableOp(resource=handle, value=value)
        return 0

    def step(at):
        return [at + 1 + tf.cond(at > 0, lambda: add(x[at]), lambda: 0)]

    @tf.function(autograph=False)
    def change():
        raw.AssignVariableOp(resource=handle, value=x[0])
        raw.ResourceStridedSliceAssign(ref=handle, begin=[1], end=[2], strides=[1], value=[7.0])
        tf.while_loop(lambda at: at < count, step, [0])
        return raw.ReadVariableOp(resource=handle, dtype=tf.float32)

    return change()


def odds_and_ends(x, _):
    raw = tf.raw_ops
    handle = raw.VarHandleOp(dtype=tf.float32, shape=[3, 4], shared_name="inspected")

    @tf.function(autograph=False)
    def inspected():
        raw.AssignVariableOp(resource=handle, value=x)
        raw.DisableCopyOnRead(resource=handle)
        tf.print(x, output_stream="file:///dev/null")
        with tf.GradientTape() as tape:  # for which a branch hands out its inner values
            tape.watch(x)
            y = tf.cond(x[0, 0] > 0, lambda: tf.sin(x) * x, lambda: x * x * x)
        tape.gradient(y, x)
        return (
            y,
            raw.VarIsInitializedOp(resource=handle),
            raw.VariableShape(input=handle),
            raw.ResourceGatherNd(resource=handle, indices=[[2, 1]], dtype=tf.float32),
        )

    rows = tf.reshape(x, [3, 4])
    patch = tf.function(lambda x: xla.dynamic_update_slice(x, x[:2, :2], [2, 1]), jit_compile=True)
    return (
        inspected(),
        patch(rows),
        tf.parallel_stack([rows[0], rows[2]]),
        raw.Print(input=x, data=[x], first_n=0),
        raw.StatelessRandomGetAlg(),
        raw.StatelessRandomGetKeyCounterAlg(seed=[1, 2]),
    )


def looked_up(x, count):
    entries = tf.lookup.KeyValueTensorInitializer(np.int64([3, 0, 7]), ["three", "zero", "seven"])
    table = tf.lookup.StaticHashTable(entries, "?")
    return table.lookup(tf.cast(x * 2, tf.int64)), table.size()


def transformed(x, length):
    signal, z = tf.signal, tf.complex(x, x[::-1] - 1)
    cube = tf.reshape(z, [3, 2, 2])
    found = [
        signal.ifft(signal.fft(z) / (z + 3) - tf.exp(-z)),
        signal.fft2d(tf.transpose(z)) * tf.cast(x[0, 0], z.dtype) * (1 + 2j),
        signal.ifft2d(tf.pad(tf.concat([z[..., 1:], tf.math.conj(z)], -1), [[1, 0], [0, 0]])),
        signal.fft3d(cube) + signal.ifft3d(cube)[1] + tf.expand_dims(z, -1)[0, :2],
        signal.rfft(x, [length]),
        signal.rfft2d(x, [length, 4]),
    ]
    return (
        [(tf.math.real(one), tf.math.imag(one)) for one in found],
        [tf.abs(z), tf.math.angle(z), tf.cast(z, tf.float64), tf.shape(z)],
        [
            signal.irfft(z, [length]),
            signal.irfft2d(z, [2, length]),
            signal.dct(tf.reshape(x, [3, 4])),
        ],
    )


def cases():
    x = np.abs(floats(3, 4))
    flows = [
        *((branch, limit) for limit in (1.0, 10.0, 99.0)),
        *((switch, index) for index in (-1, 0, 2, 7)),
        *((nested_loops, count) for count in (0, 3)),
        *((partly_written, count) for count in (0, 2)),
        (growing, 10),
        (scanned, 0),
        (rearranged, 0),
        (asserted, 5.0),
        (asserted_in_loop, 5.0),
    ]
    v1.disable_control_flow_v2()
    for build, value in [*flows, (merged, True), (merged, False), (assigned, 0)]:
        yield f"frames/{build.__name__}", traced(build, x, value)
    v1.enable_control_flow_v2()
    others = [(called, 0), (stacked_up, 3), (assigned_by_handle, 0), (accumulated, 3)]
    others += [(odds_and_ends, 0), (looked_up, 0), (transformed, 3), (transformed, 6)]
    for build, value in [*flows, *others]:
        yield f"functions/{build.__name__}", traced(build, x, value)
    for build, value in flows:
        yield f"frozen/{build.__name__}", frozen(build, x, value)
