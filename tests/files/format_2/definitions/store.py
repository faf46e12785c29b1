"""How ndops 0.1 made the files in this folder. It is a record, and is never run again."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
from defined_ops import base

import ndops

FEEDS = {"small": [1, 200, 255], "wide": [2, 30, 100], "real": [0.5, 2.0, 3.0]}
CALLS = {
    "floats": lambda small, wide, real: base.scaled_ratio(real, 4, real),
    "integers": lambda small, wide, real: base.ratio(wide, 7),
    "mixed": lambda small, wide, real: base.gap(small, wide),
    "inside": lambda small, wide, real: base.scaled_ratio(wide, 7, real),
}

results = {}
for name, call in CALLS.items():
    g = ndops.Graph()
    dtypes = zip(FEEDS, (np.uint8, np.int64, np.float64), strict=True)
    y = call(*(g.placeholder(fed, (3,), dtype) for fed, dtype in dtypes)).rename("y")
    with warnings.catch_warnings(action="ignore"):
        g.save(f"{name}.fb")
    Path(f"{name}.pickle").write_bytes(pickle.dumps(g))
    results[name] = {"dtype": y.dtype.name, "values": y.eval(FEEDS).tolist()}
Path("results.json").write_text(json.dumps({"feeds": FEEDS, "results": results}) + "\n")
