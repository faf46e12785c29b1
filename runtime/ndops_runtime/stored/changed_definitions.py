"""Refuse a stored call of a user's op, if its definition no longer gives what it gave.

Formats 1 and 2 divided integers and mixed dtypes as ND4J does. The arguments of a catalogue's op
can be restated to say so, but those of a definition cannot: the rule applies inside it.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

from ..errors import BAD_CALL, GraphError
from ..formulas import definitions
from ..formulas.operations import any_variable
from ..ops.op import Op, is_from_catalogue
from ..signature import binding, nd4j_dtypes
from ..signature.descriptor import Descriptor
from ..signature.nd4j_conventions import follows_nd4j


def check_unchanged(cls: type[Op], stored: Mapping[str, Any], version: int) -> None:
    descriptor = cls.descriptor
    if cls.custom_id is None or not descriptor.definition or not follows_nd4j(version):
        return
    defaults = {parameter.name: parameter.default for parameter in descriptor.parameters}
    change = None
    with contextlib.suppress(*BAD_CALL):  # loading goes on, and says what is wrong with the call
        change = _change_in(descriptor, {**defaults, **stored})
    if change:
        raise GraphError(
            f"{descriptor.function_name} was stored by an earlier ndops, and would now give other "
            f"values: {change}. Write that in its definition, and generate it again"
        )


def _change_in(descriptor: Descriptor, arguments: Mapping[str, Any]) -> str | None:
    if not definitions.runs_by_definition(descriptor):
        return None
    program, _ = definitions.build_in_new_program(
        descriptor, binding.for_rule(descriptor, arguments)
    )
    if program.divides_integers:
        return "`/` truncated integers, as divide(a, b) does"
    for node in list(program.top.nodes):
        op = node.call
        if not is_from_catalogue(op):
            if change := _change_in(op.descriptor, op.arguments):
                return change
            continue
        changed = nd4j_dtypes.changed_arguments(op.descriptor, op.arguments)
        dtype = changed.pop("dtype", None)
        if any_variable(*changed.values()):
            return f"{op.descriptor.function_name} cast its operands to the dtype of the first"
        if dtype is not None and dtype != node.outputs[0].dtype:
            return f"{op.descriptor.function_name} gave {dtype}"
    return None
