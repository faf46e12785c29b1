"""Convolution and pooling by plain loops, channels first, to check the fast kernels against."""

import numpy as np

from .draws import Draws
from .samples import function_of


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


def deconvolved(x, weights, sizes, **options):
    """Each element of `x` adds its filters to an output with these spatial sizes."""
    output = np.zeros((len(x), len(weights), *sizes))
    for window, tap, element in windows(sizes, weights.shape[2:], **options)[1]:
        output[..., *element] += x[..., *window] @ weights[..., *tap].T
    return output


def pooled(x, kernel, combine, identity, **options):
    counts, reads = windows(x.shape[2:], kernel, **options)
    output = np.full((*x.shape[:2], *counts), identity, x.dtype)
    for window, _, element in reads:
        output[..., *window] = combine(output[..., *window], x[..., *element])
    return output


def arranged(array, layout):
    """Channels-first data, or weights with outputs and inputs first, in another layout."""
    standard = ("NC" if "N" in layout else "OI") + "DHW"[5 - len(layout) :]
    return np.einsum(f"{standard}->{layout}", array).copy()


def slopes(function, array, step=1e-5):
    """The gradient of a scalar function at `array`, by central differences."""
    nudges = step * np.eye(array.size).reshape(-1, *array.shape)
    rises = [function(array + nudge) - function(array - nudge) for nudge in nudges]
    return np.reshape(rises, array.shape) / (2 * step)


def backward_of(op, backward, draw, without=()):
    """The op `backward` on the arguments of `op`, with a drawn `grad_output`."""
    (output,) = op.output_specs()
    arguments = {name: value for name, value in op.arguments.items() if name not in without}
    return backward(grad_output=draw.normal(*output.shape, dtype=output.dtype), **arguments)


def assert_is_gradient(op, forward, **more):
    """The `_bp` op gives the slopes of `forward` for each tensor, and None for an absent one."""
    arguments = {
        name: value.astype(float) if isinstance(value, np.ndarray) else value
        for name, value in op.arguments.items()
    }
    result = function_of(op)(**arguments)
    grad_output = arguments.pop("grad_output")
    for field, gradient in (
        result._asdict() if isinstance(result, tuple) else {"grad_x": result}
    ).items():
        name = field.removeprefix("grad_")

        def loss(changed, name=name):
            return np.vdot(forward(**arguments | {name: changed}, **more), grad_output)

        if arguments[name] is None:
            assert gradient is None
        else:
            np.testing.assert_allclose(gradient, slopes(loss, arguments[name]), atol=1e-7)


def framed_cases(name, count):
    """Spatial sizes, a kernel that fits them, and the options of `cnn.WindowConfig`."""
    draw = Draws(name)
    for at in range(count):
        rank, mode = at % 3 + 1, ("valid", "same", "valid", "same_lower")[at % 4]
        kernel, stride = draw.integers(1, 4, 2, rank)
        dilation = draw.integers(1, 3, rank)
        padding = draw.integers(0, 3, 2 * rank) % np.tile(kernel, 2) * (mode == "valid")
        sizes = (kernel - 1) * dilation + draw.integers(1, 5, rank)
        window = {"stride": stride, "padding": padding, "dilation": dilation}
        window = {name: tuple(values.tolist()) for name, values in window.items()}
        yield tuple(sizes.tolist()), tuple(kernel.tolist()), window | {"padding_mode": mode}


def padded_as(x, kernel, window, value=0):
    """`x` with the padding that the options of `cnn.WindowConfig` stand for."""
    before, after = np.reshape(window["padding"], (2, -1))
    if window["padding_mode"] != "valid":
        sizes, stride = np.array(x.shape[2:]), window["stride"]
        span = (np.array(kernel) - 1) * window["dilation"] + 1
        total = np.maximum((np.ceil(sizes / stride).astype(int) - 1) * stride + span - sizes, 0)
        before, after = total // 2, total - total // 2
        if window["padding_mode"] != "same":
            before, after = after, before
    return np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=value)
