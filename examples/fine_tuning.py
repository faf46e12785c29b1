"""Load a trained model, freeze its trunk, and give it a new head and a custom Gather."""

from collections.abc import Mapping, Sequence

import numpy as np

import ndops
from ndops import base, loss, math, ops, optimizers

WORDS, KNOWN, WIDTH = 12, 8, 16
random = np.random.default_rng(0)


class NewWordsGather(ops.Gather):
    """Trains only the rows of the words that the first model never saw."""

    def do_diff(self, grads: Sequence[ndops.Variable]) -> Mapping[str, ndops.Variable]:
        is_new = self.arguments["indices"] >= KNOWN
        return super().do_diff([grads[0] * is_new[:, None]])


def with_head(g: ndops.Graph, name: str, classes: int) -> ndops.Variable:
    head = g.variable(name, random.normal(0, 0.1, (WIDTH, classes)))
    logits, labels = g["features"] @ head, g.placeholder("labels", (None,), np.int64)
    g.loss_variables = loss.sparse_softmax_cross_entropy(labels, logits).mean()
    return logits


def pretrain(path: str) -> None:
    g = ndops.Graph()
    table = g.variable("table", random.normal(size=(WORDS, WIDTH)))
    rows = base.gather(table, g.placeholder("words", (None,), np.int64))
    math.tanh(rows @ g.variable("trunk", random.normal(0, 0.3, (WIDTH, WIDTH)))).rename("features")
    with_head(g, "head", 2)
    words = np.arange(KNOWN)
    g.fit([{"words": words, "labels": words % 2}], optimizer=optimizers.Adam(0.02), epochs=50)
    g.save(path)


def main() -> None:
    pretrain("first.fb")
    first = ndops.Graph.load("first.fb")
    g = first.subgraph(["features"])
    g["trunk"].trainable = False
    g.replace_op(ops.Gather, NewWordsGather)
    logits = with_head(g, "new_head", 3)

    start, words = g.copy(), np.arange(WORDS)
    batches = [{"words": words, "labels": words % 3}]
    g.fit(batches, optimizer=optimizers.Adam(0.05), epochs=50)
    g.save("halfway.fb", java="ignore")  # a checkpoint for ndops, which knows the gradient
    g.fit(batches, epochs=50)
    right = np.mean(logits.eval({"words": words}).argmax(1) == words % 3)
    changed = [
        one.name for one in g.variables if not np.array_equal(one.value, start[one.name].value)
    ]
    assert np.array_equal(g["table"].value[:KNOWN], first["table"].value[:KNOWN])
    print(f"{right:.0%} right; changed: {', '.join(changed)}")

    resumed = ndops.Graph.load("halfway.fb")
    resumed.fit(batches, epochs=50)
    if all(np.array_equal(weight.value, g[weight.name].value) for weight in resumed.variables):
        print("resumed: the same weights")


if __name__ == "__main__":
    main()
