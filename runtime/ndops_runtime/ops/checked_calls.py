"""Run a user's kernel, or a definition, on arrays, and check the call against the op's rules.

The shape rule and the contract cost far more than a small kernel. So for each set of shapes, dtypes
and options, we cache a "route": a function that does only the work that remains.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..errors import BAD_CALL, NoShapeRule
from ..formulas import definitions
from ..formulas.weak_values import as_weak, is_weak
from ..ir.current_trace import current_trace, tracing
from ..ir.variable import map_leaves
from ..signature import binding, shape_rules
from ..signature.descriptor import Descriptor, Output
from ..signature.kernel_functions import Late, parameter_names
from ..values import dtypes
from ..values.specs import Shape, TensorSpec, fits, with_shape
from ..values.types import Array, DType, TensorList
from . import eager_execution
from . import op as ops
from .catalogue import catalogue
from .op import Arguments, Op

LARGE = 2**18
"""From this many elements on, a definition runs as a plan, in blocks that fit the cache."""
_MOST_KEYS = 4096
_routes: dict[object, Callable[..., Any]] = {}


def kernel_of(cls: type[Op]) -> Callable[..., Any]:
    """The kernel of an op that also has a definition.

    If there is no kernel, the definition runs.
    """
    return cls.descriptor.kernel or functools.partial(run_definition, cls)


def run_kernel(cls: type[Op], kernel: Callable[..., Any], /, **arguments: Any) -> Any:
    """Call a kernel and check its result.

    The options are converted already, but tensors are not.
    """
    if current_trace() is not None:
        with tracing(None):
            return run_kernel(cls, kernel, **arguments)
    key = _key(cls, arguments, kernel=True)
    checked = _routes.get(key)
    if checked is None:
        arguments, key = _convert_arguments(cls, arguments, kernel=True)
        checked = _routes.get(key) or _kernel_route(key, cls, arguments)
    return checked(kernel(**arguments))


def run_definition(cls: type[Op], /, **arguments: Any) -> Any:
    if current_trace() is not None:
        with tracing(None):
            return run_definition(cls, **arguments)
    route = _routes.get(_key(cls, arguments))
    if route is None:
        arguments, key = _convert_arguments(cls, arguments)
        route = _routes.get(key) or _cache_route(key, _definition_route(cls, arguments))
    return route(arguments)


def _key(cls: Any, arguments: Arguments, kernel: bool = False) -> object:
    """The cache key of a call. Only calls whose tensors need no conversion find a route by it."""
    key = [cls, kernel]
    for name, value in arguments.items():
        if type(value) is ndarray:
            key += value.shape, value.dtype
        elif value is None or name in _unread_options(cls):
            key.append(type(value))
        elif name not in _tensor_names(cls):
            key += type(value), value
        elif type(value) is list and all(type(member) is ndarray for member in value):
            key.append(tuple([(member.shape, member.dtype) for member in value]))
        else:
            return None
    return tuple(key)


def _convert_arguments(
    cls: type[Op], arguments: Arguments, kernel: bool = False
) -> tuple[Arguments, object]:
    converted = binding.for_kernel(cls.descriptor, binding.bind(cls.descriptor, arguments))
    return converted, _key(cls, converted, kernel)


@functools.cache
def _tensor_names(cls: type[Op]) -> frozenset[str]:
    return frozenset(one.name for one in cls.descriptor.parameters if one.kind == "tensor")


@functools.cache
def _unread_options(cls: type[Op]) -> frozenset[str]:
    """The options that no shape rule or condition reads, and whose values the key leaves out.

    Otherwise a learning rate that differs in each call would never find its route.
    """
    descriptor = cls.descriptor
    rule = shape_rules.function_of(descriptor)
    names = [parameter.name for parameter in descriptor.parameters]
    read = {*(descriptor.contract.facts if descriptor.contract else ())}
    read.update((parameter_names(rule) or names) if rule else ())
    return frozenset(
        parameter.name
        for parameter in descriptor.parameters
        if parameter.kind in ("seed", "tensor_list")
        or (
            parameter.kind in ("real", "scalar")
            and parameter.name not in read
            and not parameter.many
        )
    )


def _cache_route(key: object, route: Callable[..., Any]) -> Callable[..., Any]:
    if len(_routes) >= _MOST_KEYS:
        _routes.clear()
    _routes[key] = route
    return route


def _specs_of(descriptor: Descriptor, arguments: Arguments) -> tuple[TensorSpec, ...]:
    """The output specs, found without the tensors' elements, so that other calls can reuse them."""
    values = binding.for_rule(descriptor, arguments)
    return definitions.specs_by_rule(
        descriptor, map_leaves(values, lambda spec: with_shape(spec, spec.shape), TensorSpec)
    )


def _kernel_route(key: object, cls: type[Op], arguments: Arguments) -> Callable[[Any], Any]:
    """A function that checks the kernel's result against the output specs."""
    descriptor = cls.descriptor
    if not any(isinstance(value, TensorList) for value in arguments.values()):
        try:
            return _cache_route(key, _result_check(descriptor, _specs_of(descriptor, arguments)))
        except NoShapeRule:
            return _cache_route(key, _result_check(descriptor, None))
        except (*BAD_CALL, AttributeError):
            # The rule may need the elements, so try again with them. A wrong call fails there.
            pass
    return _result_check(
        descriptor, eager_execution.specs_or_none(ops.from_checked_arguments(cls, arguments))
    )


def _result_check(
    descriptor: Descriptor, specs: Sequence[TensorSpec] | None
) -> Callable[[Any], Any]:
    is_single = len(descriptor.outputs) == 1 and not descriptor.outputs[0].many
    shape, dtype = specs[0] if is_single and specs else (None, None)

    def checked(result: Any) -> Any:
        if type(result) is ndarray and result.shape == shape and result.dtype is dtype:
            return result
        if not descriptor.outputs or (is_single and result is None and specs == ()):
            return None
        results = iter(eager_execution.check_results(descriptor, specs, result))
        if len(descriptor.outputs) == 1:
            return next(results) if is_single else list(results)
        if len(result) != len(descriptor.outputs):
            raise ValueError(
                f"the kernel must return {len(descriptor.outputs)} outputs, not {len(result)}"
            )
        return [
            None
            if value is None
            else [next(results) for _ in value]
            if output.many
            else next(results)
            for output, value in zip(descriptor.outputs, result, strict=True)
        ]

    return checked


class _Wanted(NamedTuple):
    """The shape and the dtype that an output must have. None allows any."""

    shape: Shape | None = None
    dtype: DType | None = None


def _definition_route(cls: type[Op], arguments: Arguments) -> Callable[[Arguments], Any]:
    descriptor = cls.descriptor
    definition = descriptor.definition
    assert definition is not None
    stated = descriptor.contract.check_arguments(arguments).outputs if descriptor.contract else {}
    arrays: list[Array] = []
    map_leaves(arguments, arrays.append, ndarray)
    # A definitionFunction must be given Variables, so it always runs as a plan.
    if isinstance(definition, Late) or _is_worth_a_plan(descriptor, arguments, arrays):
        return functools.partial(_run_as_plan, cls)
    has_halves = any(dtypes.is_half(array.dtype) for array in arrays)
    wanted = {
        output.name: _Wanted(stated.get(output.name), shape_rules.stated_dtype(output, arguments))
        for output in descriptor.outputs
    }
    if has_halves or not shape_rules.is_by_definition(descriptor):
        specs = ops.by_output(
            ops.from_checked_arguments(cls, arguments), _specs_of(descriptor, arguments)
        )
        for output, spec in zip(descriptor.outputs, specs, strict=True):
            if spec:
                wanted[output.name] = (
                    _Wanted(None, spec[0].dtype) if isinstance(spec, list) else _Wanted(*spec)
                )
    is_adjusted = has_halves or any(isinstance(value, np.generic) for value in arguments.values())
    is_single = len(descriptor.outputs) == 1 and not descriptor.outputs[0].many
    shape, dtype = wanted[descriptor.outputs[0].name] if is_single else ((-1,), None)

    def route(given: Arguments) -> Any:
        result = definition(
            **(map_leaves(given, _for_formula, (ndarray, np.generic)) if is_adjusted else given)
        )
        is_as_wanted = type(result) is ndarray and (shape is None or result.shape == shape)
        if is_as_wanted and (dtype is None or result.dtype is dtype):
            return result
        return _check_and_cast(descriptor, result, wanted, is_lenient=cls.custom_id is None)

    return route


def _is_worth_a_plan(descriptor: Descriptor, arguments: Arguments, arrays: Sequence[Array]) -> bool:
    """Small inputs may give a large output, as in a table of all pairs."""
    sizes = [array.size for array in arrays]
    if descriptor.is_random or math.prod(filter(None, sizes)) < LARGE:
        return False
    if max(sizes, default=0) < LARGE:
        with contextlib.suppress(*BAD_CALL):  # the rule may need the elements
            sizes += [spec.size or 0 for spec in _specs_of(descriptor, arguments)]
    if max(sizes, default=0) < LARGE:
        return False
    with contextlib.suppress(*BAD_CALL):  # the plan says what is wrong with the call
        values = binding.for_rule(descriptor, arguments)
        program, _ = definitions.build_in_new_program(descriptor, values)
        return sum(1 for _ in program.top.walk()) > 1  # a single op has nothing to fuse with
    return True


def _for_formula(value: Array | np.generic) -> object:
    """Options are weak, and 16-bit floats are computed in float32."""
    if isinstance(value, np.generic):
        return as_weak(value)
    return value.astype(dtypes.FLOAT32) if dtypes.is_half(value.dtype) else value


def _check_and_cast(
    descriptor: Descriptor, result: Any, wanted: Mapping[str, _Wanted], is_lenient: bool
) -> Any:
    def check_and_cast(output: Output, value: Any) -> Any:
        shape, dtype = wanted[output.name]
        if value is None or isinstance(value, TensorList):
            return value
        array = np.asarray(value)
        if array.shape != shape and not fits(array.shape, shape):
            raise ValueError(
                f"its definition gives {output.name} the shape {array.shape}, not {shape}"
            )
        if array.dtype is dtype:
            return array
        with np.errstate(under="ignore"):
            return definitions.in_dtype(array, output, dtype, is_lenient or is_weak(value))

    definitions.flatten_outputs(descriptor, result)  # which refuses None, and a wrong count
    values = [result] if len(descriptor.outputs) == 1 else result
    outputs = [
        [check_and_cast(output, member) for member in value]
        if output.many
        else check_and_cast(output, value)
        for output, value in zip(descriptor.outputs, values, strict=True)
    ]
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _run_as_plan(cls: type[Op], arguments: Arguments) -> Any:
    given = {
        name: value
        for name, value in arguments.items()
        if name != "seed" or not cls.descriptor.is_random
    }
    seed = arguments.get("seed") if cls.descriptor.is_random else None
    return _traced_expansion(cls).call_with(((), given), seed)  # type: ignore[arg-type]


@functools.cache
def _traced_expansion(cls: Any) -> Any:
    from ..formulas.expansion import (
        expand_definition,  # small calls never need it, so it loads late
    )

    def expansion(**arguments: Any) -> Any:
        trace = current_trace()
        assert trace is not None
        op = ops.from_checked_arguments(
            cls, arguments | {"seed": 0} if cls.descriptor.is_random else arguments
        )
        outputs = ops.by_output(op, expand_definition(op, program=trace.program))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    return catalogue.function(expansion)
