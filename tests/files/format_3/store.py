"""How the files in this folder were made. It is a record, and is never run again."""

import json
import pickle
from pathlib import Path

import numpy as np
import third_ops

import ndops
from ndops import callbacks, math, optimizers

FEEDS = [
    {"x": [[1.0, 2.0], [0.5, -1.0]], "target": [[0.0, 1.0], [1.0, 0.0]], "n": 2},
    {"x": [[-1.0, -2.0]], "target": [[0.5, 0.5]], "n": 0},
]
NAMES = ["defined", "by_kernel", "branch", "loop", "total", "quotient", "no_axes"]

g = ndops.Graph(seed=5)
x, target = (g.placeholder(name, ("rows", 2), np.float64) for name in ("x", "target"))
n, w = g.placeholder("n", (), np.int32), g.variable("w", np.array([0.5, -0.25]))
defined = third_ops.base.turn(x, w).rename("defined")
by_kernel = third_ops.base.squash(defined, scale=1.5).rename("by_kernel")
branch = g.cond(x.sum() > 0, lambda: by_kernel * w, lambda: -by_kernel).rename("branch")
_, loop = g.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, math.tanh(y + w)), (0, branch))
g.loss_variables = math.square(loop.rename("loop") - target).mean().rename("loss")
# Each of these means something else in format 2.
math.reduce_sum(n.astype(np.int8) + np.array([100, 100], np.int8)).rename("total")
(n / 4).rename("quotient")
math.reduce_sum(x, axis=()).rename("no_axes")

results = {"feeds": FEEDS}


def store_halfway(graph, history):
    if len(history) == 2:
        graph.save("graph.fb", java="ignore")
        Path("graph.pickle").write_bytes(pickle.dumps(graph))
        results["runs"] = [
            {name: [value.dtype.name, value.tolist()] for name, value in graph.run(feeds, NAMES).items()}
            for feeds in FEEDS
        ]


adam = optimizers.Adam(optimizers.PolySchedule(0.1, power=2, steps=10))
watching = [callbacks.EarlyStopping(patience=3), store_halfway]
history = g.fit(FEEDS, optimizer=adam, epochs=4, clip_norm=0.5, callbacks=watching)
results |= {"last_two_epochs": history[2:], "final_w": w.value.tolist()}
Path("results.json").write_text(json.dumps(results) + "\n")
