"""The kernels of acme.pbtxt: plain NumPy functions, named like the ops."""

import numpy as np


def scaled_tanh(x: np.ndarray, scale: float) -> np.ndarray:
    return np.asarray(scale * np.tanh(x))
