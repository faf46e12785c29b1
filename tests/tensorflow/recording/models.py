"""Tiny SavedModels. Beside some, `run.npz` holds an input `x` and what TensorFlow gives for it."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from .tracing import floats

v1 = tf.compat.v1
ROWS = tf.TensorSpec([None, 3], name="x")


def keras_models():
    yield "mlp", (3,), [layers.Dense(4, "gelu"), layers.Dropout(0.5), layers.Dense(2, "softmax")]
    convolving = [layers.Conv2D(3, 3, padding="same"), layers.BatchNormalization(), layers.ELU()]
    pooling = [layers.MaxPooling2D(), layers.Flatten(), layers.Dense(2)]
    yield "cnn", (4, 4, 2), [*convolving, *pooling]
    yield "lstm", (None, 2), [layers.LSTM(3, return_sequences=True), layers.LSTM(2)]


def save_keras(folder):
    for name, shape, stack in keras_models():
        model = keras.Sequential([keras.Input(shape, name="x"), *stack])
        model.set_weights(
            [floats(*old.shape, low=0.1, high=1) - (old.ndim > 1) / 2 for old in model.weights]
        )
        model.export(folder / name, verbose=False)
        x = floats(2, *(size or 4 for size in shape))
        np.savez(folder / name / "run.npz", x=x, output_0=model(x).numpy())


class Module(tf.Module):
    def __init__(self):
        self.gain = tf.Variable([1.0, 2.0, 3.0], name="gain")
        self.shift = tf.Variable(0.5, trainable=False, name="shift")
        self.labels = tf.Variable(["no", "peut-être", ""], name="labels")
        self.calls = tf.Variable(0, name="calls")

    @tf.function(input_signature=[ROWS])
    def scale(self, x):
        self.calls.assign_add(1)
        for _ in tf.range(2):
            x = x * self.gain
        return {"y": x + self.shift, "label": tf.gather(self.labels, tf.argmax(x, 1))}

    @tf.function(input_signature=[ROWS])
    def count(self, x):
        return {"y": self.calls.assign_add(tf.shape(x)[0])}

    @tf.function(input_signature=[ROWS])
    def negate(self, x):
        return {"x": -x}


def save_modules(folder):
    module = Module()
    signatures = {name: getattr(module, name) for name in ("scale", "count", "negate")}
    tf.saved_model.save(module, folder / "module", signatures)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=OnePerShard())
    tf.saved_model.save(module, folder / "sharded", module.scale, options)


def save_other_keras(folder):
    stack = [layers.Dense(2), layers.BatchNormalization()]
    model = keras.Sequential([keras.Input((3,), name="x"), *stack])
    tf.saved_model.save(model, folder / "not_exported")
    x = floats(2, 3)
    np.savez(folder / "not_exported" / "run.npz", x=x, output_0=model(x).numpy())

    rows = keras.Input((3,), name="x")
    archive = keras.export.ExportArchive()
    archive.track(noisy := keras.Model(rows, layers.Dropout(0.5)(rows)))
    archive.add_endpoint("serve", lambda x: noisy(x, training=True), [ROWS])
    archive.write_out(folder / "dropping", verbose=False)

    words = keras.Input((2,), dtype="string", name="x")
    lookup = layers.StringLookup(vocabulary=["cat", "éléphant"])
    keras.Model(words, lookup(words)).export(folder / "vocabulary", verbose=False)


class OnePerShard(tf.train.experimental.ShardingCallback):
    description = "Each tensor has a shard of its own."

    def __call__(self, tensors):
        return [{one.checkpoint_key: {one.slice_spec: one.tensor}} for one in tensors]


def save_version_1(folder):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 3], "features")
        weights = v1.Variable(tf.zeros([3, 2]), name="weights", use_resource=False)
        bias = v1.Variable([1.0, 2.0], name="bias", trainable=False, use_resource=True)
        y = tf.matmul(x, weights) + bias
        (folder / "unfrozen.pb").write_bytes(session.graph_def.SerializeToString())
        session.run([bias.initializer, weights.assign(np.arange(6.0).reshape(3, 2))])
        v1.saved_model.simple_save(session, str(folder / "version_1"), {"x": x}, {"y": y})
    with tf.Graph().as_default(), v1.Session() as session:
        table = v1.get_variable("table", [4], partitioner=v1.fixed_size_partitioner(2))
        index = v1.placeholder(tf.int32, [None])
        session.run(v1.global_variables_initializer())
        rows = {"y": tf.gather(table, index)}
        v1.saved_model.simple_save(session, str(folder / "sliced"), {"x": index}, rows)


def save_all(folder):
    save_other_keras(folder)
    save_keras(folder)
    save_modules(folder)
    save_version_1(folder)
