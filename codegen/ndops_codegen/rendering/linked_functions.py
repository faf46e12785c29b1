"""The expressions that templates/linked_call.jinja puts into a linked op's function."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model import CATALOGUE, Module, Op, Parameter, Role, SlotKind, ValueKind
from .functions import IS_TRACING, MOST_TESTS
from .layout import WIDTH, Code, call, flat, lay_out, prefixed, tuple_of
from .renamed_calls import Renamed, renaming_of

_TESTS = {
    ValueKind.INTEGER: "is_integer",
    ValueKind.SEED: "is_integer",
    ValueKind.REAL: "is_number",
    ValueKind.SCALAR: "is_number",
    ValueKind.BOOLEAN: "is_boolean",
    ValueKind.TEXT: "is_text",
    ValueKind.DTYPE: "is_dtype",
}


class DirectCall(NamedTuple):
    """The code by which a linked function calls the catalogue's function without using slots."""

    steps: list[Code]
    """For each option that has several names: an assignment that picks the one that is set."""
    test: str
    call: Code


def is_only_linked(op: Op) -> bool:
    """Whether the catalogue's function computes it. A patch may give it a kernel of its own."""
    return op.link is not None and not op.kernel_module and not op.is_defined


def catalogue_modules(ops: Iterable[Op]) -> set[Module]:
    return {Module(CATALOGUE, op.link.namespace) for op in ops if op.link and is_only_linked(op)}


def graph_test(op: Op) -> str:
    """The `if` line under which the function adds a graph node, or "" if it never does."""
    assert op.link is not None
    inputs = {one.name: one for one in op.link.parameters if one.input_index is not None}
    takers = [one for one in op.parameters if one.input_index is not None or one.means in inputs]
    tests: list[Code] = [
        f"_rt.{'any_variable' if one.is_variadic else 'is_variable'}({one.name})" for one in takers
    ]
    # Where the catalogue's function looks for Variables within every list, so must this one.
    if len(inputs) > MOST_TESTS or any(one.is_tensors for one in inputs.values()):
        tests = [call("_rt.any_variable", *(one.name for one in takers))] if takers else []
    # As in `functions.graph_test`, such a result must not be frozen into a trace as a constant.
    if op.outputs and (op.is_random or _takes_no_tensor(op.link)):
        tests.append(IS_TRACING)
    return _if("or", tests)


def _takes_no_tensor(target: Op) -> bool:
    return all(parameter.kind.is_option for parameter in target.parameters)


def direct_call(op: Op) -> DirectCall | None:
    assert op.link is not None
    renaming = renaming_of(op, op.link)
    if renaming is None:
        return None
    steps, tests, arguments = [], [], []
    for renamed in renaming.arguments:
        meant, givers = renamed.meant, renamed.givers
        value = givers[0].name
        if len(givers) > 1 or renamed.parts:
            value = _free_name(meant.name, op)
            steps.append(_first_that_is_set(value, renamed))
        tests += _tests_of(renamed, value, op.link)
        arguments.append(f"{meant.name}={value}")
    tests += map(_is_left_out, renaming.unused)
    code = call(f"{Module(CATALOGUE, op.link.namespace).alias}.{op.link.function_name}", *arguments)
    if op.result_name:
        code = call(op.result_name, prefixed("*", code))
    elif _takes_no_tensor(op.link) and op.outputs and not op.outputs[0].many:
        code = call("_rt.other_result", code)  # with no tensor, type checkers cannot tell its type
    if len(tests) == 1:
        tests = [tests[0][1:-1] if tests[0].startswith("(") else tests[0]]
    return DirectCall(steps, _if("and", tests), code)


def _first_that_is_set(local: str, renamed: Renamed) -> Code:
    values = [giver.name for giver in renamed.names]
    if renamed.parts:
        values.append(flat(tuple_of([part.name for part in renamed.parts])))
    line = f"{local} = {values[-1]} if {values[0]} is None else {values[0]}"
    if len(values) == 2 and len(f"    {line}") <= WIDTH:
        return line
    return call(f"{local} = _rt.first_given", *values)


def _free_name(name: str, op: Op) -> str:
    return _free_name(f"{name}_", op) if name in op.parameters_by_name else name


def _tests_of(renamed: Renamed, value: str, target: Op) -> list[str]:
    """The tests under which passing the value by keyword means the same as using its slot."""
    meant, givers = renamed.meant, renamed.givers
    if meant.is_tensors:
        test = f"_rt.is_list({value})"
    elif not meant.kind.is_option or not any(giver.slots for giver in givers):
        return [] if meant.is_nullable else [f"{value} is not None"]
    elif meant.many or meant.width:
        test = f"_rt.are_integers({value}{f', {meant.width}' if meant.width else ''})"
    elif meant.choices:
        test = f"_rt.is_text({value})"
    elif meant.kind == ValueKind.SCALAR and _may_become_float(givers, target):
        test = f"_rt.is_fraction({value})"
    else:
        test = f"_rt.{_TESTS[meant.kind]}({value})"
    return [f"({value} is None or {test})" if meant.is_nullable else test]


def _may_become_float(givers: Sequence[Parameter], target: Op) -> bool:
    """A tArg turns an integer into a float, which can change the dtype of the result."""
    slots = [slot for giver in givers for slot in giver.slots]
    return any(slot.kind == SlotKind.T_ARGS and target.argument_at(slot) for slot in slots)


def _is_left_out(parameter: Parameter) -> str:
    if parameter.is_variadic:
        return f"not {parameter.name}"
    is_switch = parameter.meaning and parameter.meaning.role == Role.NOT_IN_PLACE
    return f"{parameter.name} is {'False' if is_switch else 'None'}"


def _if(operator: str, tests: Sequence[Code]) -> str:
    """An `if` line, wrapped as black would wrap it, since black itself is slow to load."""
    terms = list(map(flat, tests))
    line = f" {operator} ".join(terms)
    if len(f"    if {line}:") <= WIDTH:
        return f"if {line}:" if tests else ""
    if len(tests) == 1:
        return lay_out(prefixed("if ", tests[0]), 4, ":")
    if len(tests) == 2 and terms[1].startswith("("):
        return f"if {terms[0]} {operator} (\n        {terms[1][1:-1]}\n    ):"
    if len(tests) == 2 and terms[1] != IS_TRACING:
        return f"if {line}:"  # black splits two terms in many ways, so leave it to black
    if len(f"        {line}") > WIDTH:
        lines = [tests[0], *(prefixed(f"{operator} ", test) for test in tests[1:])]
        line = "\n        ".join(lay_out(one, 8) for one in lines)
    return f"if (\n        {line}\n    ):"
