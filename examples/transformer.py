"""Train a small transformer with one call of `fit`, and cut it down for serving.

The task: find the token that follows the marker in a padded sequence.
"""

import numpy as np

import ndops
from ndops import base, loss, nn, optimizers
from ndops.callbacks import Checkpoint, EarlyStopping

PADDING, MARKER, TOKENS, LENGTH, WIDTH, HEADS = 0, 1, 8, 6, 32, 2
random = np.random.default_rng(0)


def batch(size: int = 64) -> dict[str, np.ndarray]:
    ids = random.integers(MARKER + 1, TOKENS, (size, LENGTH))
    lengths = random.integers(3, LENGTH + 1, size)
    rows, places = np.arange(size), random.integers(0, lengths - 1)
    ids[rows, places] = MARKER
    ids[np.arange(LENGTH) >= lengths[:, None]] = PADDING
    return {"ids": ids, "labels": ids[rows, places + 1]}


def build() -> ndops.Graph:
    g = ndops.Graph(seed=0)

    def weights(name: str, *shape: int) -> ndops.Variable:
        return g.variable(name, random.normal(0, shape[0] ** -0.5, shape).astype(np.float32))

    def dropout(x: ndops.Variable) -> ndops.Variable:
        return g.cond(g.training, lambda: nn.dropout(x, 0.95), lambda: x)

    def normalised(name: str, x: ndops.Variable) -> ndops.Variable:
        return nn.layer_norm(x, g.variable(name, np.ones(WIDTH, np.float32)))

    def heads(name: str, x: ndops.Variable) -> ndops.Variable:
        projected = x @ weights(name, WIDTH, WIDTH)
        return projected.reshape(-1, LENGTH, HEADS, WIDTH // HEADS).transpose(0, 2, 1, 3)

    ids = g.placeholder("ids", (None, LENGTH), np.int64)
    x = weights("tokens", TOKENS, WIDTH)[ids] + weights("places", LENGTH, WIDTH)
    hidden = base.select(ids == PADDING, np.float32(-1e9), np.float32(0))[:, None, None, :]
    for layer in range(2):
        inner = normalised(f"{layer}/attention_gain", x)
        query, key, value = (heads(f"{layer}/{name}", inner) for name in ("query", "key", "value"))
        scores = query @ key.transpose(0, 1, 3, 2) / (WIDTH // HEADS) ** 0.5 + hidden
        mixed = (nn.softmax(scores) @ value).transpose(0, 2, 1, 3).reshape(-1, LENGTH, WIDTH)
        x = x + dropout(mixed @ weights(f"{layer}/mix", WIDTH, WIDTH))
        wide = nn.relu(normalised(f"{layer}/gain", x) @ weights(f"{layer}/up", WIDTH, 2 * WIDTH))
        x = x + dropout(wide @ weights(f"{layer}/down", 2 * WIDTH, WIDTH))
    logits = (normalised("gain", x[:, 0]) @ weights("head", WIDTH, TOKENS)).rename("logits")
    labels = g.placeholder("labels", (None,), np.int64)
    g.loss_variables = loss.sparse_softmax_cross_entropy(labels, logits).mean()
    return g


def main() -> None:
    batches, validation, unseen = [batch() for _ in range(40)], [batch(256)], batch(200)
    g = build()
    schedule = optimizers.CosineSchedule(0.01, steps=12 * len(batches), warmup=40)
    history = g.fit(
        batches,
        optimizer=optimizers.Adam(schedule, weight_decay=0.01),
        epochs=12,
        validation=validation,
        clip_norm=1.0,
        callbacks=[
            Checkpoint("epoch{epoch}.fb", java="ignore"),
            EarlyStopping(patience=2, min_delta=0.01),
        ],
    )
    print(f"{len(history)} epochs; validation loss {min(history.validation_losses):.3f}")

    g.subgraph(["logits"], training=False).save("served.fb")
    logits = ndops.Graph.load("served.fb")["logits"].eval({"ids": unseen["ids"]})
    print(f"served: {np.mean(logits.argmax(1) == unseen['labels']):.0%} right")

    resumed, later = ndops.Graph.load("epoch1.fb"), ndops.Graph.load("epoch2.fb")
    resumed.fit(batches, validation=validation)
    if all(np.array_equal(weight.value, later[weight.name].value) for weight in resumed.variables):
        print("resumed: the same weights")


if __name__ == "__main__":
    main()
