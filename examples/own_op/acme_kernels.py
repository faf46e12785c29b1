"""The kernels of acme.pbtxt: plain NumPy functions, named like the ops."""

import numpy as np


def smooth(x: np.ndarray, decay: float) -> np.ndarray:
    output = (1 - decay) * x
    for step in range(1, x.shape[-1]):
        output[..., step] += decay * output[..., step - 1]
    return output
