"""How the files in this folder were made. It is a record, and is never run again."""

import json
import pickle
from pathlib import Path

import numpy as np

import ndops
from ndops import optimizers

results = {}
for name, settings in {"default": {}, "given": {"epsilon": 0.5}}.items():
    g = ndops.Graph()
    # The second gradient is so small that even the default epsilon would show.
    errors = (g.variable("w", np.array([1.0, -2.0])) - 3) * np.array([1, 1e-5])
    g.loss_variables = (errors**2).sum().rename("loss")
    g.fit([{}], optimizer=optimizers.AdaMax(0.1, **settings), epochs=2)
    g.save(f"{name}.fb")
    Path(f"{name}.pickle").write_bytes(pickle.dumps(g))
    g.fit([{}], epochs=8)
    results[name] = g["w"].value.tolist()
Path("results.json").write_text(json.dumps(results) + "\n")
