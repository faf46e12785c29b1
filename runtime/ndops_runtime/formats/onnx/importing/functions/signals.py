"""Spectra. A signal's last axis holds its real part, and any imaginary part."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values.types import DType
from ....conversion import tools


def dft(x: Variable, length: Any, axis: int | Variable, inverse: bool, onesided: bool) -> Variable:
    base, rank = catalogue.base, tools.rank_of(x)
    if isinstance(axis, int):
        if tools.from_front(axis, x) == rank - 1:
            tools.refuse("the last axis holds the real and imaginary parts, and is no signal")
        moved = _transformed(tools.moved_axis(x, axis, -2), length, inverse, onesided)
        return moved if axis in (-2, rank - 2) else tools.moved_axis(moved, -2, axis)
    axes, axis = tools.tensor(np.arange(rank)), tools.from_end(axis, rank)
    swap = base.select(catalogue.math.equals(axes, axis), rank - 2, axes)
    swap = base.select(np.arange(rank) == rank - 2, axis, swap)
    return base.transpose(_transformed(base.transpose(x, swap), length, inverse, onesided), swap)


def _transformed(x: Variable, length: Any, inverse: bool, onesided: bool) -> Variable:
    """Along the last axis but one."""
    size, is_half = tools.sizes_of(x)[-2], inverse and onesided
    if length is None:
        length = 2 * (size - 1) if is_half else size
    length = tools.scalar(length)
    if not is_half:
        spectrum = catalogue.math.fft(_fitted(x, length, 2), inverse=inverse)
        return _fitted(spectrum, length // 2 + 1, 2) if onesided else spectrum
    # Each frequency also stands for its mirror image, unless it is its own.
    doubled = 2 * tools.steps(size)[:, None]
    copies = tools.tensor(doubled <= length, x.dtype)
    copies = copies + tools.tensor((doubled > 0) & (doubled < length), x.dtype)
    return catalogue.math.fft(_fitted(x * copies, length, 2), inverse=True)[..., :1]


def _fitted(x: Variable, *sizes: Any) -> Variable:
    """With its last axes cut to these sizes, or filled up to them with zeros."""
    own = tools.sizes_of(x)
    kept = len(own) - len(sizes)
    gaps = [tools.scalar(new - old) for old, new in zip(own[kept:], sizes, strict=True)]
    if not all(isinstance(gap, int) and gap <= 0 for gap in gaps):
        ends = catalogue.math.maximum(tools.vector([0] * kept + gaps), 0)
        x = catalogue.nn.pad(x, tools.folded(catalogue.base.stack([ends * 0, ends], axis=1)))
    if x.shape is not None and all(isinstance(gap, int) and gap >= 0 for gap in gaps):
        return x
    return catalogue.base.slice(x, [0] * len(own), tools.option([*[-1] * kept, *sizes]))


def stft(
    signal: Variable,
    frame_step: Variable,
    window: Variable | None,
    frame_length: Variable | None,
    onesided: bool,
) -> Variable:
    if signal.ndim == 2:  # as torch writes a real signal
        signal = signal[..., None]
    size, step = tools.sizes_of(signal)[1], tools.scalar(frame_step)
    length = size if window is None else tools.sizes_of(window)[0]
    length = length if frame_length is None else tools.scalar(frame_length)
    if isinstance(step, int) and step < 1:
        tools.refuse(f"frame_step must be at least 1, not {step}")
    places = tools.steps((size - length) // step + 1)[:, None] * step + tools.steps(length)
    frames = catalogue.base.gather(signal, places, 1)
    if window is not None:
        frames = frames * catalogue.base.reshape(window, tools.option([length, 1]))
    return _transformed(frames, length, inverse=False, onesided=onesided)


def mel_weights(
    bands: Variable,
    dft_length: Variable,
    sample_rate: Variable,
    lowest: Variable,
    highest: Variable,
    output_datatype: DType,
) -> Variable:
    """Triangles between whole bins, which are placed as onnxruntime places them."""
    math, select = catalogue.math, catalogue.base.select
    count, length = tools.scalar(bands), tools.scalar(dft_length)
    low, high, rate, points, bins = (
        tools.tensor(tools.scalar(number), np.float64)
        for number in (lowest, highest, sample_rate, count + 2, length + 1)
    )
    low, high = math.log1p(low / 700), math.log1p(high / 700)
    mels = low + tools.steps(count + 2, np.float64) * (high - low) / points
    edges = math.floor(bins * 700 * math.expm1(mels) / rate)
    starts, peaks, ends = edges[:-2], edges[1:-1], edges[2:]
    rows = tools.steps(length // 2 + 1, np.float64)[:, None]
    slopes = math.minimum(
        select(rows < peaks, (rows - peaks) / math.maximum(peaks - starts, 1), 0),
        select(rows > peaks, (peaks - rows) / math.maximum(ends - peaks, 1), 0),
    )
    return tools.tensor(math.maximum(1 + slopes, 0), output_datatype)
