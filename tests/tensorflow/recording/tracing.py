"""Make one case, and inputs for it."""

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

generator = np.random.default_rng(0)


def floats(*shape, low=-2.0, high=2.0, dtype=np.float32):
    return generator.uniform(low, high, shape).astype(dtype)


def positive(*shape):
    return floats(*shape, low=0.2, high=3.0)


def integers(*shape, low=-9, high=10, dtype=np.int32):
    return generator.integers(low, high, shape).astype(dtype)


def flags(*shape):
    return generator.random(shape) < 0.5


def as_array(value):
    """Python's numbers have 32 bits, as in TensorFlow."""
    if isinstance(value, (np.ndarray, np.generic)):
        return np.asarray(value)
    array = np.asarray(value)
    narrow = {"f": np.float32, "i": np.int32, "U": object}
    return array.astype(narrow.get(array.dtype.kind, array.dtype))


def traced(build, *inputs):
    """The graph that `build` makes of placeholders, with the values of one run."""
    arrays = [as_array(value) for value in inputs]
    with tf.Graph().as_default() as graph:
        fed = [
            tf.compat.v1.placeholder(tf.as_dtype(array.dtype), [None] * array.ndim, f"in_{at}")
            for at, array in enumerate(arrays)
        ]
        built = tf.nest.flatten(build(*fed))
        outputs = [tf.identity(output, f"out_{at}") for at, output in enumerate(built)]
        with tf.compat.v1.Session() as session:
            session.run(tf.compat.v1.tables_initializer())
            copies = map(np.copy, arrays)  # some ops write into what is fed
            results = session.run(outputs, dict(zip(fed, copies, strict=True)))
        for tensor, value in zip([*fed, *outputs], [*arrays, *results], strict=True):
            tf.constant(value, tensor.dtype.base_dtype, name=f"value/{tensor.op.name}")
    return graph.as_graph_def()


def frozen(build, *inputs):
    """The same by way of freezing, which turns If and While into Switch and Merge."""

    def inlined(*fed):
        specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in fed]
        traced_once = tf.function(build, autograph=False).get_concrete_function(*specs)
        function = convert_variables_to_constants_v2(traced_once)
        return tf.import_graph_def(
            function.graph.as_graph_def(),
            {own.name: tensor for own, tensor in zip(function.inputs, fed, strict=True)},
            [output.name for output in function.outputs],
        )

    return traced(inlined, *inputs)
