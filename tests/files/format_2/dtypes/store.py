"""How ndops 0.1 made the files in this folder. It is a record, and is never run again."""

import json
import pickle
import warnings
from pathlib import Path

import linked_ops
import numpy as np

import ndops
from ndops import base, bitwise, linalg, math, nn, ops

FEEDS = {"small": [1, 200, 255], "wide": [2, 3, 1700000001], "half": [1000, 2048, 1], "part": 1.5}

g = ndops.Graph()
small, wide = g.placeholder("small", (3,), np.uint8), g.placeholder("wide", (3,), np.int64)
half, part = g.placeholder("half", (3,), np.float16), g.placeholder("part", (), np.float32)
few, singles = wide % 5, np.float32([1e-8, 2049, 0.1])
outputs = {
    "slash": small / 255,
    "subtract": small - few,
    "multiply": half * singles,
    "equals": math.equals(half, singles),
    "concat": base.concat((half, singles)),
    "unsigned": few.astype(np.uint64) + few,
    "branch": g.cond(part > 0, lambda: small - few, lambda: small),
    "loop": g.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y + few), (0, small))[1],
    "rotate": bitwise.rotate_left(small, few),
    "sum": math.reduce_sum(small),
    "any": math.reduce_sum(small > 1),
    "product": math.reduce_prod(wide * wide),
    "cumsum": base.cumsum(small),
    "segments": base.segment_sum(small, [0, 1, 1]),
    "merge": math.merge_add((small, few, small)),
    "mean": math.reduce_mean(wide),
    "dot": math.dot(wide, small),
    "range": base.range(wide[2], wide[2] + 2, 0.5),
    "linspace": base.linspace(few[0], few[1], 3),
    "matmul": linalg.matmul(few, few, alpha=0.25),
    "pad": nn.pad(few, [[1, 1]], value=-1.5),
    "fed_pad": nn.pad(few, [[1, 1]], value=-part),
    "clip": math.clip_by_value(few, part, 2.5),
    "relu": nn.relu(few, cutoff=2.5),
    "onehot": base.onehot(few, 4, 1.5, dtype=np.int32),
    "linked_subtract": linked_ops.math.subtract(small, few),
    "linked_sum": linked_ops.math.reduce_sum(small),
    "linked_mean": linked_ops.math.reduce_mean(wide),
}
for name, output in outputs.items():
    output.rename(f"the_{name}")

with warnings.catch_warnings(action="ignore"):
    g.save("graph.fb")
Path("graph.pickle").write_bytes(pickle.dumps(g))
calls = [ops.Subtract(np.uint8([1]), np.int64([2])), ops.ReduceSum(np.uint8([200, 100]))]
Path("ops.pickle").write_bytes(pickle.dumps(calls))
found = g.run(FEEDS, list(outputs.values()))
results = {name: [value.dtype.name, value.tolist()] for name, value in found.items()}
Path("results.json").write_text(json.dumps({"feeds": FEEDS, "results": results}) + "\n")
