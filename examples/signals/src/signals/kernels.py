"""The kernels of the schema's ops. This file is yours; the others here are generated."""

import numpy as np
from ndops import TensorSpec, Variable
from ndops.kernel_tools import positions_of, routed_back


def soft_clip(x: np.ndarray, limit: float) -> np.ndarray:
    if limit <= 0:
        raise ValueError("limit must be positive")
    return np.asarray(limit * np.tanh(x / limit))


def _window_count(length: int | None, size: int, hop: int) -> int | None:
    if size < 1 or hop < 1:
        raise ValueError("size and hop must be positive")
    return None if length is None else max(0, (length - size) // hop + 1)


def frames(x: np.ndarray, size: int, hop: int) -> np.ndarray:
    starts = hop * np.arange(_window_count(x.shape[-1], size, hop) or 0)
    return np.asarray(x[..., starts[:, None] + np.arange(size)])


def frames_specs(x: TensorSpec, size: int, hop: int) -> TensorSpec:
    """In a graph, any size may be None, and so may the whole shape."""
    if x.shape is None:
        return TensorSpec(None, x.dtype)
    if not x.shape:
        raise ValueError("x must have an axis")
    return TensorSpec((*x.shape[:-1], _window_count(x.shape[-1], size, hop), size), x.dtype)


def frames_gradient(grad: Variable, x: Variable, size: int, hop: int) -> dict[str, Variable]:
    """The op only copies samples, so framing their positions tells where each one went."""
    from . import audio

    return {"x": routed_back(grad, x, audio.frames(positions_of(x), size, hop=hop))}


def sigmoid(input: np.ndarray) -> np.ndarray:
    """By way of tanh, which cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(input / 2))
