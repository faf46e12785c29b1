"""Large float32 kernels against torch and real ND4J.

Run `python -m benchmarks.large_kernels [threads]`, with OPENBLAS_NUM_THREADS and OMP_NUM_THREADS
set to the same number.
"""

import statistics
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

import ndops
from ndops import base, cnn, grad, nn, ops, rnn

from .measure import Row, geometric_mean, race, seconds
from .real_nd4j import nd4j_seconds

Floats = NDArray[np.float32]

TIME_TARGET = 2
TARGETS = {"layer_norm": 1.5}
MEAN_TARGET = 1
MEMORY_TARGET = 2
LARGE_IMAGES = (32, 64, 56, 56)
SAME_PADDING: dict[str, Any] = {"padding_mode": "same", "weights_format": "OIHW"}

_random = np.random.default_rng(0)


class Case(NamedTuple):
    """One piece of work. `ours` and `torch` give a tensor, or tuples of tensors that match."""

    work: str
    ours: Callable[[], Any]
    torch: Callable[[], Any]
    op: ndops.Op | None
    """The same call for ND4J, unless that takes too long."""


def normal(*shape: int, scale: float = 1) -> Floats:
    return _random.standard_normal(shape, np.float32) * np.float32(scale)


def convolutions(
    size: str, shape: tuple[int, ...], filters: int, nd4j_backward: bool = True
) -> Iterator[Case]:
    x, weights = normal(*shape), normal(filters, shape[1], 3, 3, scale=0.1)
    grad_output = normal(shape[0], filters, *shape[2:])
    their_x, their_weights, their_grad = map(torch.from_numpy, (x, weights, grad_output))
    yield Case(
        f"conv2d, {size}",
        lambda: cnn.conv2d(x, weights, **SAME_PADDING),
        lambda: functional.conv2d(their_x, their_weights, padding=1),
        ops.Conv2d(x, weights, **SAME_PADDING),
    )
    # This is the one call that autograd makes, for the gradients of the input and the weights.
    options = (None, [1, 1], [1, 1], [1, 1], False, [0, 0], 1, [True, True, False])
    yield Case(
        f"conv2d backward, {size}",
        lambda: grad.conv2d_bp(x, weights, grad_output, **SAME_PADDING)[:2],
        lambda: torch.ops.aten.convolution_backward(their_grad, their_x, their_weights, *options)[
            :2
        ],
        ops.Conv2dBp(x, weights, grad_output, **SAME_PADDING) if nd4j_backward else None,
    )


def max_pooling() -> Case:
    x = normal(*LARGE_IMAGES)
    return Case(
        "maxpool2d",
        lambda: cnn.maxpool2d(x, 2, stride=2),
        partial(functional.max_pool2d, torch.from_numpy(x), 2),
        ops.Maxpool2d(x, 2, stride=2),
    )


def lstm(steps: int = 64, batch: int = 32, units: int = 256) -> Case:
    x, bias = normal(steps, batch, units), normal(4 * units, scale=0.05)
    weights, recurrent = (normal(units, 4 * units, scale=0.05) for _ in range(2))
    layer, their_x = torch.nn.LSTM(units, units), torch.from_numpy(x)
    state = {
        "weight_ih_l0": weights.T,
        "weight_hh_l0": recurrent.T,
        "bias_ih_l0": bias,
        "bias_hh_l0": np.zeros_like(bias),
    }
    layer.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})
    return Case(
        "lstm_layer",
        lambda: rnn.lstm_layer(x, weights, recurrent, bias)[0],
        lambda: layer(their_x)[0],
        ops.LstmLayer(x, weights, recurrent, bias),
    )


def normalizations(rows: int = 4096, width: int = 1024) -> Iterator[Case]:
    x, gain, bias = normal(rows, width), normal(width), normal(width)
    their_x, their_gain, their_bias = map(torch.from_numpy, (x, gain, bias))
    yield Case("softmax", lambda: nn.softmax(x), lambda: torch.softmax(their_x, -1), ops.Softmax(x))
    yield Case(
        "layer_norm",
        lambda: nn.layer_norm(x, gain, bias),
        lambda: functional.layer_norm(their_x, (width,), their_gain, their_bias),
        ops.LayerNorm(x, gain, bias),
    )


def attention(batch: int = 8, heads: int = 8, steps: int = 256, features: int = 64) -> Case:
    """Each library gets its own layout: ND4J's has the steps last, and torch's the features."""
    queries, keys, values = (normal(batch, heads, features, steps) for _ in range(3))
    asking, known, told = (torch.from_numpy(each.mT.copy()) for each in (queries, keys, values))
    return Case(
        "attention",
        lambda: nn.dot_product_attention(queries, keys, values)[0],
        lambda: functional.scaled_dot_product_attention(asking, known, told).mT,
        ops.DotProductAttention(queries, keys, values),
    )


def scatters(rows: int = 10**6, width: int = 16, targets: int = 10**4) -> Iterator[Case]:
    x, updates, ids = (
        normal(targets, width),
        normal(rows, width),
        _random.integers(targets, size=rows),
    )
    their_x, their_updates, their_ids = map(torch.from_numpy, (x, updates, ids))
    yield Case(
        "scatter_add",
        lambda: base.scatter_add(x, ids, updates),
        lambda: their_x.index_add(0, their_ids, their_updates),
        ops.ScatterAdd(x, ids, updates),
    )
    yield Case(
        "unsorted_segment_sum",
        lambda: base.unsorted_segment_sum(updates, ids, targets),
        lambda: torch.zeros(targets, width).index_add_(0, their_ids, their_updates),
        ops.UnsortedSegmentSum(updates, ids, targets),
    )
    rising = np.sort(ids)
    their_rising = torch.from_numpy(rising)
    yield Case(
        "segment_sum",
        lambda: base.segment_sum(updates, rising),
        lambda: torch.zeros(targets, width).index_add_(0, their_rising, their_updates),
        ops.SegmentSum(updates, rising),
    )


def cases() -> Iterator[Case]:
    yield from convolutions("large", LARGE_IMAGES, 64, nd4j_backward=False)
    yield from convolutions("MNIST", (64, 1, 28, 28), 32)
    yield max_pooling()
    yield lstm()
    yield from normalizations()
    yield attention()
    yield from scatters()


def check(case: Case) -> None:
    """Assert that both give the same, within float32's rounding of long sums."""
    ours, theirs = case.ours(), case.torch()
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    for actual, tensor in pairs:
        expected = tensor.numpy()
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), case.work
        assert np.abs(actual - expected).max() <= 1e-4 * np.abs(expected).max(), case.work


def convolution_memory() -> float:
    """The peak memory of the large convolution, over that of its inputs and output alone."""
    tracemalloc.start()
    try:
        x, weights = np.ones(LARGE_IMAGES, np.float32), np.ones((64, 64, 3, 3), np.float32)
        output = cnn.conv2d(x, weights, **SAME_PADDING)
        operands: int = x.nbytes + weights.nbytes + output.nbytes
        return tracemalloc.get_traced_memory()[1] / operands
    finally:
        tracemalloc.stop()


def rows(threads: int) -> list[Row]:
    torch.set_num_threads(threads)
    ratios: dict[str, float] = {}
    for_nd4j: list[tuple[str, float, ndops.Op]] = []
    with torch.no_grad():
        for case in cases():
            # The check is all the warming up that slow work needs.
            is_quick = seconds(partial(check, case)) < 0.2
            best = race({"ndops": case.ours, "torch": case.torch}, rounds=5, warm_up=is_quick)
            ratios[case.work] = best["ndops"] / best["torch"]
            if case.op is not None:
                for_nd4j.append((case.work, best["ndops"], case.op))
    if threads > 1:
        return [Row(work, "torch", ratio) for work, ratio in ratios.items()]
    times = zip(for_nd4j, nd4j_seconds([op for *_, op in for_nd4j]), strict=True)
    return [
        *(
            Row(work, "torch", ratio, TARGETS.get(work, TIME_TARGET))
            for work, ratio in ratios.items()
        ),
        Row("large kernels, median", "torch", statistics.median(ratios.values())),
        Row("large kernels, geometric mean", "torch", geometric_mean(ratios.values()), MEAN_TARGET),
        *(Row(work, "ND4J", ours / theirs) for (work, ours, _), theirs in times if theirs),
        Row("conv2d, large: peak memory", "inputs and output", convolution_memory(), MEMORY_TARGET),
    ]


def main() -> None:
    for row in rows(int(sys.argv[1]) if len(sys.argv) > 1 else 1):
        target = "" if row.target is None else f"  target {row.target}"
        missed = ", missed" if row.is_missed else ""
        print(f"{row.work:32}{row.rival:20}{row.ratio:6.2f}{target}{missed}")


if __name__ == "__main__":
    main()
