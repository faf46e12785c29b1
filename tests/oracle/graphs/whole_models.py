"""A transformer, a CNN and an LSTM, as one would write them with no thought of Java."""

import numpy as np

from ndops import base, cnn, loss, math, nn, rnn

from .generating import Case
from .sampler import Sampler

TOKENS, STEPS, WIDTH, HEADS, CLASSES, BATCH = 11, 5, 8, 2, 3, 4


def _dense(s, x, size):
    return x @ s.weights(x.shape[-1], size, low=-0.5, high=0.5) + s.weights(size)


def _dropout(s, x):
    return s.graph.cond(s.graph.training, lambda: nn.dropout(x, 0.9), lambda: x)


def _embedded_ids(s):
    """Token 0 pads each sequence."""
    ids = s.integers(TOKENS, BATCH, STEPS, low=1)
    ids[np.arange(STEPS) > np.arange(BATCH)[:, None] + 1] = 0
    s.feeds["ids"] = ids
    ids = s.graph.placeholder("ids", (None, STEPS), ids.dtype)
    return nn.embedding_lookup(s.weights(TOKENS, WIDTH), ids), math.not_equals(ids, 0)


def transformer(s):
    def heads(x):
        return _dense(s, x, WIDTH).reshape(-1, STEPS, HEADS, WIDTH // HEADS).transpose(0, 2, 1, 3)

    def added(x, update):
        total = x + _dropout(s, update)
        return nn.layer_norm(total, s.weights(WIDTH), s.weights(WIDTH), epsilon=1e-5)

    x, is_token = _embedded_ids(s)
    x = x + s.weights(STEPS, WIDTH)
    is_seen = is_token[:, None, None, :] & np.tri(STEPS, dtype=bool)
    for _ in range(2):
        scores = heads(x) @ heads(x).transpose(0, 1, -1, -2) / (WIDTH // HEADS) ** 0.5
        attention = _dropout(s, nn.softmax(base.select(is_seen, scores, -np.inf)))
        mixed = (attention @ heads(x)).transpose(0, 2, 1, 3).reshape(-1, STEPS, WIDTH)
        x = added(x, _dense(s, mixed, WIDTH))
        x = added(x, _dense(s, nn.precise_gelu(_dense(s, x, 2 * WIDTH)), WIDTH))
    shares = is_token.astype(x.dtype)[..., None]
    return (x * shares).sum(axis=-2) / shares.sum(axis=-2)


def convolutional(s):
    def normalised(x):
        size, graph = x.shape[1], s.graph
        running = [graph.constant(s.new_name(), s.uniform((size,), 0.5, 1.5)) for _ in range(2)]
        own = math.moments(x, (0, 2, 3))
        for kept, now in zip(running, own, strict=True):
            graph.update(kept, 0.9 * kept + 0.1 * now)
        mean, variance = graph.cond(graph.training, lambda: tuple(own), lambda: tuple(running))
        return nn.batch_norm(x, mean, variance, s.weights(size), s.weights(size), axis=1)

    s.feeds["images"] = s.uniform((BATCH, 2, 8, 8))
    x = s.graph.placeholder("images", (None, 2, 8, 8), s.dtype)
    x = cnn.conv2d(x, s.weights(3, 3, 2, 4), s.weights(4), padding_mode="same")
    x = cnn.maxpool2d(nn.leaky_relu(normalised(x), alpha=0.2), 2, stride=2)
    inner = cnn.conv2d(x, s.weights(3, 3, 4, 4), padding_mode="same")
    # This one always goes by the statistics of its batch.
    inner = nn.batch_norm(inner, *math.moments(inner, (0, 2, 3)), s.weights(4), axis=1)
    return math.reduce_mean(nn.relu(x + inner), (-2, -1))


def recurrent(s):
    x, is_token = _embedded_ids(s)
    weights = s.weights(2, WIDTH, 16), s.weights(2, 4, 16), s.weights(2, 16)
    lengths = math.count_nonzero(is_token, 1)
    both = rnn.lstm_layer(x, *weights, lengths, data_format="NTS", direction="bidirectional_concat")
    return rnn.lstm_layer(both[0], s.weights(8, 16), s.weights(4, 16), data_format="NTS")[0][:, -1]


MODELS = (transformer, convolutional, recurrent)


def case_of(model):
    s = Sampler(model.__name__)
    s.dtype, s.has_free_sizes = np.float32, True
    logits = _dense(s, model(s), CLASSES).rename("logits")
    labels = s.fed(s.integers(CLASSES, BATCH))
    s.graph.loss_variables = loss.sparse_softmax_cross_entropy(labels, logits).mean().rename("loss")
    values = s.graph.run(s.feeds, ["logits", "loss"])
    return Case(model.__name__, s.graph, s.feeds, values, s.graph.gradients(s.feeds))
