"""Call the kernel of a user's op on arrays, and check the call and its result."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from numpy import ndarray

from ..errors import BAD_CALL, NoShapeRule
from ..ir.current_trace import current_trace, tracing
from ..signature.descriptor import Descriptor
from ..values.specs import TensorSpec
from ..values.types import TensorList
from . import eager_execution
from . import op as ops
from .definition_calls import run_definition
from .op import Arguments, Op
from .route_keys import cache_route, convert_arguments, find_route, key_of, specs_of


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
    key = key_of(cls, arguments, kernel=True)
    checked = find_route(key)
    if checked is None:
        arguments, key = convert_arguments(cls, arguments, kernel=True)
        checked = find_route(key) or _kernel_route(key, cls, arguments)
    return checked(kernel(**arguments))


def _kernel_route(key: object, cls: type[Op], arguments: Arguments) -> Callable[[Any], Any]:
    """A function that checks the kernel's result against the output specs."""
    descriptor = cls.descriptor
    eager_execution.check_named_kernel(descriptor)
    if not any(isinstance(value, TensorList) for value in arguments.values()):
        try:
            return cache_route(key, _result_check(descriptor, specs_of(descriptor, arguments)))
        except NoShapeRule:
            return cache_route(key, _result_check(descriptor, None))
        except (*BAD_CALL, AttributeError):
            # The rule may need the elements, so try again with them. A wrong call fails there.
            pass
    return _result_check(
        descriptor, eager_execution.specs_or_none(ops.from_checked_arguments(cls, arguments))
    )


def _result_check(
    descriptor: Descriptor, specs: Sequence[TensorSpec] | None
) -> Callable[[Any], Any]:
    is_single = descriptor.gives_one_value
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
