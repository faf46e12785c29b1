"""Run an op on arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import GraphError, NoShapeRule, OpError
from ..signature.kernel_module import call_by_name
from ..values import convert
from ..values.types import Array, TensorList
from .holding import runs_users_code, with_ruled_dtypes
from .op import Op, arguments_of, explained, resolved
from .variable import variables_in


def execute(op: Op) -> tuple[Array, ...]:
    """Run an op on its arrays, as `Nd4j.exec` does, and return the outputs that are present.

    Results are copied into any outputs that the builder was given.
    """
    if not isinstance(op, Op):
        raise TypeError(f"execute takes an op, such as ops.Roll(x, 2), not {type(op).__name__}")
    if list(variables_in(arguments_of(op))):
        raise GraphError(f"{op!r} has Variables among its arguments; run their graph instead")
    results = computed(op)
    if runs_users_code(op):
        results = tuple(with_ruled_dtypes(op, results))
    return _store(op, results) if op.__ndops__.destinations else results


def computed(op: Op) -> tuple[Any, ...]:
    """The outputs that are present, just as the kernel gives them."""
    try:
        return flatten(op, op.compute(**op.__convention__.for_kernel(op)))
    except Exception as error:
        raise explained_failure(op, error) from error


def flatten(op: Op, result: Any) -> tuple[Any, ...]:
    """What `compute` returned, as one array for each output that is present."""
    outputs = resolved(op).descriptor.outputs
    if not outputs:
        return ()
    if len(outputs) == 1 and not outputs[0].many:
        result = result if type(result) is tuple and len(result) == 1 else (result,)
        if result[0] is None:
            raise ValueError("the kernel returned None")
    elif not isinstance(result, (tuple, list)):
        raise ValueError(f"the kernel must return a tuple or list, not {convert.describe(result)}")
    return tuple(
        output if isinstance(output, TensorList) else np.asarray(output)
        for output in result
        if output is not None
    )


def _store(op: Op, results: tuple[Array, ...]) -> tuple[Array, ...]:
    declared = resolved(op)
    descriptor = declared.descriptor
    pairs = list(zip(results, op.__ndops__.destinations, strict=False))
    for result, destination in pairs:
        if result.squeeze().shape != destination.squeeze().shape:
            raise OpError(
                f"{op.op_name}: the result has shape {result.shape}, "
                f"but the output given has {destination.shape}"
            )
        if not destination.flags.writeable:
            raise OpError(f"{op.op_name}: the output given is read-only")
    blend = getattr(descriptor.kernels, f"{descriptor.function_name}_into", None)
    # A result may be a view of an input that an earlier output overwrites.
    for result, destination in [(result.copy(), destination) for result, destination in pairs]:
        result = result.reshape(destination.shape)
        if blend:
            given = {**arguments_of(declared), "result": result, "output": destination}
            result = call_by_name(blend, given)
        np.copyto(destination, result, casting="unsafe")
    return (*op.__ndops__.destinations[: len(results)], *results[len(pairs) :])


def explained_failure(op: Op, error: Exception) -> Exception:
    """The clearest account of a failed run. A shape rule's words beat NumPy's."""
    failure = explained(op, error)
    if type(failure) is OpError and failure is not error and op.descriptor.kernels:
        try:
            op.output_specs()
        except OpError as from_rule:
            return failure if isinstance(from_rule, NoShapeRule) else from_rule
    if failure is error:
        raise error
    return failure
