"""Which nodes can run on a block of their tensors, and with what function."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ...errors import BAD_CALL
from ...ir.nodes import Node
from ...ir.variable import Variable, variables_of
from ...kernels.arguments.subscripts import Masks, subscript
from ...kernels.numerics.blocks import MANY
from ...kernels.numerics.row_sums import row_sums
from ...ops import op as ops
from ...signature import binding
from ...signature.kernel_functions import parameter_names
from ...values import dtypes
from ...values.specs import sorted_axes
from ...values.types import Array, DType
from ..rewritable_nodes import conversion_of, is_plain, is_settled, option_value
from .out_kernels import STORES, row_norms, row_totals

_ALONG_AN_AXIS = ("softmax", "log_softmax", "cumsum", "cumprod", "concat", "stack")
TOTALS = ("reduce_sum", "reduce_mean")
_REDUCING_RULES = ("reduce", "reduction_bp_specs")
_RESHAPES = ("reshape", "expand_dims", "squeeze")
_LEAST_TERMS = 8  # of a total across blocks, which each thread holds in float64


class Step(NamedTuple):
    """How one node runs on a block. Its functions take the node's tensors by position."""

    kind: Literal["elementwise", "rows", "view", "total"]
    """A total adds across the blocks, so it is known only after the last of them."""
    depth: int
    """How many leading axes its tensors may be cut along."""
    kernel: Callable[..., Array]
    store: Callable[..., object] | None = None
    """It puts the result in `out`, and makes no new array."""
    axes: tuple[int, ...] = ()
    """The axes that a total adds along."""
    is_mean: bool = False
    keeps_axes: bool = False


def tensors_of(node: Node) -> list[Variable]:
    given, parameters = ops.arguments_of(node.call), node.call.descriptor.parameters
    return [x for one in parameters if one.kind == "tensor" for x in variables_of(given[one.name])]


def step_of(node: Node) -> Step | None:
    descriptor, name = node.call.descriptor, node.call.function_name
    if len(node.outputs) != 1 or not is_plain(node) or descriptor.kernel is None:
        return None
    tensors, (output,) = tensors_of(node), node.outputs
    if not tensors or any(x.ndim is None or x.dtype.kind not in "biuf" for x in (*tensors, output)):
        return None
    try:
        options = _options(node)
        is_elementwise = descriptor.elements_from == "elementwise" or (
            name == "select" and options == {"broadcast": True}
        )
        step = (
            _elementwise(node, options) if is_elementwise else _along_rows(node, tensors, options)
        )
    except BAD_CALL:
        return None  # it needs what only a run can tell, or the run will say what is wrong
    return step if step and step.depth and is_settled(node.call) else None


def _options(node: Node) -> dict[str, Any]:
    given = ops.arguments_of(node.call)
    shared = binding.operand_dtypes(node.call.descriptor, given)
    return {
        one.name: option_value(one, given[one.name], shared.get(one.name))
        for one in node.call.descriptor.parameters
        if one.kind != "tensor" or given[one.name] is None
    }


def _conversions(node: Node) -> list[tuple[DType, Callable[[Array], Array] | None]]:
    """For each tensor, the dtype that the kernel gets, and what converts it if it has another."""
    given = ops.arguments_of(node.call)
    shared = binding.operand_dtypes(node.call.descriptor, given)
    return [
        conversion_of(parameter, x, shared.get(parameter.name))
        for parameter in node.call.descriptor.parameters
        if parameter.kind == "tensor"
        for x in variables_of(given[parameter.name])
    ]


def _on_blocks(node: Node, kernel: Any, options: Mapping[str, Any]) -> Callable[..., Any]:
    """The kernel as a function of the node's tensors alone, which it converts as the op does."""
    tensors = [one for one in node.call.descriptor.parameters if one.name not in options]
    names, is_list = [one.name for one in tensors], tensors[0].is_tensors
    converters = [convert for _, convert in _conversions(node)]
    converts = any(converters)

    def run(*arrays: Array, **out: Array) -> Any:
        if converts:
            pairs = zip(converters, arrays, strict=True)
            arrays = tuple([convert(x) if convert else x for convert, x in pairs])
        if isinstance(kernel, np.ufunc):
            return kernel(*arrays, **out)
        given = dict(zip(names, [list(arrays)] if is_list else arrays, strict=True))
        return kernel(**given, **options, **out)

    return kernel if isinstance(kernel, np.ufunc) and not converts else run


def is_wide_float(x: Any) -> bool:
    """Whether a Variable or a dtype is float32 or float64."""
    return (x.dtype if isinstance(x, Variable) else x) in (dtypes.FLOAT32, dtypes.FLOAT64)


def _elementwise(node: Node, options: Mapping[str, Any]) -> Step:
    kernel = node.call.descriptor.kernel
    takes_out = isinstance(kernel, np.ufunc) or "out" in (parameter_names(kernel) or ())
    store = kernel if takes_out else STORES.get(node.call.function_name)
    dtype, _ = _conversions(node)[-1]
    store = _on_blocks(node, store, options) if store and is_wide_float(dtype) else None
    return Step("elementwise", node.outputs[0].ndim or 0, _on_blocks(node, kernel, options), store)


def _along_rows(node: Node, tensors: Sequence[Variable], options: dict[str, Any]) -> Step | None:
    name, x, (output,) = node.call.function_name, tensors[0], node.outputs
    shape, result = x.shape or (), output.shape or ()
    last = max(len(shape), len(result)) - 1
    if name in _RESHAPES:
        row = result[last:]
        if shape[:last] != result[:last] or None in row or shape.count(None) > 1 or last < 1:
            return None
        return Step("view", last, lambda x: x.reshape(*x.shape[:last], *row))
    if (
        name == "broadcast_to"
        and len(shape) > 1
        and shape[:-1] == result[:-1]
        and None not in shape
    ):
        width = result[-1] or 0
        return Step("rows", last, lambda x: np.broadcast_to(x, (*x.shape[:-1], width)).copy())
    if name in ("strided_slice", "strided_slice_bp"):
        masks = Masks(*[value for option, value in options.items() if option.endswith("_mask")])
        key = subscript(options["begin"], options["end"], options["strides"], masks)
        if last < 1 or _whole_axes(key, len(shape)) < last:
            return None
        if name == "strided_slice":
            return Step("view", last, lambda x: x[key])
    elif name in _ALONG_AN_AXIS or node.call.descriptor.shape_rule in _REDUCING_RULES:
        axis = options.get("axis")
        axes = sorted_axes((axis,) if isinstance(axis, int) else axis, last + 1)
        if name in TOTALS and is_wide_float(x) and x.dtype == output.dtype:
            return _total(node, x, axes, options)
        if axes != (last,):
            return None
    else:
        return None
    if any((other.shape or ())[:last] != result[:last] for other in tensors):
        return None
    kernel = _on_blocks(node, node.call.descriptor.kernel, options)
    stores: dict[str, Callable[..., object]] = {
        "concat": _concat,
        "reduce_norm2": functools.partial(row_norms, kernel),
    }
    can_store = is_wide_float(output) and all(one.dtype == output.dtype for one in tensors)
    return Step("rows", last, kernel, stores.get(name) if can_store else None)


def _concat(*arrays: Array, out: Array) -> None:
    np.concatenate(arrays, -1, out=out)


def _whole_axes(key: Sequence[Any], rank: int) -> int:
    """How many leading axes a subscript leaves as they are."""
    count = 0
    for item in key:
        if item is ...:
            count += rank - sum(other is not None and other is not ... for other in key)
        elif item in (slice(None), slice(None, None, 1)):
            count += 1
        else:
            break
    return count


def _total(node: Node, x: Variable, axes: tuple[int, ...], options: dict[str, Any]) -> Step | None:
    shape, is_mean = x.shape or (), node.call.function_name == "reduce_mean"
    kernel = _on_blocks(node, node.call.descriptor.kernel, options)
    if len(shape) > 1 and axes == (len(shape) - 1,):
        return Step("rows", axes[0], kernel, functools.partial(row_totals, kernel, is_mean))
    terms = np.prod([shape[axis] or _LEAST_TERMS for axis in axes], dtype=float)
    step = Step("total", len(shape), kernel, None, axes, is_mean, options["keepdims"])
    return step if terms >= _LEAST_TERMS else None


def total_of_product(step: Step) -> Step:
    """Turn a step that sums the rows of a product into one that takes the two factors."""

    def kernel(x: Array, y: Array) -> Array:
        sums = row_sums(x, y) if step.kind == "total" and x.size >= MANY else None
        if sums is None:
            return step.kernel(x * y)
        return step.kernel((sums / x.shape[-1] if step.is_mean else sums)[..., None])

    return step._replace(kernel=kernel)
