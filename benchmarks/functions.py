"""Traced functions against their plans, and the bridge to torch against a custom op by hand."""

from typing import Any

import numpy as np
import torch

import ndops
from ndops import math, nn
from ndops_runtime.graph.traces import trace_call

from .measure import Row, race

_MOST_MICROSECONDS = 10
_SHAPES = (4, 8), (64, 96), (1500, 700)


def _gate(x: Any, gate: Any) -> Any:
    return math.tanh(x) * nn.sigmoid(gate)


@torch.library.custom_op("by_hand::gate", mutates_args=())
def _gate_by_hand(x: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    values, gates = x.numpy(force=True), gate.numpy(force=True)
    return torch.from_numpy(np.tanh(values) / (1 + np.exp(-gates)))


@torch.library.custom_op("by_hand::gate_backward", mutates_args=())
def _gate_backward(
    grad: torch.Tensor, x: torch.Tensor, gate: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    squashed, share = np.tanh(x.numpy(force=True)), 1 / (1 + np.exp(-gate.numpy(force=True)))
    passed = grad.numpy(force=True) * share
    for_x, for_gate = passed * (1 - squashed * squashed), passed * squashed * (1 - share)
    return torch.from_numpy(for_x), torch.from_numpy(for_gate)


_gate_by_hand.register_autograd(
    lambda ctx, grad: _gate_backward(grad, *ctx.saved_tensors),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def _torch_row(shape: tuple[int, int]) -> Row:
    generator = torch.Generator().manual_seed(0)
    x, gate, grad = (torch.randn(shape, generator=generator, requires_grad=True) for _ in range(3))
    bridged = ndops.to_torch(_gate)
    rivals = {
        "ndops": lambda: torch.autograd.grad(bridged(x, gate), (x, gate), grad),
        "by hand": lambda: torch.autograd.grad(_gate_by_hand(x, gate), (x, gate), grad),
    }
    torch.testing.assert_close(rivals["ndops"](), rivals["by hand"]())
    best = race(rivals, 11)
    work = f"`to_torch`, forward and backward, on {shape[0]}x{shape[1]}"
    return Row(work, "a custom op by hand", best["ndops"] / best["by hand"], 1.5)


def _overhead_row() -> Row:
    x = np.ones(_SHAPES[0], np.float32)
    trace = trace_call(_gate, ((x, x), {}), [ndops.TensorSpec(x.shape, x.dtype)] * 2)
    function, plan, feeds = ndops.function(_gate), trace.plan, dict.fromkeys(trace.inputs, x)
    best = race({"function": lambda: function(x, x), "plan": lambda: plan.run(feeds)}, 15)
    added = (best["function"] - best["plan"]) * 1e6
    return Row("What `function` adds to its plan", "10 µs", added / _MOST_MICROSECONDS, 1)


def rows() -> list[Row]:
    torch.set_num_threads(1)
    return [_overhead_row(), *map(_torch_row, _SHAPES)]
