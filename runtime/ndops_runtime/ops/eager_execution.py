"""Run an op on arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import GraphError, NoShapeRule, OpError
from ..formulas.definitions import runs_by_definition
from ..ir.variable import variables_in
from ..public_paths import public
from ..signature.descriptor import Descriptor
from ..signature.kernel_functions import call_by_name
from ..values import convert
from ..values.arrays import array_for_spec
from ..values.specs import TensorSpec
from ..values.types import Array, TensorList
from .op import (
    Op,
    arguments_of,
    as_specs,
    error_naming_call,
    generated_class,
    overrides,
    underlying_op,
)


@public("ndops")
def execute(op: Op) -> tuple[Array, ...]:
    """Run an op on its arrays, as `Nd4j.exec` does, and return the outputs that are present.

    Results are copied into any outputs that the builder was given.
    """
    if not isinstance(op, Op):
        raise TypeError(f"execute takes an op, such as ops.Roll(x, 2), not {type(op).__name__}")
    if list(variables_in(arguments_of(op))):
        raise GraphError(f"{op!r} has Variables among its arguments; run their graph instead")
    is_checked = runs_users_code(op) and not is_plain_definition(op)
    results = compute_outputs(op, specs_or_none(op) if is_checked else None)
    return _store(op, results) if op.__ndops__.destinations else results


def runs_users_code(op: Op) -> bool:
    if op.custom_id is None:
        return False
    is_only_linked = op.descriptor.links_to and not op.descriptor.kernels
    return not is_only_linked or type(op) is not generated_class(op)


def is_plain_definition(op: Op) -> bool:
    """Whether the op is only its definition: it has no kernel, and no subclass changes it."""
    is_changed = overrides(op, "compute") or overrides(op, "output_specs")
    return not (is_changed or op.descriptor.links_to) and runs_by_definition(op.descriptor)


def specs_or_none(op: Op) -> Sequence[TensorSpec] | None:
    """The op's output specs, or None if it has no shape rule and so runs only on arrays."""
    try:
        return as_specs(op.output_specs())
    except NoShapeRule:
        return None


def compute_outputs(op: Op, specs: Sequence[TensorSpec] | None = None) -> tuple[Any, ...]:
    """Run the op's `compute`, and return its outputs in a flat tuple. `specs` are to check them."""
    try:
        check_named_kernel(op.descriptor)
        arguments = op.__convention__.for_kernel(op)
        if op.descriptor.contract:
            op.descriptor.contract.check_arguments(arguments)
        return check_results(underlying_op(op).descriptor, specs, op.compute(**arguments))
    except Exception as error:
        raise error_for_failed_run(op, error) from error


def check_named_kernel(descriptor: Descriptor) -> None:
    """A ufunc would take a surplus argument for `out`, and overwrite the caller's array."""
    kernel, count = descriptor.named_kernel and descriptor.kernel, len(descriptor.parameters)
    if isinstance(kernel, np.ufunc) and kernel.nin != count:
        raise ValueError(f"{kernel.__name__} takes {kernel.nin} inputs, but the op has {count}")


def check_results(
    descriptor: Descriptor, specs: Sequence[TensorSpec] | None, result: Any
) -> tuple[Any, ...]:
    """Check a kernel's result against its specs.

    A dtype of the right kind is cast to the spec's.
    """
    results = (
        () if specs is not None and not specs and result is None else flatten(descriptor, result)
    )
    if specs is None:
        return results
    if len(results) != len(specs):
        raise ValueError(
            f"the kernel gave {len(results)} outputs, where its specs promise {len(specs)}"
        )
    subject = f"{descriptor.name}'s result does not fit its output_specs"
    return tuple(
        value if isinstance(value, TensorList) else array_for_spec(value, spec, subject)
        for value, spec in zip(results, specs, strict=True)
    )


def flatten(descriptor: Descriptor, result: Any) -> tuple[Any, ...]:
    """What `compute` returned, as a flat tuple of arrays. Absent outputs are left out."""
    outputs = descriptor.outputs
    if not outputs:
        return ()
    if descriptor.gives_one_value:
        result = result if type(result) is tuple and len(result) == 1 else (result,)
        if result[0] is None:
            raise ValueError("the kernel returned None")
    elif not isinstance(result, (tuple, list)):
        raise ValueError(f"the kernel must return a tuple or list, not {convert.describe(result)}")
    elif len(outputs) > 1 and any(output.many for output in outputs):
        pairs = zip(outputs, result, strict=True)
        result = [one for output, value in pairs for one in (value if output.many else [value])]
    return tuple(
        output if isinstance(output, TensorList) else np.asarray(output)
        for output in result
        if output is not None
    )


def _store(op: Op, results: tuple[Array, ...]) -> tuple[Array, ...]:
    """Copy the results into the output arrays that the builder was given."""
    declared = underlying_op(op)
    pairs = list(zip(results, op.__ndops__.destinations, strict=False))
    for result, destination in pairs:
        if result.squeeze().shape != destination.squeeze().shape:
            raise OpError(
                f"{op.op_name}: the result has shape {result.shape}, "
                f"but the output given has {destination.shape}"
            )
        if not destination.flags.writeable:
            raise OpError(f"{op.op_name}: the output given is read-only")
    blend = declared.descriptor.rule("into")
    # A result may be a view of an input that an earlier output overwrites.
    for result, destination in [(result.copy(), destination) for result, destination in pairs]:
        result = result.reshape(destination.shape)
        if blend:
            given = {**arguments_of(declared), "result": result, "output": destination}
            result = call_by_name(blend, given)
        np.copyto(destination, result, casting="unsafe")
    return (*op.__ndops__.destinations[: len(results)], *results[len(pairs) :])


def error_for_failed_run(op: Op, error: Exception) -> Exception:
    """The error to raise for a failed run.

    If the shape rule also refuses the call, its message is used, since it is clearer than NumPy's.
    An op that a definition calls has explained its own failure already.
    """
    failure = error_naming_call(op, error)
    has_rule = op.descriptor.kernels or op.descriptor.definition
    if type(failure) is OpError and not isinstance(error, OpError) and has_rule:
        try:
            op.output_specs()
        except OpError as from_rule:
            return failure if isinstance(from_rule, NoShapeRule) else from_rule
    if failure is error:
        raise error
    return failure
