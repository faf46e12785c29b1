"""Put the nodes of an op's definition in the op's place."""

from __future__ import annotations

from ..ir.program import Program
from ..ir.variable import Variable, map_leaves, variables_in
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..ops.op import Arguments, Op
from ..signature import binding
from ..values.specs import TensorSpec
from . import definitions
from .operations import widen_half
from .weak_values import is_weak


def converted_arguments(op: Op) -> Arguments:
    """An op's arguments as its definition takes them: tensors in the dtypes of its kernel."""
    arguments = op.arguments
    compared = [
        parameter.name for parameter in op.descriptor.parameters if parameter.dtypes == "comparable"
    ]
    for name, value in binding.for_rule(op.descriptor, arguments).items():
        if name in compared and {value.dtype.kind, arguments[name].dtype.kind} <= {"i", "u"}:
            continue  # a cast could wrap it
        if isinstance(value, list):
            arguments[name] = list(map(_converted, arguments[name], value))
        elif isinstance(value, TensorSpec):
            arguments[name] = _converted(arguments[name], value)
        else:
            arguments[name] = value
    if "dtype" in arguments and binding.summands(op.descriptor, op.arguments):
        # The inputs have been cast to that dtype already.
        arguments["dtype"] = None
    return arguments


def _converted(value: object, spec: TensorSpec) -> object:
    if isinstance(value, Variable) and value.dtype != spec.dtype and spec.dtype.kind != "U":
        return catalogue.base.cast(value, spec.dtype)
    return value


def expand_definition(
    op: Op, arguments: Arguments | None = None, program: Program | None = None
) -> list[Variable]:
    """Add the nodes of the op's definition, and return the Variables for its outputs.

    `arguments` must be in the form that `converted_arguments` gives. `program` is needed only if
    the op has no Variable among its arguments.
    """
    program = program or next(variables_in(ops.arguments_of(op))).program
    given = converted_arguments(op) if arguments is None else arguments
    results = definitions.build(op.descriptor, map_leaves(given, widen_half), program)
    specs = [output.spec for output in op.__ndops__.outputs] or op.output_specs()
    if len(results) != len(specs):
        raise ValueError(f"its definition gives {len(results)} outputs, and not {len(specs)}")
    outputs = []
    for (output, value), spec in zip(results, specs, strict=True):
        is_lenient = ops.is_from_catalogue(op) or is_weak(value)
        variable = definitions.as_variable(value, program)
        outputs.append(definitions.in_dtype(variable, output, spec.dtype, is_lenient))
    return outputs
