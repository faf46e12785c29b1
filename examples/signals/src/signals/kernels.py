"""The kernels of the schema's ops. This file is yours; the others here are generated."""

import numpy as np


def smooth(x: np.ndarray, decay: float) -> np.ndarray:
    output = (1 - decay) * x
    for step in range(1, x.shape[-1]):
        output[..., step] += decay * output[..., step - 1]
    return output


def sigmoid(input: np.ndarray) -> np.ndarray:
    """By way of tanh, which cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(input / 2))
