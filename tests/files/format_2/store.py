"""How the files in this folder were made. It is a record, and is never run again."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import second_ops

import ndops
from ndops import math, nn, optimizers

FEEDS = [{"x": [[1.0, 2.0], [0.5, -1.0]], "n": 2}, {"x": [[-1.0, -2.0]], "n": 0}]

g = ndops.Graph(seed=5)
x, n = g.placeholder("x", (None, 2), np.float64), g.placeholder("n", (), np.int64)
w, gain = g.variable("w", np.array([0.5, -0.25])), g.variable("gain", np.array(1.5))
gain.trainable = False
mean = g.constant("mean", np.array(0.0))
custom = second_ops.base.rms_norm(x + w, epsilon=0.01).rename("custom")
lowered = nn.mish(custom[..., ::-1] * gain).rename("lowered")
dropped = g.cond(g.training, lambda: nn.dropout(lowered, 0.75), lambda: lowered)
branch = g.cond(x.sum() > 0, lambda: dropped * w, lambda: -dropped).rename("branch")
_, loop = g.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, math.tanh(y + w)), (0, branch))
g.update(mean, mean * 0.5 + loop.rename("loop").mean() * 0.5)
g.loss_variables = math.square(loop).sum().rename("loss")
g.fit(FEEDS, optimizer=optimizers.Adam(optimizers.StepSchedule(0.1, rate=0.5, steps=3)))

with warnings.catch_warnings(action="ignore"):
    g.save("graph.fb")
Path("graph.pickle").write_bytes(pickle.dumps(g))
names = ["custom", "lowered", "branch", "loop"]
runs = [{name: value.tolist() for name, value in g.run(feeds, names).items()} for feeds in FEEDS]
g.fit(FEEDS)
after = {name: g[name].value.tolist() for name in ("w", "gain", "mean")}
results = {"feeds": FEEDS, "runs": runs, "after_one_more_epoch": after}
Path("results.json").write_text(json.dumps(results) + "\n")
