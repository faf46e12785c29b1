"""A small attention model learns to look a value up by its key."""

import numpy as np

import ndops
from ndops import math, nn

PAIRS, HEADS, HEAD_SIZE, WIDTH = 4, 2, 8, 16


def lookups(rng, count):
    """Shuffled keys with a random value each, one of the keys, and the value that goes with it."""
    one_hot = np.eye(PAIRS, dtype=np.float32)
    keys = rng.permuted(np.tile(np.arange(PAIRS), (count, 1)), axis=1)
    values = rng.integers(PAIRS, size=(count, PAIRS))
    asked = np.arange(count), rng.integers(PAIRS, size=count)
    return {
        "table": np.concatenate([one_hot[keys], one_hot[values]], -1).mT,
        "question": one_hot[keys[asked]][..., None],
        "answer": one_hot[values[asked]],
    }


def model(rng):
    graph = ndops.Graph()

    def weights(name, *shape):
        return graph.variable(name, rng.normal(0, 0.3, shape).astype(np.float32))

    table = graph.placeholder("table", (None, 2 * PAIRS, PAIRS))
    attended, attention = nn.multi_head_dot_product_attention(
        graph.placeholder("question", (None, PAIRS, 1)),
        table,
        table,
        weights("query_weights", HEADS, HEAD_SIZE, PAIRS),
        weights("key_weights", HEADS, HEAD_SIZE, 2 * PAIRS),
        weights("value_weights", HEADS, HEAD_SIZE, 2 * PAIRS),
        weights("output_weights", HEADS * HEAD_SIZE, WIDTH),
        with_weights=True,
    )
    attention.rename("attention")
    hidden = nn.gelu(nn.layer_norm(attended[..., 0], 1 + weights("gain", WIDTH)))
    logits = nn.linear(hidden, weights("dense", WIDTH, PAIRS), weights("bias", PAIRS))
    answer = graph.placeholder("answer", (None, PAIRS))
    (-math.reduce_mean(answer * nn.log_softmax(logits.rename("logits")))).rename("loss")
    return graph


def test_it_learns_to_attend_to_the_key_that_is_asked_for():
    rng = np.random.default_rng(0)
    graph, batches = model(rng), [lookups(rng, 64) for _ in range(20)]
    history = graph.fit(batches, loss="loss", optimizer=ndops.optimizers.Adam(0.01), epochs=10)
    assert history[-1] < history[0] / 20

    unseen = lookups(rng, 500)
    results = graph.run(unseen, ["logits", "attention"])
    assert np.mean(results["logits"].argmax(1) == unseen["answer"].argmax(1)) > 0.99
    position = (unseen["table"][:, :PAIRS] * unseen["question"]).sum(1).argmax(1)
    looked_at = results["attention"][..., 0].argmax(-1)
    assert np.mean(looked_at == position[:, None], 0).max() > 0.99
