"""The calls in `wide_table.txt` and their gradients, against torch on one thread.

Run `python -m benchmarks.wide_table [PATTERN...]` with OPENBLAS_NUM_THREADS=1. It times the calls
in which one of the regular expressions is found, or else all of them.
"""

import itertools
import math
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

import ndops

from .measure import Row, geometric_mean

MEAN_TARGET, SLOW, SLOW_SHARE_TARGET, WORST_TARGET = 0.75, 3, 0.07, 6
_BRACES = re.compile(r"\{(.*?)\}")
_NAMESPACES = "base bitwise cnn image linalg loss math nn random"
_OURS = {name: getattr(ndops, name) for name in _NAMESPACES.split()}
_THEIRS = {
    "T": torch,
    "F": torch.nn.functional,
    "first": lambda x: x.permute(0, 3, 1, 2),
    "last": lambda x: x.permute(0, 2, 3, 1),
}

Work = Callable[[], Any]
Arrays = dict[str, Any]


def _inputs() -> tuple[Arrays, Arrays]:
    """Those that get a gradient, and the others."""
    random, square = np.random.default_rng(0), (1000, 1000)
    shapes = {
        "x y": square,
        "flat": (10**6,),
        "narrow": (62500, 16),
        "logits": (32, 32000),
        "row other_row": (1000,),
        "column": (1000, 1),
        "weights": (1000, 128),
        "weights_bias": (128,),
        "images": (8, 32, 64, 64),
        "pixels": (8, 64, 64, 32),
        "photos": (4, 300, 300, 3),
        "channel other_channel": (32,),
        "filters": (32, 32, 3, 3),
        "depth_filters": (32, 1, 3, 3),
        "signals": (8, 32, 4096),
        "taps": (32, 32, 5),
        "matrices": (256, 64, 64),
        "sides": (64, 64, 64),
        "points other_points": (333333, 3),
        "complex_pairs": (512, 1024, 2),
    }
    varied = {
        name: random.standard_normal(shape, np.float32)
        for names, shape in shapes.items()
        for name in names.split()
    }

    def between(low: float, high: float, shape: tuple[int, ...] = square) -> Any:
        return random.uniform(low, high, shape).astype(np.float32)

    varied |= {"p": between(0.1, 4), "u": between(0.01, 0.99), "above_1": between(1.5, 4)}
    varied["near_1"] = between(0.99, 1.01)
    varied["definite"] = varied["sides"] @ varied["sides"].mT / 256 + np.eye(64, dtype=np.float32)
    fixed = {f"fixed_{name}": varied[name][::-1].copy() for name in ("p", "above_1", "definite")}
    fixed |= {
        "target": between(0, 1),
        "mean": between(-1, 1, (32,)),
        "variance": between(1, 2, (32,)),
        "mask": between(0, 1) < 0.5,
        "other_mask": between(0, 1) < 0.5,
        "i": random.integers(-1000, 1000, square),
        "j": random.integers(1, 100, square),
        "small_i": random.integers(-100, 100, (300, 300)),
        "ids": random.integers(0, 1000, 1000),
        "flat_ids": random.integers(0, 1000, 10**6),
        "places": random.integers(0, 1000, square),
        "pairs": random.integers(0, 1000, (500000, 2)),
        "order": random.permutation(1000),
    }
    return varied, fixed


def _filled(text: str, words: Sequence[str]) -> str:
    rest = iter(words)
    return _BRACES.sub(lambda _: next(rest, ""), text)


def calls() -> Iterator[tuple[str, str]]:
    """The source of each call, in ndops and in torch."""
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        ours, theirs = line.split(" | ")
        words = [group.split() for group in _BRACES.findall(ours)]
        given = [group.split() for group in _BRACES.findall(theirs)]
        others = [own or same for own, same in zip(given, words, strict=False)] + words[
            len(given) :
        ]
        for pair in zip(itertools.product(*words), itertools.product(*others), strict=True):
            call = f"{_filled(ours, pair[0])} | {_filled(theirs, pair[1])}"
            for along in dict.fromkeys(re.sub(r"\ba\b", axis, call) for axis in ("0", "-1")):
                our_call, their_call = along.split(" | ")
                yield our_call, their_call


def _function(source: str, names: Sequence[str], scope: dict[str, Any]) -> Any:
    return eval(f"lambda {', '.join(names)}: {source}", scope)


def _gradients(ours: Any, theirs: Any, arrays: Sequence[Any], grad: Any) -> tuple[Work, Work]:
    """Of the sum of the result times `grad`. Each side works that sum out too, as training does."""
    backward = ndops.value_and_grad(
        lambda grad, *tensors: ndops.math.reduce_sum(ours(*tensors) * grad),
        tuple(range(1, len(arrays) + 1)),
    )
    leaves = [torch.from_numpy(array).requires_grad_() for array in arrays]
    return (
        lambda: backward(grad, *arrays)[1],
        lambda: torch.autograd.grad((theirs(*leaves) * torch.from_numpy(grad)).sum(), leaves),
    )


def _check(work: str, ours: Any, theirs: Any) -> None:
    pairs = zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]
    for found, wanted in ((np.asarray(one), np.asarray(other)) for one, other in pairs):
        if found.shape != wanted.shape:
            raise AssertionError(f"{work} has shape {found.shape}, and torch's {wanted.shape}")
        is_wrong = found != wanted
        if wanted.dtype.kind == "f" and is_wrong.any():
            sizes = np.abs(wanted)
            is_wrong = ~(np.abs(found - wanted) <= 2e-3 * (sizes + sizes.mean()))
        # A few elements lie on a step or a tie, where either side may be taken.
        if is_wrong.mean() > 1e-4:
            raise AssertionError(f"{work} differs from torch's in {is_wrong.sum()} elements")


def _ratio(work: str, ours: Work, theirs: Work) -> float:
    """Of the best CPU times. The two take turns, three to seven of them."""
    _check(work, ours(), theirs())
    best = [math.inf, math.inf]
    for turn in range(7):
        for side, run in enumerate((ours, theirs)):
            start = time.process_time()
            run()
            best[side] = min(best[side], time.process_time() - start)
        if turn >= 2 and turn * sum(best) > 0.02:
            break
    return best[0] / best[1]


def _races(source: str, their_source: str, varied: Arrays, fixed: Arrays) -> Iterator[Any]:
    """The name and the two sides of a call, and then those of its gradient, if it has one."""
    names = [name for name in varied if re.search(rf"\b{name}\b", their_source)]
    arrays = [varied[name] for name in names]
    tensors = [torch.from_numpy(array) for array in arrays]
    their_fixed = {name: torch.from_numpy(array) for name, array in fixed.items()}
    ours = _function(source, names, _OURS | fixed)
    theirs = _function(their_source, names, _THEIRS | their_fixed)
    yield source, lambda: ours(*arrays), lambda: theirs(*tensors)
    result = theirs(*[tensor.detach().requires_grad_() for tensor in tensors])
    if getattr(result, "requires_grad", False):
        grad = np.random.default_rng(1).standard_normal(result.shape, np.float32)
        grad = np.asarray(grad, result.detach().numpy().dtype)
        yield f"gradient of {source}", *_gradients(ours, theirs, arrays, grad)


def ratios(patterns: Sequence[str] = ()) -> Iterator[tuple[str, float]]:
    torch.set_num_threads(1)
    varied, fixed = _inputs()
    for source, their_source in calls():
        if re.search("|".join(patterns), source):
            for work, ours, theirs in _races(source, their_source, varied, fixed):
                yield work, _ratio(work, ours, theirs)


def _summary(found: dict[str, float]) -> list[Row]:
    worst = sorted(found, key=found.__getitem__, reverse=True)[:10]
    slow_share = sum(ratio > SLOW for ratio in found.values()) / len(found)
    title = f"{len(found)} calls and gradients"
    return [
        Row(f"{title}: geometric mean", "torch", geometric_mean(found.values()), MEAN_TARGET),
        Row(f"{title}: share above {SLOW}", "torch", slow_share, SLOW_SHARE_TARGET),
        Row(f"{title}: worst", "torch", found[worst[0]], WORST_TARGET),
        *(Row(f"`{work}`", "torch", found[work]) for work in worst),
    ]


def rows() -> list[Row]:
    return _summary(dict(ratios()))


def main() -> None:
    found = {}
    for work, ratio in ratios(sys.argv[1:]):
        found[work] = ratio
        print(f"{ratio:7.2f}  {work}", flush=True)
    if not found:
        sys.exit("no call matches")
    print()
    for row in _summary(found):
        print(f"{row.ratio:7.2f}  {row.work}{', missed' if row.is_missed else ''}")


if __name__ == "__main__":
    main()
