"""Train one small model by many settings on real ND4J: `python -m tests.oracle.training`."""

import json
import tempfile
from pathlib import Path

import numpy as np

from ndops import Graph, math
from ndops import optimizers as o
from ndops_runtime.formats.samediff.tables import read_graph
from tests.support.draws import Draws

from .calls import tensor_json
from .jvm import ask

FOLDER = Path(__file__).parent / "training"
EPOCHS = 4
_FALLING = o.ExponentialSchedule(0.1, 0.9)
# Training.java builds the twin of each.
SETTINGS = {
    "step": o.SGD(o.StepSchedule(0.4, rate=0.5, steps=3)),
    "exponential": o.Adam(_FALLING),
    "per_epoch": o.AdaMax(o.ExponentialSchedule(0.1, 0.5, per="epoch")),
    "inverse": o.RMSProp(o.InverseSchedule(0.05, 0.3, 2)),
    "poly": o.AdaGrad(o.PolySchedule(0.1, -2, 10)),
    "sigmoid": o.Nadam(o.SigmoidSchedule(0.05, -0.7, 5)),
    "map": o.AMSGrad(o.MapSchedule({0: 0.1, 4: 0.02, 9: 0.05})),
    "cycle": o.Momentum(o.CycleSchedule(0.01, 0.2, 9, 2, 0.5)),
    "ramp": o.SGD(o.RampSchedule(0.3, 8)),
    "momentum": o.Momentum(0.1, o.ExponentialSchedule(0.9, 0.9)),
    "l1": o.SGD(0.2, l1=0.05),
    "l2": o.Adam(0.05, l2=0.3),
    "weight_decay": o.Adam(_FALLING, weight_decay=0.2),
    "plain_decay": o.SGD(0.2, weight_decay=0.02, decay_by_rate=False),
    "decay_without_rate": o.AdaDelta(weight_decay=0.01),
    "all_three": o.Momentum(0.1, 0.8, l1=_FALLING, l2=0.1, weight_decay=_FALLING),
    "maximize": o.SGD(0.1, l2=0.1, maximize=True),
}
# Java can only resume these.
RESUMED = SETTINGS | {
    "cosine": o.Adam(o.CosineSchedule(0.1, steps=10, warmup=3)),
    "frozen": o.Adam(0.1),
}

_draw = Draws("training")
WEIGHTS = {"w": _draw.normal(3, 2), "b": _draw.normal(2)}
BATCHES = [{"x": _draw.normal(4, 3), "target": _draw.normal(4, 2)} for _ in range(3)]


def trained(name, epochs):
    graph = Graph()
    x, target = (
        graph.placeholder(key, (None, size), np.float64) for key, size in (("x", 3), ("target", 2))
    )
    w, b = (graph.variable(*pair) for pair in WEIGHTS.items())
    loss = math.reduce_mean(math.square(math.tanh(x @ w + b) - target)).rename("loss")
    b.trainable = name != "frozen"
    graph.fit(BATCHES, loss=loss, optimizer=RESUMED[name], epochs=epochs)
    return graph


def config_of(file):
    return json.loads(read_graph(Path(file).read_bytes())["trainingConfig"])


def record():
    FOLDER.mkdir(exist_ok=True)
    batches = [list(map(tensor_json, batch.values())) for batch in BATCHES]
    requests, configs = {}, {}
    for name in SETTINGS:
        requests[name] = {
            "train": name,
            "weights": list(map(tensor_json, WEIGHTS.values())),
            "batches": batches,
            "epochs": EPOCHS,
            "checkpoint": str(FOLDER / f"{name}.fb"),
        }
    with tempfile.TemporaryDirectory() as folder:
        for name in RESUMED:
            trained(name, EPOCHS // 2).save(file := f"{folder}/{name}.fb")
            configs[name] = config_of(file)
            requests[f"{name} resumed"] = {
                "train": name,
                "file": file,
                "batches": batches,
                "epochs": EPOCHS // 2,
            }
        answers = dict(zip(requests, ask(list(requests.values()), patience=2), strict=True))
    for name, config in configs.items():
        answers[f"{name} resumed"]["config"] = config
    lines = (f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in answers.items())
    (FOLDER / "answers.json").write_text("{" + ",\n".join(lines) + "}\n", newline="\n")


if __name__ == "__main__":
    record()
