"""Quantisers and integer products as ONNX's own ops, for the calls that onnxruntime runs."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.nn.linear_quantization import is_single
from .....ops.catalogue import catalogue
from .....values.dtypes import is_narrow
from .....values.types import DType
from ....conversion import tools
from ..onnx_ops import OPSET
from . import onnx

_BYTES = ("uint8", "int8")
_FIRST_OPSETS = {
    **dict.fromkeys(_BYTES, 13),
    **dict.fromkeys(("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"), 19),
    **dict.fromkeys(("uint16", "int16", "uint4", "int4"), 21),
    **dict.fromkeys(("uint2", "int2"), 25),
}
_AUTO_PADS = {"valid": None, "same": "SAME_UPPER", "same_lower": "SAME_LOWER"}


def are_single(*factors: Variable | None) -> bool:
    return all(one is None or (is_single(one) and one.ndim in (0, 1)) for one in factors)


def are_bytes(x: Variable, y: Variable, x_zero: Variable | None, y_zero: Variable | None) -> bool:
    """Whether they are two factors and their zero points, in dtypes that have a kernel."""
    pairs = (x, x_zero), (y, y_zero)
    is_matched = all(zero is None or zero.dtype == levels.dtype for levels, zero in pairs)
    return is_matched and y.dtype.name in _BYTES and x.dtype.name in ("uint8", y.dtype.name)


def wider_dtype(x: Variable) -> str | None:
    """One that holds every level, if theirs is narrow."""
    return None if not is_narrow(x.dtype) else "int8" if "int" in x.dtype.name else "float32"


def _layout(
    dtype: DType, scale: Variable, zero_point: Variable | None, axis: int, block_size: int
) -> dict[str, int | None]:
    """The attributes that the two quantisers share."""
    opset, is_plain = OPSET.get(), are_single(scale, zero_point)
    first = max(_FIRST_OPSETS.get(dtype.name, opset + 1), 21 if block_size and not is_plain else 0)
    is_float = scale.dtype == np.float32 or (scale.dtype == np.float16 and opset >= 19)
    is_matched = zero_point is None or (
        zero_point.dtype == dtype and (is_plain or zero_point.shape == scale.shape)
    )
    is_ranked = is_plain or block_size or scale.ndim == 1
    tools.require(first <= opset and is_float and is_matched and is_ranked, "ONNX takes the call")
    return {} if is_plain else {"axis": axis, "block_size": block_size or None}


def quantize(
    x: Variable,
    scale: Variable,
    zero_point: Variable | None,
    dtype: DType | None,
    saturate: bool,
    **layout: int,
) -> Any:
    if dtype is None:
        dtype = np.dtype(np.uint8) if zero_point is None else zero_point.dtype
    options = _layout(dtype, scale, zero_point, **layout)
    if zero_point is None and dtype != np.uint8:
        zero_point = catalogue.base.cast(catalogue.base.zeros_like(scale), dtype)
    is_capped = saturate or "int" in dtype.name
    return onnx.QuantizeLinear(x, scale, zero_point, **options, saturate=None if is_capped else 0)


def dequantize(x: Variable, scale: Variable, zero_point: Variable | None, **layout: int) -> Any:
    is_bias = x.dtype == np.int32
    if zero_point is not None and (is_bias or "int" not in x.dtype.name):
        tools.require(_levels_in(zero_point) == {0}, "the zero point of such levels is 0")
        zero_point = None
    options = _layout(np.dtype(np.int8) if is_bias else x.dtype, scale, zero_point, **layout)
    return onnx.DequantizeLinear(x, scale, zero_point, **options)


def _levels_in(zero_point: Variable) -> set[float]:
    """None at all, if only a run can tell them."""
    array = tools.known_array(zero_point)
    return set() if array is None else set(np.unique(array.astype(np.float32)))


def _window(
    weights: Variable, stride: Any, padding: Any, dilation: Any, padding_mode: str, groups: int
) -> dict[str, object]:
    rank = tools.rank_of(weights) - 2
    tools.require(padding_mode == "valid" or set(dilation) == {1}, "the padding is known")
    return {
        "strides": np.resize(stride, rank),
        "dilations": np.resize(dilation, rank),
        "pads": np.resize(padding, 2 * rank) if padding_mode == "valid" else None,
        "auto_pad": _AUTO_PADS[padding_mode],
        "group": groups,
    }


def integer_convolution(
    x: Variable, weights: Variable, x_zero_point: Any, weights_zero_point: Any, **window: Any
) -> Any:
    operands = x, weights, x_zero_point, weights_zero_point
    tools.require(are_bytes(*operands) and are_single(*operands[2:]), "onnxruntime takes the call")
    return onnx.ConvInteger(*operands, **_window(weights, **window))


def quantized_convolution(
    x: Variable,
    x_scale: Variable,
    x_zero_point: Variable,
    weights: Variable,
    weights_scale: Variable,
    weights_zero_point: Variable,
    scale: Variable,
    zero_point: Variable,
    bias: Variable | None,
    **window: Any,
) -> Any:
    is_even = are_single(weights_zero_point) or len(_levels_in(weights_zero_point)) == 1
    tools.require(
        are_bytes(x, weights, x_zero_point, weights_zero_point)
        and are_single(x_scale, x_zero_point, scale, zero_point)
        and zero_point.dtype == x.dtype
        and scale.dtype == np.float32
        and is_even,
        "onnxruntime takes the call",
    )
    operands = x, x_scale, x_zero_point, weights, weights_scale, weights_zero_point
    return onnx.QLinearConv(*operands, scale, zero_point, bias, **_window(weights, **window))
