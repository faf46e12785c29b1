"""Convolution and pooling by plain loops, channels first, to check the fast kernels against."""

import numpy as np


def windows(sizes, kernel, stride=1, padding=0, dilation=1, padding_mode="valid"):
    """The output's sizes, and (window, tap, element) for each tap that is no padding."""
    sizes, kernel, stride, padding, dilation = np.broadcast_arrays(
        sizes, kernel, stride, padding, dilation
    )
    span = (kernel - 1) * dilation + 1
    if padding_mode == "valid":
        counts = (sizes + 2 * padding - span) // stride + 1
    else:
        counts = np.ceil(sizes / stride).astype(int)
        excess = (counts - 1) * stride + span - sizes
        padding = span - 1 if padding_mode == "causal" else np.trunc(excess / 2).astype(int)
    reads = []
    for window in np.ndindex(*counts):
        for tap in np.ndindex(*kernel):
            element = window * stride + tap * dilation - padding
            if ((element >= 0) & (element < sizes)).all():
                reads.append((window, tap, tuple(element)))
    return tuple(counts), reads


def convolved(x, weights, groups=1, **options):
    counts, reads = windows(x.shape[2:], weights.shape[2:], **options)
    output = np.zeros((len(x), len(weights), *counts))
    for window, tap, element in reads:
        pairs = zip(
            np.split(x[..., *element], groups, 1), np.split(weights[..., *tap], groups), strict=True
        )
        output[..., *window] += np.hstack([values @ filters.T for values, filters in pairs])
    return output


def pooled(x, kernel, combine, identity, **options):
    counts, reads = windows(x.shape[2:], kernel, **options)
    output = np.full((*x.shape[:2], *counts), identity, x.dtype)
    for window, _, element in reads:
        output[..., *window] = combine(output[..., *window], x[..., *element])
    return output


def arranged(array, layout):
    """An NCHW or OIHW array in another layout."""
    return np.einsum(f"{'NCHW' if 'N' in layout else 'OIHW'}->{layout}", array).copy()


def slopes(function, array, step=1e-5):
    """The gradient of a scalar function at `array`, by central differences."""
    nudges = step * np.eye(array.size).reshape(-1, *array.shape)
    rises = [function(array + nudge) - function(array - nudge) for nudge in nudges]
    return np.reshape(rises, array.shape) / (2 * step)
