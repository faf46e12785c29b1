"""Copy the windows out of images, and add them back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.stock import stock
from ...values.convert import fitted
from ...values.specs import Shape, TensorSpec, spec_of
from ...values.types import Array
from ..fractions import check_whole, made_whole
from ..precision import in_float32
from .columns import add_patches, patches
from .layouts import known
from .windows import Ints, PaddingMode, Slide, Slides, Window, check_growth

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def _slides(size: Ints, columns: Shape, stride: Ints, padding: Ints, dilation: Ints) -> Slides:
    """The windows that columns of this shape hold. They start at `padding` in every mode."""
    kernel, counts = known(columns[2:4]), known(columns[4:])
    return tuple(map(Slide, size, kernel, stride, dilation, padding, counts))


def im2col(
    x: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    pad_value: float,
) -> Array:
    spec = im2col_specs(spec_of(x), kernel_size, stride, padding, dilation, padding_mode)
    shape = spec.dims(6, "output")
    if 0 in shape:
        return np.empty(known(shape), x.dtype)
    slides = _slides(x.shape[2:], shape, stride, padding, dilation)
    check_whole(x.dtype, pad_value=pad_value)
    return patches(x, slides, fitted(pad_value, x.dtype).item()).copy()


def im2col_nd4j_dtypes(x: Any, pad_value: Any) -> dict[str, Any]:
    return made_whole(x, pad_value=pad_value)


def im2col_specs(
    x: TensorSpec,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
) -> TensorSpec:
    shape = x.dims(4, "x")
    counted = padding if padding_mode == "valid" else (0, 0)  # "same" only moves the windows by it
    counts = Window(kernel_size, stride, counted, dilation, padding_mode).output_sizes(shape[2:])
    return TensorSpec((*shape[:2], *kernel_size, *counts), x.dtype)


@in_float32
def col2im(x: Array, size: Ints, stride: Ints, padding: Ints, dilation: Ints) -> Array:
    col2im_specs(spec_of(x), size, stride, padding, dilation)
    output = np.zeros((*x.shape[:2], *size), x.dtype)
    add_patches(output, x, _slides(size, x.shape, stride, padding, dilation))
    return output


def col2im_specs(
    x: TensorSpec, size: Ints, stride: Ints, padding: Ints, dilation: Ints
) -> TensorSpec:
    shape = x.dims(6, "x")
    # The padding may be negative here, and then skips elements.
    Window(shape[2:4], stride, (0, 0), dilation, "valid").check()
    if min(size) < 0:
        raise ValueError(f"size must not be negative, and is {size}")
    check_growth(None, max(size), "size")
    return TensorSpec((*shape[:2], *size), x.dtype)


def col2im_gradient(
    grad: Variable, x: Variable, size: Ints, stride: Ints, padding: Ints, dilation: Ints
) -> Gradients:
    shape = x.spec.dims(6, "x")
    if None in shape[2:]:
        raise ValueError("for a gradient, the last four sizes of x must be known")
    # Pad and cut the gradient to just what the windows cover, so that they all come out.
    slides = _slides(size, shape, stride, padding, dilation)
    ends = [
        [max(slide.before, 0), max(slide.reach - slide.before - slide.size, 0)] for slide in slides
    ]
    cuts = [slice(max(-slide.before, 0), max(-slide.before, 0) + slide.reach) for slide in slides]
    covered = stock.nn.pad(grad, [[0, 0], [0, 0], *ends])[:, :, *cuts]
    return {"x": stock.cnn.im2col(covered, known(shape[2:4]), stride=stride, dilation=dilation)}
