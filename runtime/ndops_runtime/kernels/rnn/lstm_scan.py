"""Run an LSTM over time in one direction, and back again for its gradients.

Sequences are [time, batch, features], in the order in which they are read.
"""

from typing import NamedTuple

import numpy as np

from ...values.types import Array
from ..nn.layers import as_matrix, outer_sum
from ..numerics.accurate_sums import accurate_sum
from .lstm_step import Cell, by_gate, peephole_gradient

_PANEL = 64  # columns
_SMALL_PRODUCT = 10**6  # multiplications, up to which OpenBLAS does not repack its operands


class Scan(NamedTuple):
    """The tensors of one direction, or their gradients."""

    x: Array
    weights: Array
    recurrent_weights: Array
    bias: Array | None = None
    initial_h: Array | None = None
    initial_c: Array | None = None
    peepholes: Array | None = None
    padding: Array | None = None
    """Booleans [time, batch, 1]: the steps that leave the state as it is, and give zeros."""


def zero_where(values: Array, where: Array | None) -> Array:
    return values if where is None else np.where(where, 0, values)


def _padding_at(scan: Scan, step: int) -> Array | None:
    return scan.padding[step] if scan.padding is not None and scan.padding[step].any() else None


def _never_run(scan: Scan) -> Array | None:
    """Mark the sequences of length 0, whose last states ND4J defines as zeros."""
    return None if scan.padding is None else np.asarray(scan.padding.all(axis=0))


def _trim_padding(scan: Scan) -> tuple[Scan, slice]:
    """Drop the steps at either end that are all padding.

    Also return the slice of those that stay.
    """
    if scan.padding is None or scan.padding.all():
        return scan, slice(None)
    used = np.flatnonzero(~scan.padding.all(axis=(1, 2)))
    steps = slice(used[0], used[-1] + 1)
    return scan._replace(x=scan.x[steps], padding=scan.padding[steps]), steps


def _restore_padding(sequence: Array, steps: slice, count: int) -> Array:
    if len(sequence) == count:
        return sequence
    whole = np.zeros((count, *sequence.shape[1:]), sequence.dtype)
    whole[steps] = sequence
    return whole


def panels(by_gates: Array, batch: int) -> Array:
    """View [gates, rows, units] as [gates, panels, rows, columns].

    A panel is a narrow band of columns. OpenBLAS multiplies small matrices without copying them
    first, so several small products at each step can be faster than one large product.
    """
    gates, height, units = by_gates.shape
    is_split = units % _PANEL == 0 and 0 < batch * units * _PANEL <= _SMALL_PRODUCT
    count = units // _PANEL if is_split else 1
    return by_gates.reshape(gates, height, count, units // count).swapaxes(1, 2)


def trace(
    cell: Cell, scan: Scan, *, for_gradients: bool = False
) -> tuple[Array, Array, Array, Array]:
    """Give every step's weighted sums, gates, output and cell state.

    The states begin with the initial ones, so they have one more step. Unless it is
    `for_gradients`, the gates overwrite the sums.
    """
    steps, batch, _ = scan.x.shape
    units = len(scan.recurrent_weights)
    # One product for each gate keeps a step's gates contiguous, which NumPy needs for speed.
    z = as_matrix(zero_where(scan.x, scan.padding)) @ np.ascontiguousarray(by_gate(scan.weights))
    z = z.reshape(4, steps, batch, units)
    recurrent_weights = np.ascontiguousarray(panels(by_gate(scan.recurrent_weights), batch))
    bias = None if scan.bias is None else by_gate(np.tile(scan.bias, (batch, 1))).copy()
    gates = np.empty_like(z) if for_gradients else z
    h, c = (np.empty((steps + 1, batch, units), z.dtype) for _ in range(2))
    h[0] = 0 if scan.initial_h is None else scan.initial_h
    c[0] = 0 if scan.initial_c is None else scan.initial_c
    recurrent = np.empty((4, batch, units), z.dtype)
    recurrent_panels = panels(recurrent, batch)
    for step in range(steps):
        sums = z[:, step]
        np.matmul(h[step], recurrent_weights, out=recurrent_panels)
        sums += recurrent
        if bias is not None:
            sums += bias
        cell.step(sums, c[step], scan.peepholes, gates[:, step], h[step + 1], c[step + 1])
        if (padding := _padding_at(scan, step)) is not None:
            np.copyto(h[step + 1], h[step], where=padding)
            np.copyto(c[step + 1], c[step], where=padding)
    return z, gates, h, c


@np.errstate(under="ignore")
def run(cell: Cell, scan: Scan) -> tuple[Array, Array, Array]:
    """Every step's output, the last output and the last cell state."""
    count, (scan, used) = len(scan.x), _trim_padding(scan)
    _, _, h, c = trace(cell, scan)
    output, empty = _restore_padding(zero_where(h[1:], scan.padding), used, count), _never_run(scan)
    return output, zero_where(h[-1].copy(), empty), zero_where(c[-1].copy(), empty)


@np.errstate(under="ignore")
def run_back(
    cell: Cell,
    scan: Scan,
    grad_output: Array | None,
    grad_last_h: Array | None,
    grad_last_c: Array | None,
) -> Scan:
    """The gradients of the tensors of `scan`, given those of the results of `run`."""
    count, (scan, used) = len(scan.x), _trim_padding(scan)
    z, gates, h, c = trace(cell, scan, for_gradients=True)
    _, steps, batch, units = z.shape
    grad_h, grad_c = (
        np.zeros_like(h[0]) if grad is None else zero_where(grad, _never_run(scan)).copy()
        for grad in (grad_last_h, grad_last_c)
    )
    if grad_output is not None:
        grad_output = zero_where(grad_output[used], scan.padding)
    grad_sums = np.empty((steps, batch, 4 * units), z.dtype)
    grad_z = by_gate(grad_sums)
    transposed = np.ascontiguousarray(scan.recurrent_weights.T)
    for step in reversed(range(steps)):
        if grad_output is not None:
            grad_h += grad_output[step]
        earlier_c = cell.step_back(
            z[:, step],
            c[step],
            scan.peepholes,
            gates[:, step],
            c[step + 1],
            grad_h,
            grad_c,
            grad_z[:, step],
        )
        earlier_h = grad_sums[step] @ transposed
        if (padding := _padding_at(scan, step)) is not None:
            np.copyto(grad_sums[step], 0, where=padding)
            np.copyto(earlier_h, grad_h, where=padding)
            np.copyto(earlier_c, grad_c, where=padding)
        grad_h, grad_c = earlier_h, earlier_c
    grad_rows = as_matrix(grad_sums)
    return Scan(
        _restore_padding((grad_rows @ scan.weights.T).reshape(scan.x.shape), used, count),
        outer_sum(as_matrix(zero_where(scan.x, scan.padding)), grad_rows),
        outer_sum(as_matrix(h[:-1]), grad_rows),
        None if scan.bias is None else accurate_sum(grad_rows, 0),
        None if scan.initial_h is None else grad_h,
        None if scan.initial_c is None else grad_c,
        None if scan.peepholes is None else peephole_gradient(grad_z, c[:-1], c[1:]),
    )
