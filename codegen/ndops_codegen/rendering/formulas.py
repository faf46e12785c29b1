"""The private functions and the contract that are generated from an op's formulas."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..model import Body, Contract, Module, Op
from .layout import Code, Group, call, flat, literal, mapping, prefixed, statement


class Function(NamedTuple):
    name: str
    body: Body
    doc: str = ""


def name_of(op: Op, part: str) -> str:
    """What generated code calls the op's contract, conditions, definition or gradient."""
    return f"_{op.function_name}_{part}"


def helpers_of_function(op: Op) -> list[Function]:
    """The private functions that go above the op's function, in its namespace's module."""
    parts = {"conditions": op.contract and op.contract.conditions, "definition": op.definition}
    return [Function(name_of(op, part), body) for part, body in parts.items() if body]


def helpers_of_class(op: Op) -> list[Function]:
    return [Function(name_of(op, "gradient"), op.gradient)] if op.gradient else []


def bodies_of_function(op: Op) -> list[Body]:
    """All the code that the op's formulas put into its namespace's module."""
    arithmetic = op.contract.arithmetic.values() if op.contract else ()
    return [*(function.body for function in helpers_of_function(op)), *arithmetic]


def named_formulas(bodies: Iterable[Body | None]) -> list[Function]:
    """The functions of the named formulas that these bodies call."""
    return [
        Function(one.name, one.body, one.doc)
        for body in filter(None, bodies)
        for one in body.functions
    ]


def imported_by_class(op: Op) -> list[str]:
    parts = {"contract": op.contract, "definition": op.definition}
    return [name_of(op, part) for part, stated in parts.items() if stated]


def modules_called_by_functions(ops: Iterable[Op]) -> set[Module]:
    return {module for op in ops for body in bodies_of_function(op) for module in body.modules}


def modules_called_by_classes(ops: Iterable[Op]) -> set[Module]:
    return {module for op in ops if op.gradient for module in op.gradient.modules}


def contract_statement(op: Op, contract: Contract) -> str:
    """The statement that makes the op's Contract. An input with no `shape` is listed as None."""
    tensors = [name for name in contract.reads if op.parameter(name).is_tensor]
    fields: list[Code] = [literal(checked_facts(op, contract))]
    stated: dict[str, Mapping[str, object]] = {
        "inputs": {name: contract.inputs.get(name) for name in tensors},
        "outputs": contract.outputs,
    }
    fields += [prefixed(f"{field}=", mapping(shapes)) for field, shapes in stated.items() if shapes]
    if contract.arithmetic:
        lambdas = [_lambda_entry(word, body) for word, body in contract.arithmetic.items()]
        fields.append(Group("arithmetic={", lambdas, "}"))
    if contract.conditions:
        fields.append(f"conditions={name_of(op, 'conditions')}")
    if contract.forward_class:
        fields.append(f"forward=lambda: _ops.{contract.forward_class}")
    code = call(f"{name_of(op, 'contract')} = _rt.Contract", *fields)
    return statement(
        code,
        force=any(
            _is_changed_by_black(body.statements[0]) for body in contract.arithmetic.values()
        ),
    )


def _lambda_entry(word: str, body: Body) -> str:
    head = f"lambda {', '.join(body.parameters)}".strip()
    return f"{flat(literal(word))}: {head}: {body.statements[0]}"


def checked_facts(op: Op, contract: Contract) -> tuple[str, ...]:
    """What the contract's `check` is given: shapes and options, and dtypes if it uses them."""
    conditions = [contract.conditions] if contract.conditions else []
    bodies = [*conditions, *(function.body for function in named_formulas(conditions))]
    statements = [one for body in bodies for one in body.statements]
    asks = any(".dtype" in one or "is_float" in one for one in statements)
    if not (asks or contract.forward_class):
        return contract.reads
    return (
        *contract.reads,
        *(f"{name}.dtype" for name in contract.reads if op.parameter(name).is_tensor),
    )


def formula_statement(python: str, indent: int) -> str:
    """A statement that `ast.unparse` wrote, as black leaves it. It may be indented further."""
    bare = python.lstrip()
    further = len(python) - len(bare)
    return " " * further + statement(bare, indent + further, force=_is_changed_by_black(bare))


def _is_changed_by_black(python: str) -> bool:
    """black spells quotes, powers, slices and some brackets otherwise than `ast.unparse`."""
    return any(mark in python for mark in ("'", "**", ":", "e+", "return (", "= (", "for ("))
