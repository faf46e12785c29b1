"""An LSTM learns to recall the first symbol of a sequence, through the noise that follows it."""

import numpy as np

import ndops
from ndops import loss, math, rnn

SYMBOLS, UNITS = 4, 16


def sequences(rng, count, steps):
    symbols = rng.integers(0, SYMBOLS, (count, steps))
    lengths = rng.integers(steps // 2, steps + 1, count)
    return {"x": np.eye(SYMBOLS)[symbols], "lengths": lengths, "labels": symbols[:, 0]}


def model(rng):
    g = ndops.Graph()

    def weights(name, *shape):
        return g.variable(name, rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32))

    open_forget_gate = np.repeat(np.float32([0, 2, 0, 0]), UNITS)
    layer = rnn.lstm_layer(
        g.placeholder("x", (None, None, SYMBOLS), np.float32),
        weights("weights", SYMBOLS, 4 * UNITS),
        weights("recurrent_weights", UNITS, 4 * UNITS),
        g.variable("bias", open_forget_gate),
        g.placeholder("lengths", (None,), np.int64),
        data_format="NTS",
    )
    logits = (layer.last_h @ weights("readout", UNITS, SYMBOLS)).rename("logits")
    labels = g.placeholder("labels", (None,), np.int64)
    math.reduce_mean(loss.sparse_softmax_cross_entropy(labels, logits)).rename("loss")
    return g


def accuracy(g, batch):
    return np.mean(g.run(batch, ["logits"])["logits"].argmax(axis=1) == batch["labels"])


def test_an_lstm_learns_to_recall_the_first_symbol():
    rng = np.random.default_rng(0)
    g, unseen = model(rng), sequences(rng, 200, 12)
    batches = [sequences(rng, 32, steps) for steps in [8, 10, 12] * 5]
    assert accuracy(g, unseen) < 0.5
    before = g["recurrent_weights"].value

    history = g.fit(batches, loss="loss", optimizer=ndops.optimizers.Adam(0.02), epochs=12)

    assert history[-1] < 0.05 * history[0]
    assert accuracy(g, unseen) > 0.97
    assert np.abs(g["recurrent_weights"].value - before).max() > 0.1
