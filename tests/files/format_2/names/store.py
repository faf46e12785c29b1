"""How the files in this folder were made. It is a record, and is never run again."""

import json
import pickle
import warnings
from pathlib import Path

import named_ops
import numpy as np

import ndops
from ndops import base, legacy, math, nn

warnings.simplefilter("ignore")
X = [[1.0, -2.0, 3.0], [-4.0, 5.0, -6.0], [7.0, -8.0, 10.0]]
FEEDS = [{"x": X, "axes": axes} for axes in ([], [1])]
MASK = np.array([True, False, False])

g = ndops.Graph()
x, axes = g.placeholder("x", (None, 3), np.float64), g.placeholder("axes", (None,), np.int64)
outputs = {
    "sum": math.reduce_sum(x, ()),
    "fed_sum": math.reduce_sum(x, axes),
    "fed_cumsum": base.cumsum(x, axes),
    "branch": g.cond(x.sum() > 0, lambda: math.reduce_max(x, axes), lambda: x.min()),
    "roll": base.roll(x, 1, axis=()),
    "fed_roll": base.roll(x, 1, axis=axes),
    "fed_reverse": base.reverse(x, axes),
    "squeeze": base.squeeze(x[None], ()),
    "transpose": base.transpose(x, ()),
    "statistics": math.sufficient_statistics(x, ()).sums,
    "shape": base.reduction_shape(base.shape_of(x), axes),
    "laid": legacy.broadcast_add(x, x, axis=()),
    "rows": base.select(MASK, x, -x),
    "columns": base.select(MASK[None], x, -x),
    "where_rows": legacy.where_np(MASK, x, -x)[0],
    "mask": base.sequence_mask(base.cast(x[:, 0] * x[:, 0], np.int64) % 5, max_length=2),
    "prelu": nn.prelu(x[None], [0.5, 0.25, 2.0], shared_axes=-1),
    "linked_pool": named_ops.cnn.maxpool2d(x[None, ..., None], kernel_size=2, is_nchw=True),
    "linked_layer": named_ops.nn.xw_plus_b(x, x, x[0], flip=1),
    "linked_sum": named_ops.math.reduce_sum(x, dimensions=()),
    "linked_rows": named_ops.base.select(MASK, x, -x),
}
for name, output in outputs.items():
    output.rename(name)
g.save("graph.fb")
Path("graph.pickle").write_bytes(pickle.dumps(g))
runs = [{name: y.tolist() for name, y in g.run(feeds, list(outputs)).items()} for feeds in FEEDS]
Path("results.json").write_text(json.dumps({"feeds": FEEDS, "runs": runs}) + "\n")
