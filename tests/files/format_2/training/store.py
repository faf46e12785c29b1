"""How the files in this folder were made. It is a record, and is never run again."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np

import ndops
from ndops import optimizers

RISING = optimizers.PolySchedule(0.01, 2, 8)
SCHEDULES = {"poly": RISING, "ramp": optimizers.RampSchedule(RISING, 4)}

results = {"schedule": [RISING(step) for step in range(10)]}
Path("schedule.pickle").write_bytes(pickle.dumps(RISING))
for name, schedule in SCHEDULES.items():
    g = ndops.Graph()
    g.loss_variables = ((g.variable("w", np.array([1.0, -2.0])) - 3) ** 2).sum().rename("loss")
    g.fit([{}], optimizer=optimizers.Adam(schedule, l2=RISING), epochs=2)
    with warnings.catch_warnings(action="ignore"):
        g.save(f"{name}.fb")
    Path(f"{name}.pickle").write_bytes(pickle.dumps(g))
    g.fit([{}], epochs=8)
    results[name] = g["w"].value.tolist()
Path("results.json").write_text(json.dumps(results) + "\n")
