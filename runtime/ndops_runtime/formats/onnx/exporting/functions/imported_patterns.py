"""Export an imported node as the plain ONNX op that it came from.

Other nodes get extra ops, which correct how onnxruntime treats a NaN, a tie or an empty axis. A
model that came from ONNX was made for onnxruntime's behaviour, so they would only slow it down.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....ops.op import Op
from .....optimizing.pattern_matching import number_of
from .....values.specs import fits
from ....conversion import tools
from .. import onnx_ops
from . import onnx

_RANKS = {"linear": (2, 3, 4, 5), "cubic": (2, 4)}
"""onnxruntime resizes only these, and only along their spatial axes."""


def is_imported(x: Variable) -> bool:
    """Whether the node that takes `x` came from ONNX, and has floats that onnxruntime takes."""
    return onnx_ops.IS_IMPORTED.get() and x.dtype in (np.float16, np.float32)


def resize(op: Op) -> Any:
    given, opset = op.arguments, onnx_ops.OPSET.get()
    x, size, scales, method = (given[name] for name in ("x", "size", "scales", "method"))
    rank, axes, coordinates = tools.rank_of(x), given["axis"], given["coordinates"]
    tools.require(given["region"] is None and (size is None) != (scales is None), "it is plain")
    tools.require(coordinates != "half_pixel_nn", "ONNX still has its coordinates")
    is_recent = axes or given["antialias"] or coordinates == "half_pixel_symmetric"
    tools.require(opset >= 19 or not is_recent, "the opset has its options")
    listed = tools.tensor(scales, np.float32) if size is None else tools.tensor(size, np.int64)
    tools.require(axes or listed.shape == (rank,), "it lists all axes")
    if method != "nearest":
        pairs = zip((x.shape or ())[:2], (op.output_specs()[0].shape or ())[:2], strict=True)
        keeps_channels = rank == 2 or all(None in pair or pair[0] == pair[1] for pair in pairs)
        tools.require(rank in _RANKS[method] and keeps_channels, "it resizes images")
    return onnx.Resize(
        x,
        None,
        *((listed, None) if size is None else (None, listed)),
        mode=method,
        axes=axes or None,
        coordinate_transformation_mode=coordinates,
        nearest_mode=given["nearest_mode"],
        cubic_coeff_a=given["cubic_coefficient"],
        antialias=given["antialias"] or None,
        exclude_outside=given["exclude_outside"] or None,
    )


def _operands(value: Variable | None, cls: type[Op]) -> tuple[Any, ...]:
    """The tensor arguments of the node that made `value`, if it is a `cls`, and else Nones."""
    names = ("condition", "x", "y") if cls is catalogue.ops.Select else ("x", "y")
    call = value.node.call if value is not None and value.node else None
    return tuple(call.arguments.get(name) if type(call) is cls else None for name in names)


def _is_tested(condition: Variable | None, cls: type[Op], x: Variable, number: int) -> bool:
    tested, limit = _operands(condition, cls)
    return tested is x and number_of(limit) == number


def slope_of(condition: Variable, below: Variable, x: Variable) -> Variable | None:
    """The slope, if `select(condition, below, x)` is a PRelu."""
    factor, slope = _operands(below, catalogue.ops.Multiply)
    is_prelu = factor is x and _is_tested(condition, catalogue.ops.Less, x, 0)
    return slope if is_prelu and slope.dtype == x.dtype and fits(below.shape, x.shape) else None


def signed(indices: Variable, x: Variable, axis: int) -> Variable:
    """The indices before the import counted the negative ones back, as ONNX's Gather does."""
    condition, counted, given = _operands(indices, catalogue.ops.Select)
    start, size = _operands(counted, catalogue.ops.Add)
    if (
        start is None
        or start is not given
        or not _is_tested(condition, catalogue.ops.Less, given, 0)
    ):
        return indices
    is_measured = (
        _operands(size, catalogue.ops.SizeAt)[0] is x and size.op.arguments["axis"] == axis
    )
    own = None if x.shape is None else x.shape[axis]
    return given if is_measured or (own and number_of(size) == own) else indices


def expansion(shape: Any, x: Variable) -> Any:
    """The shape before the import put the sizes of `x` for its ones, as ONNX's Expand does."""
    if not isinstance(shape, Variable) or not onnx_ops.IS_IMPORTED.get():
        return shape
    condition, own, wanted = _operands(shape, catalogue.ops.Select)
    if _operands(own, catalogue.ops.ShapeOf)[0] is not x:
        return shape
    if condition.kind == "constant":  # for the axes that are known to keep their sizes
        inner = expansion(wanted, x)
        return shape if inner is wanted else inner
    return wanted if _is_tested(condition, catalogue.ops.Equals, wanted, 1) else shape


def with_zeros(shape: Variable, x: Variable) -> Variable | None:
    """The shape before the import put the sizes of `x` for its zeros, as ONNX's Reshape does."""
    condition, told, copied = _operands(shape, catalogue.ops.Select)
    is_partly_told = condition is not None and condition.kind == "constant"
    condition, own, given = _operands(copied if is_partly_told else shape, catalogue.ops.Select)
    if given is None or (is_partly_told and told is not given) or not onnx_ops.IS_IMPORTED.get():
        return None
    if (whole := _operands(own, catalogue.ops.Slice)[0]) is not None:
        own = whole if tools.known(own.op.arguments["begin"]) == [0] else own
    if type(own.op) is catalogue.ops.Concat:
        own = own.op.arguments["xs"][0]
    is_own = _operands(own, catalogue.ops.ShapeOf)[0] is x
    return given if is_own and _is_tested(condition, catalogue.ops.Equals, given, 0) else None
