"""Ops that are only a formula, against the same formula in NumPy by hand and in torch."""

import importlib
import math
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ndops

from .measure import Row, geometric_mean, race

SMALL = (3, 5)
_ROWS = "axis=-1, keepdims=True"
_GELU = math.sqrt(2 / math.pi)


class Formula(NamedTuple):
    inputs: str
    """`x`, `y` and `keep` have the whole shape, `gain` and `bias` a row's, `angles` two axes."""
    definition: str
    by_hand: Callable[..., Any]
    """It takes NumPy or torch, and then the inputs."""
    shape: tuple[int, ...]
    small: tuple[int, ...] = SMALL


def _layer_norm(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / xp.sqrt((centred**2).mean(axis=-1, keepdims=True) + 1e-5) * gain + bias


def _rope(xp: Any, x: Any, angles: Any) -> Any:
    half = x.shape[-1] // 2
    turned = xp.concatenate([-x[..., half:], x[..., :half]], axis=-1)
    return x * xp.cos(angles) + turned * xp.sin(angles)


def _swiglu(xp: Any, x: Any) -> Any:
    half = x.shape[-1] // 2
    return x[..., :half] / (1 + xp.exp(-x[..., :half])) * x[..., half:]


def _masked_softmax(xp: Any, x: Any, keep: Any) -> Any:
    scores = xp.where(keep, x * 0.125, -1e9)
    powers = xp.exp(scores - xp.amax(scores, axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _huber(xp: Any, x: Any, y: Any) -> Any:
    gap = xp.abs(x - y)
    return xp.where(gap < 1, 0.5 * gap**2, gap - 0.5)


def _cosine(xp: Any, x: Any, y: Any) -> Any:
    return (x * y).sum(axis=-1) / xp.sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1))


FORMULAS = {
    "rms_norm": Formula(
        "x gain",
        f"x * rsqrt((x * x).mean({_ROWS}) + 1e-6) * gain",
        lambda xp, x, gain: x / xp.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6) * gain,
        (4096, 1024),
    ),
    "layer_norm": Formula(
        "x gain bias",
        f"(x - x.mean({_ROWS})) / sqrt(((x - x.mean({_ROWS})) ** 2).mean({_ROWS}) + 1e-5)"
        " * gain + bias",
        _layer_norm,
        (10, 512, 768),
    ),
    "rope": Formula(
        "x angles",
        "x * cos(angles) + sin(angles)"
        " * concat([-x[..., x.shape[-1] // 2 :], x[..., : x.shape[-1] // 2]], axis=-1)",
        _rope,
        (4, 16, 512, 128),
        (3, 6),
    ),
    "swiglu": Formula(
        "x",
        "swish(x[..., : x.shape[-1] // 2]) * x[..., x.shape[-1] // 2 :]",
        _swiglu,
        (2048, 2048),
        (3, 6),
    ),
    "softcap": Formula("x", "30 * tanh(x / 30)", lambda xp, x: 30 * xp.tanh(x / 30), (4500, 900)),
    "gelu": Formula(
        "x",
        "0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x)))",
        lambda xp, x: 0.5 * x * (1 + xp.tanh(_GELU * (x + 0.044715 * x * x * x))),
        (8, 512, 1024),
    ),
    "masked_softmax": Formula(
        "x keep", "softmax(select(keep, x * 0.125, -1e9), axis=-1)", _masked_softmax, (64, 256, 256)
    ),
    "huber": Formula(
        "x y",
        "select(math.abs(x - y) < 1, 0.5 * math.abs(x - y) ** 2, math.abs(x - y) - 0.5)",
        _huber,
        (2**20, 4),
    ),
    "logistic_loss": Formula(
        "x y",
        "maximum(x, 0) - x * y + log1p(exp(-math.abs(x)))",
        lambda xp, x, y: xp.clip(x, 0, None) - x * y + xp.log1p(xp.exp(-xp.abs(x))),
        (4000, 1000),
    ),
    "cosine": Formula(
        "x y",
        "(x * y).sum(axis=-1) / sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1))",
        _cosine,
        (2**16, 64),
    ),
    "hard_gate": Formula(
        "x y",
        "y * clip_by_value(x / 6 + 0.5, 0, 1)",
        lambda xp, x, y: y * xp.clip(x / 6 + 0.5, 0, 1),
        (16, 64, 64, 64),
    ),
    "snake": Formula(
        "x gain",
        "x + sin(gain * x) ** 2 / gain",
        lambda xp, x, gain: x + xp.sin(gain * x) ** 2 / gain,
        (16, 1024, 256),
    ),
}


def generated() -> Any:
    """The namespace of a package with an op for each formula."""
    schema = 'namespace: "formulas"\n'
    for name, formula in FORMULAS.items():
        schema += f'opList {{ name: "my_{name}" doc: "A formula."\n'
        for tensor in formula.inputs.split():
            dtypes = "BOOLEANS" if tensor == "keep" else "FLOATS"
            schema += (
                f'argDescriptor {{ name: "{tensor}" argType: INPUT_TENSOR dtypes: {dtypes} }}\n'
            )
        schema += 'argDescriptor { name: "output" argType: OUTPUT_TENSOR '
        schema += f'definition: "{formula.definition}" }} }}\n'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ops.pbtxt").write_text(schema, encoding="utf-8")
        command = [Path(sys.executable).with_name("ndops"), "generate", "ops.pbtxt", "-o", "timed"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        sys.path.insert(0, folder)
        namespace = importlib.import_module("timed.formulas")
        for name, formula in FORMULAS.items():  # so that all is loaded while the folder is there
            getattr(namespace, f"my_{name}")(*drawn(formula, formula.small))
        sys.path.remove(folder)
    return namespace


def drawn(formula: Formula, shape: tuple[int, ...]) -> list[Any]:
    random = np.random.default_rng(0)

    def draw(name: str) -> Any:
        if name == "keep":
            return random.random(shape) < 0.9
        if name == "gain":
            return 1 + random.random(shape[-1], np.float32)
        axes = {"bias": shape[-1:], "angles": shape[-2:]}.get(name, shape)
        return random.standard_normal(axes, np.float32)

    return [draw(name) for name in formula.inputs.split()]


def _small_ratio(function: Any, formula: Formula) -> float:
    arrays = drawn(formula, formula.small)
    best = race({"ndops": lambda: function(*arrays), "numpy": lambda: formula.by_hand(np, *arrays)})
    return best["ndops"] / best["numpy"]


def _large_ratios(function: Any, formula: Formula) -> dict[str, float]:
    import torch

    arrays = drawn(formula, formula.shape)
    tensors, compiled = list(map(torch.from_numpy, arrays)), torch.compile(formula.by_hand)
    np.testing.assert_allclose(function(*arrays), formula.by_hand(np, *arrays), 1e-4, 1e-5)
    best = race(
        {
            "ndops": lambda: function(*arrays),
            "NumPy by hand": lambda: formula.by_hand(np, *arrays),
            "torch eager": lambda: formula.by_hand(torch, *tensors),
            "torch.compile": lambda: compiled(torch, *tensors),
        },
        rounds=5,
    )
    own = best.pop("ndops")
    return {rival: own / time for rival, time in best.items()}


def _extra_memory(function: Any, formula: Formula) -> float:
    """Over the output's bytes, or over the first input's if the output is only a row's total."""
    arrays = drawn(formula, formula.shape)
    tracemalloc.start()
    output = function(*arrays)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = output.nbytes if output.ndim == arrays[0].ndim else arrays[0].nbytes
    return float((peak - output.nbytes) / size)


def _gradient_ratio(function: Any, formula: Formula) -> float:
    """Both sides get the gradient of the output, and give that of each float input."""
    import torch

    arrays, graph = drawn(formula, formula.shape), ndops.Graph()
    names = formula.inputs.split()
    feeds = dict(zip(names, arrays, strict=True))
    inputs = [graph.placeholder(name, array.shape, array.dtype) for name, array in feeds.items()]
    output = function(*inputs)
    feeds["grad"] = grad = np.random.default_rng(1).standard_normal(output.shape, np.float32)
    loss = (output * graph.placeholder("grad", grad.shape, grad.dtype)).sum()
    floats = [name for name in names if name != "keep"]
    tensors = {name: torch.from_numpy(feeds[name]).requires_grad_(name in floats) for name in names}

    def in_torch() -> Any:
        result = formula.by_hand(torch, *tensors.values())
        wanted = [tensors[name] for name in floats]
        return torch.autograd.grad(result, wanted, torch.from_numpy(grad))

    for ours, theirs in zip(graph.gradients(feeds, loss, floats).values(), in_torch(), strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-3, 1e-4 * float(theirs.abs().max()))
    best = race({"ndops": lambda: graph.gradients(feeds, loss, floats), "torch": in_torch}, 5)
    return best["ndops"] / best["torch"]


def rows(threads: int) -> list[Row]:
    namespace = generated()

    def each(measure: Callable[[Any, Formula], Any]) -> list[Any]:
        return [measure(getattr(namespace, f"my_{name}"), one) for name, one in FORMULAS.items()]

    large, work = each(_large_ratios), "A dozen formulas on 4 million elements"
    targets = {"NumPy by hand": 0.6 if threads == 1 else 0.4}
    found = [
        Row(work, rival, geometric_mean(one[rival] for one in large), targets.get(rival))
        for rival in large[0]
    ]
    if threads == 1:
        found += [
            Row("The same on 3x5", "NumPy by hand", geometric_mean(each(_small_ratio)), 2),
            Row("Their further memory, at worst", "the output", max(each(_extra_memory)), 0.25),
            Row("Their gradients", "torch eager", geometric_mean(each(_gradient_ratio)), 0.8),
        ]
    return found
