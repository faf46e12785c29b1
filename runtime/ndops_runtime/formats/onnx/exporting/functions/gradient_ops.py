"""The `_bp` ops that need more than a formula."""

from __future__ import annotations

from typing import Any

from .....formulas.expansion import expand_definition
from .....ir.variable import Variable, map_leaves
from .....ops.catalogue import catalogue
from .....ops.op import Op
from .....transforms.definitions import gradients_of_forward, own_value
from ....conversion import tools
from . import convolutions, pooling, windows


def _forward_class(op: Op) -> Any:
    return catalogue.op_class(op.op_name.removesuffix("_bp"))


def _add_at(places: Variable, grad: Variable, x: Variable) -> Variable:
    """Each element of `grad` goes to its place in the flat `x`, or to none for -1."""
    rows = places.reshape(-1) + 1
    values = catalogue.base.broadcast_to(grad.reshape(-1), catalogue.base.shape_of(rows))
    sums = catalogue.base.unsorted_segment_sum(values, rows, catalogue.base.size(x) + 1)
    return catalogue.base.reshape_as(sums[1:], x)


def _places_in(x: Variable) -> Variable:
    return catalogue.base.reshape_as(catalogue.base.range(catalogue.base.size(x)), x)


def of_copies(op: Op) -> Variable:
    """The gradient of an op that only copies elements.

    Running the op on the elements' positions shows where each copy came from.
    """
    given = op.arguments
    x, grad = given.pop("x"), given.pop("grad_output")
    return _add_at(tools.built(_forward_class(op)(x=_places_in(x), **given)), grad, x)


def of_definition(op: Op) -> list[Variable]:
    return gradients_of_forward(
        op, map_leaves(op.arguments, own_value), _forward_class(op), expand_definition
    )


def of_max_pool(x: Variable, grad_output: Variable, data_format: str, **options: Any) -> Variable:
    places = windows.to_onnx_layout(_places_in(x), data_format)
    winners = pooling.winners(*pooling.images_and_window(x, data_format, **options), places)[1]
    return _add_at(winners, windows.to_onnx_layout(grad_output, data_format), x)


def of_convolution(
    x: Variable,
    weights: Variable,
    grad_output: Variable,
    bias: Variable | None,
    data_format: str,
    weights_format: str,
    **options: Any,
) -> list[Variable | None]:
    rank = len(data_format) - 2
    x, grad = (windows.to_onnx_layout(data, data_format) for data in (x, grad_output))
    filters, sizes = windows.to_onnx_layout(weights, weights_format), windows.spatial_sizes(x, rank)
    window = windows.window_over(sizes, windows.spatial_sizes(filters, rank), **options)
    summed = [0, *range(2, rank + 2)]
    for_x = convolutions.convolve_transposed(grad, filters, window, sizes)
    for_filters = catalogue.linalg.tensordot(grad, windows.unfold(x, window), summed, summed)
    return [
        windows.to_layout(for_x, windows.onnx_layout(data_format), data_format),
        windows.to_layout(for_filters, windows.onnx_layout(weights_format), weights_format),
        None if bias is None else catalogue.base.reshape_as(grad.sum(summed), bias),
    ]
