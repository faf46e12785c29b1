"""Other forms of one call: on other tensors, by its function, from its slots, in a graph."""

from __future__ import annotations

import importlib
import inspect
from collections import OrderedDict
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..graph.graph import Graph
from ..ir.variable import Variable
from ..ops.op import Op, generated_class, is_from_catalogue, underlying_op
from ..signature import binding, nd4j_dtypes
from ..signature.descriptor import Parameter
from ..values.dtypes import is_float, kind_rank
from ..values.specs import Shape
from ..values.types import Array


def is_random(op: Op) -> bool:
    return underlying_op(op).descriptor.is_random


def has_slots(op: Op) -> bool:
    """Whether the op can be built from ND4J's slots, which a user's own op need not allow."""
    return is_from_catalogue(op) or bool(op.descriptor.links_to)


def with_fixed_seed(op: Op) -> Op:
    return op.replace(seed=7) if is_random(op) and "seed" in op.arguments else op


def with_arrays(op: Op) -> Op:
    """A linked op keeps a list as it was given. The checks vary only arrays."""
    understood = underlying_op(op).arguments
    changes = {}
    for parameter in op.descriptor.parameters:
        value = op.arguments.get(parameter.name)
        if parameter.meaning and isinstance(value, tuple):
            meant: Any = understood.get(parameter.meaning.target)
            is_list = isinstance(meant, tuple) and len(meant) == len(value)
            if all(isinstance(item, np.ndarray) for item in (meant if is_list else [meant])):
                changes[parameter.name] = meant
    return op.replace(**changes)


def _tensor_arguments(op: Op) -> list[tuple[Parameter, Any]]:
    """Each parameter for which the op has a tensor or a tuple of them, with that argument."""
    return [
        (parameter, value)
        for parameter in op.descriptor.parameters
        if (value := op.arguments.get(parameter.name)) is not None
        if parameter.kind == "tensor"
        or (parameter.kind == "raw" and isinstance(value, (np.ndarray, Variable)))
    ]


def tensors_of(op: Op) -> list[tuple[Any, Parameter]]:
    """Each array or Variable that the op has for a tensor, with its parameter."""
    return [
        (tensor, parameter)
        for parameter, value in _tensor_arguments(op)
        for tensor in (value if isinstance(value, tuple) else [value])
    ]


def map_tensors(op: Op, change: Callable[[Array, Parameter], object]) -> Op:
    """The op with `change(array, parameter)` in place of each of its tensors."""
    changes = {
        one.name: [change(x, one) for x in value]
        if isinstance(value, tuple)
        else change(value, one)
        for one, value in _tensor_arguments(op)
    }
    return op.replace(**changes)


def with_copied_tensors(op: Op) -> Op:
    return map_tensors(op, lambda array, _: array.copy())


def is_differentiable(tensor: Array | Variable, parameter: Parameter) -> bool:
    """Whether it holds floats, and not indices or flags that are given as floats."""
    return is_float(tensor.dtype) and parameter.dtypes not in ("indices", "booleans")


def with_floats(op: Op, dtype: Any) -> Op:
    def converted(array: Array, parameter: Parameter) -> Array:
        is_data = is_float(array.dtype) and parameter.dtypes != "indices"
        return array.astype(dtype) if is_data else array

    return map_tensors(op, converted)


def package_of(cls: type[Op]) -> ModuleType:
    """That of a generated class, whose module is `<package>.ops`."""
    return importlib.import_module(cls.__module__.removesuffix(".ops"))


def call_function(op: Op) -> object:
    function = getattr(getattr(package_of(generated_class(op)), op.namespace), op.function_name)
    # This passes arguments by position where it can, as `*more_inputs` needs.
    call = inspect.BoundArguments(inspect.signature(function), OrderedDict(op.arguments))
    return function(*call.args, **call.kwargs)


def from_slots(op: Op) -> Op:
    """The op, built again from its slots. Operands are cast first, so ND4J's dtype rule is moot."""
    op = op if op.descriptor.links_to else _in_kernel_dtypes(op)
    builder = package_of(generated_class(op)).DynamicCustomOp.builder(op.op_name)
    return built_with_options(op, builder.add_inputs(*op.inputs))


def _in_kernel_dtypes(op: Op) -> Op:
    arguments, changed = op.arguments, {}
    specs = binding.for_rule(op.descriptor, arguments)
    for parameter in op.descriptor.parameters:
        name = parameter.name
        if (parameter.operand or parameter.dtypes in ("summands", "wide_reals")) and specs[name]:
            dtype = (specs[name][0] if parameter.many else specs[name]).dtype
            if kind_rank(dtype) and not nd4j_dtypes.is_compared_by_value(parameter, dtype):
                changed[name] = nd4j_dtypes.cast_argument(parameter, arguments[name], dtype)
    return op.replace(**changed)


def built_with_options(op: Op, builder: Any) -> Op:
    built: Op = (
        builder.add_integer_arguments(*op.i_args)
        .add_floating_point_arguments(*op.t_args)
        .add_boolean_arguments(*op.b_args)
        .add_data_type_arguments(*op.d_args)
        .add_string_arguments(*op.s_args)
        .build()
    )
    return built


SHAPES: dict[str, Callable[[tuple[int, ...]], Shape | None]] = {
    "fixed shapes": lambda shape: shape,
    "a free first axis": lambda shape: (None, *shape[1:]) if shape else (),
    "all axes free": lambda shape: (None,) * len(shape),
    "unknown ranks": lambda shape: None,
}


def tensor_options(op: Op) -> list[Parameter]:
    """The options that ND4J also takes as inputs."""
    return [
        parameter
        for parameter in op.descriptor.parameters
        if parameter.kind not in ("tensor", "tensor_list", "raw")
        and parameter.input_index is not None
        and op.arguments.get(parameter.name) is not None
    ]


class Symbolic(NamedTuple):
    """A graph, its feeds, and an op on its placeholders, which has no node yet."""

    graph: Graph
    feeds: dict[str, Array]
    op: Op


def on_placeholders(
    op: Op,
    shapes: str = "fixed shapes",
    *,
    options: bool = False,
    is_fed: Callable[[Array], bool] = lambda _: True,
) -> Symbolic:
    """The op with placeholders for its tensors, and if asked, for its `tensor_options` too.

    A tensor for which `is_fed` is false stays a constant.
    """
    graph = Graph()
    feeds: dict[str, Array] = {}

    def placeholder(array: Array) -> Variable:
        name = f"input {len(feeds)}"
        feeds[name] = array
        return graph.placeholder(name, SHAPES[shapes](array.shape), array.dtype)

    symbolic = map_tensors(op, lambda array, _: placeholder(array) if is_fed(array) else array)
    fed = [option for option in tensor_options(op) if options and option.kind != "dtype"]
    changes = {option.name: placeholder(_as_tensor(op, option)) for option in fed}
    return Symbolic(graph, feeds, symbolic.replace(**changes))


def _as_tensor(op: Op, option: Parameter) -> Array:
    value = op.arguments[option.name]
    if option.choices and option.kind == "integer":
        value = option.choices.index(value)
    if option.kind == "scalar" and type(value) in (int, float):
        # A Python number takes the dtype of what it meets, which a tensor cannot.
        met = [*op.output_specs()[:1], *(array for array, _ in tensors_of(op))]
        usual = np.float64 if type(value) is float else np.int32
        return np.asarray(value, next((it.dtype for it in met if is_float(it.dtype)), usual))
    is_empty = isinstance(value, tuple) and not value
    return np.asarray(value, int if is_empty else None)
