"""Where overhead decides: importing, calls on tiny arrays, and small graphs."""

import functools
import subprocess
import sys

import numpy as np
import torch

import ndops
from ndops import base, linalg, math, nn, ops

from .measure import Row, geometric_mean, race
from .real_nd4j import nd4j_seconds


def _import_rows() -> list[Row]:
    programs = {"ndops": "from ndops import math; math.add(1, 2)", "NumPy": "import numpy"}
    runs = {
        name: functools.partial(subprocess.run, [sys.executable, "-c", program], check=True)
        for name, program in programs.items()
    }
    best = race(runs, 10, warm_up=False)
    return [
        Row(
            "`from ndops import math` and a first call",
            "`import numpy`",
            best["ndops"] / best["NumPy"],
            1.5,
        )
    ]


def _call_rows() -> list[Row]:
    x = np.random.default_rng(0).normal(size=(4, 4)).astype(np.float32)
    t = torch.from_numpy(x)
    calls = {
        "add": (lambda: math.add(x, x), lambda: np.add(x, x), lambda: torch.add(t, t)),
        "reduce_sum": (lambda: math.reduce_sum(x), lambda: np.sum(x), lambda: torch.sum(t)),
        "roll": (lambda: base.roll(x, 2), lambda: np.roll(x, 2), lambda: torch.roll(t, 2)),
        "matmul": (
            lambda: linalg.matmul(x, x),
            lambda: np.matmul(x, x),
            lambda: torch.matmul(t, t),
        ),
    }
    times = {
        name: race(dict(zip(("ndops", "NumPy", "torch"), rivals, strict=True)), 15)
        for name, rivals in calls.items()
    }
    in_java = nd4j_seconds(
        [ops.Add(x, x), ops.ReduceSum(x), ops.Roll(x, 2), ops.Matmul(x, x)], 1500
    )
    over_numpy = geometric_mean(seconds["ndops"] / seconds["NumPy"] for seconds in times.values())
    found = [Row("Four calls on 4x4, geometric mean", "NumPy", over_numpy, 1)]
    for (name, seconds), java in zip(times.items(), in_java, strict=True):
        found.append(Row(f"{name} on 4x4", "torch", seconds["ndops"] / seconds["torch"], 1))
        found += [Row(f"{name} on 4x4", "ND4J", seconds["ndops"] / java)] if java else []
    return found


def _chain_row() -> Row:
    x = np.ones((4, 4), np.float32)
    graph = ndops.Graph()
    step = total = graph.placeholder("x", x.shape)
    for _ in range(1000):
        total = total + step

    def loop() -> object:
        y = x
        for _ in range(1000):
            y = np.add(y, x)
        return y

    best = race({"ndops": lambda: graph.run({"x": x}, [total]), "NumPy": loop}, 15)
    return Row("A graph of 1,000 small adds", "a NumPy loop", best["ndops"] / best["NumPy"], 1.3)


def _mlp_row() -> Row:
    """Mean squared error of a 16-32-4 network with a rectifier, on a batch of 32."""
    random = np.random.default_rng(0)
    shapes = {"x": (32, 16), "y": (32, 4), "w1": (16, 32), "b1": (32,), "w2": (32, 4), "b2": (4,)}
    arrays = {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    names = ["w1", "b1", "w2", "b2"]

    graph = ndops.Graph()
    x, y = (graph.placeholder(name, shapes[name]) for name in "xy")
    w1, b1, w2, b2 = (graph.variable(name, arrays[name]) for name in names)
    loss = math.reduce_mean(math.square(nn.relu(x @ w1 + b1) @ w2 + b2 - y))
    wanted, feeds = (
        [loss, *graph.gradient_variables(loss, names).values()],
        {name: arrays[name] for name in "xy"},
    )

    t = {name: torch.tensor(array, requires_grad=name in names) for name, array in arrays.items()}
    weights = [t[name] for name in names]

    def in_torch() -> list[torch.Tensor]:
        error = torch.mean(
            torch.square(torch.relu(t["x"] @ t["w1"] + t["b1"]) @ t["w2"] + t["b2"] - t["y"])
        )
        return [error, *torch.autograd.grad(error, weights)]

    for ours, theirs in zip(graph.run(feeds, wanted).values(), in_torch(), strict=True):
        np.testing.assert_allclose(ours, theirs.detach().numpy(), rtol=1e-3, atol=1e-3)
    best = race({"ndops": lambda: graph.run(feeds, wanted), "torch": in_torch}, 15)
    return Row("Loss and gradients of a 16-32-4 MLP", "torch", best["ndops"] / best["torch"], 0.5)


def rows() -> list[Row]:
    torch.set_num_threads(1)
    return [*_import_rows(), *_call_rows(), _chain_row(), _mlp_row()]
