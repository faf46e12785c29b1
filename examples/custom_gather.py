"""A Gather with a gradient of its own, which stays itself when its graph is copied.

An embedding row that a batch uses often gets the mean of its gradients, not their sum,
so that common words do not take much larger steps than rare ones.
"""

import pickle
from collections.abc import Mapping, Sequence

import numpy as np

import ndops
from ndops import Variable, base, math, ops


class MeanGather(ops.Gather):
    def do_diff(self, grads: Sequence[Variable]) -> Mapping[str, Variable]:
        table, indices = self.arguments["x"], self.arguments["indices"]
        nothing = base.zeros_like(table)
        sums = base.scatter_add(nothing, indices, grads[0])
        uses = base.scatter_add(nothing, indices, base.ones_like(grads[0]))
        return {"x": sums / (uses + math.equals(uses, 0))}


def build() -> ndops.Graph:
    graph = ndops.Graph()
    words = graph.placeholder("words", shape=(None,), dtype=np.int64)
    targets = graph.placeholder("targets", shape=(None, 2), dtype=np.float32)
    table = graph.variable("table", np.zeros((3, 2), np.float32))
    embedded = MeanGather(table, words).output_variable().rename("embedded")
    math.reduce_sum((embedded - targets) ** 2).rename("loss")
    return graph


def main() -> None:
    graph = pickle.loads(pickle.dumps(build().copy()))
    batch = {"words": [0] * 9 + [1], "targets": [[1, 2]] * 9 + [[3, 4]]}
    # The usual rule would make word 0's steps nine times too long, and diverge.
    graph.fit([batch], loss="loss", optimizer=ndops.optimizers.SGD(0.25), epochs=30)
    print(type(graph["embedded"].op).__name__, graph["table"].value.round(3).tolist())


if __name__ == "__main__":
    main()
