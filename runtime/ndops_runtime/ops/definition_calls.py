"""Run an op's definition on arrays: small ones in plain Python, and large ones as a plan."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..errors import BAD_CALL
from ..formulas import definitions
from ..formulas.weak_values import as_weak, is_weak
from ..ir.current_trace import current_trace, tracing
from ..ir.variable import leaves_in, map_leaves
from ..signature import binding, shape_rules
from ..signature.descriptor import Descriptor, Output
from ..signature.kernel_functions import LazyFunction
from ..values import dtypes
from ..values.specs import Shape, fits
from ..values.types import Array, DType, TensorList
from . import op as ops
from .catalogue import catalogue
from .op import Arguments, Op
from .route_keys import cache_route, convert_arguments, find_route, key_of, specs_of

LARGE = 2**18
"""From this many elements on, a definition runs as a plan, in blocks that fit the cache."""


def run_definition(cls: type[Op], /, **arguments: Any) -> Any:
    if current_trace() is not None:
        with tracing(None):
            return run_definition(cls, **arguments)
    route = find_route(key_of(cls, arguments))
    if route is None:
        arguments, key = convert_arguments(cls, arguments)
        route = find_route(key) or cache_route(key, _definition_route(cls, arguments))
    return route(arguments)


class _Wanted(NamedTuple):
    """The shape and the dtype that an output must have. None allows any."""

    shape: Shape | None = None
    dtype: DType | None = None


def _definition_route(cls: type[Op], arguments: Arguments) -> Callable[[Arguments], Any]:
    descriptor = cls.descriptor
    definition = descriptor.definition
    assert definition is not None
    stated = descriptor.contract.check_arguments(arguments).outputs if descriptor.contract else {}
    arrays = leaves_in(arguments, ndarray)
    # A definitionFunction must be given Variables, so it always runs as a plan.
    if isinstance(definition, LazyFunction) or _is_worth_a_plan(descriptor, arguments, arrays):
        return functools.partial(_run_as_plan, cls)
    has_halves = any(dtypes.is_half(array.dtype) for array in arrays)
    wanted = {
        output.name: _Wanted(stated.get(output.name), shape_rules.stated_dtype(output, arguments))
        for output in descriptor.outputs
    }
    if has_halves or not shape_rules.is_by_definition(descriptor):
        specs = ops.by_output(
            ops.from_checked_arguments(cls, arguments), specs_of(descriptor, arguments)
        )
        for output, spec in zip(descriptor.outputs, specs, strict=True):
            if spec:
                wanted[output.name] = (
                    _Wanted(None, spec[0].dtype) if isinstance(spec, list) else _Wanted(*spec)
                )
    is_adjusted = has_halves or any(isinstance(value, np.generic) for value in arguments.values())
    is_single = descriptor.gives_one_value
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
            sizes += [spec.size or 0 for spec in specs_of(descriptor, arguments)]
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
    # Small calls never need it, so it loads late.
    from ..formulas.expansion import expand_definition

    def expansion(**arguments: Any) -> Any:
        trace = current_trace()
        assert trace is not None
        op = ops.from_checked_arguments(cls, arguments)
        if cls.descriptor.is_random:  # the caller's generator picks the draw of each run
            seed = trace.program.new_seed(op, None)
            op = ops.from_checked_arguments(cls, arguments | {"seed": seed})
        outputs = ops.by_output(op, expand_definition(op, program=trace.program))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    return catalogue.function(expansion)
