"""Gradients by central differences, for testing `_bp` ops against their forward ops."""

import numpy as np

STEP = 1e-6


def slopes(function, inputs, incoming):
    """The gradient of `sum(function(*inputs) * incoming)` for each of `inputs`."""
    arrays = [np.array(given, np.float64) for given in inputs]
    gradients = [np.zeros_like(widened) for widened in arrays]
    for array, gradient in zip(arrays, gradients, strict=True):
        for at in np.ndindex(array.shape):
            middle = array[at]
            for sign in (1, -1):
                array[at] = middle + sign * STEP
                gradient[at] += sign * np.sum(function(*arrays) * incoming) / (2 * STEP)
            array[at] = middle
    return gradients
