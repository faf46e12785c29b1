"""Find where a function reads its op's slots, and what it calls them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from .syntax import (
    bare,
    enclosing,
    field,
    literal,
    occurrences,
    operands,
    text,
    variable_name,
    wrapped,
)

_MACROS = {
    "INPUT_VARIABLE": "inputs",
    "INPUT_LIST": "inputs",
    "OUTPUT_VARIABLE": "outputs",
    "OUTPUT_NULLIFIED": "outputs",
    "INT_ARG": "i_args",
    "I_ARG": "i_args",
    "T_ARG": "t_args",
    "B_ARG": "b_args",
    "D_ARG": "d_args",
    "S_ARG": "s_args",
}
_LISTS = {f"get{letter.upper()}Arguments": f"{letter}_args" for letter in "itbds"} | {
    "inputShape": "inputs"
}
_COUNT = re.compile(r"\b(?:width|num[ITBDS]|get[ITBDS]Arguments|inputShape)\b")
_VALUE_METHODS = re.compile(r"(?:template\s+)?(?:e|t|asVectorT|getBufferAsVector)\b")


class Read(NamedTuple):
    """One place where the C++ reads a slot, as in `auto axis = INT_ARG(0)`."""

    kind: str
    at: int | None
    """None where the index could not be worked out."""
    is_tail: bool
    """Whether it reads all slots from `at` on, as a loop does."""
    line: int
    code: str
    name: str = ""
    distance: int = 0
    """How many steps lie between the slot and the variable that it is named after."""
    is_conditional: bool = False
    default: bool | int | float | str | None = None
    is_negated: bool = False


class Function:
    def __init__(self, body: Node) -> None:
        self._body = body

    def reads(self) -> Iterator[Read]:
        for name in occurrences(self._body, "|".join([*_MACROS, *_LISTS])):
            word, parent = text(name), name.parent
            if parent is None:
                continue
            if word in _MACROS and parent.type == "call_expression":
                yield self._read(
                    _MACROS[word], parent, next(iter(operands(field(parent, "arguments"))), name)
                )
            elif word == "inputShape":
                if text(field(parent, "operator")) != "->":
                    continue  # a local of that name, not a shape function's list
                yield from (
                    access._replace(name="")
                    for access in self._uses("inputs", name)
                    if not access.is_tail or access.at
                )
            elif word in _LISTS and parent.parent is not None:
                yield from self._uses(_LISTS[word], parent.parent)

    def _uses(self, kind: str, node: Node, may_follow: bool = True) -> Iterator[Read]:
        """What is read through `node`, an expression for a whole list."""
        for _, parent in enclosing(node, self._body):
            if parent.type not in ("parenthesized_expression", "pointer_expression"):
                break
            node = parent
        parent = node.parent or node
        method = text(field(parent, "field")) if parent.type == "field_expression" else ""
        if method == "at" and parent.parent is not None:
            yield self._read(kind, parent.parent, operands(field(parent.parent, "arguments"))[0])
        elif parent.type == "subscript_expression":
            yield self._read(kind, parent, operands(field(parent, "indices"))[0])
        elif method not in ("size", "empty"):
            whole = self._described(kind, node, 0, True)
            if parent.type != "init_declarator" or not may_follow or not whole.name:
                yield whole
                return
            # A copy of the list may be used only by fixed indices.
            for use in occurrences(self._body, whole.name):
                if use.start_byte > parent.end_byte:
                    for access in self._uses(kind, use, may_follow=False):
                        yield whole if access.is_tail and not access.at else access

    def _read(self, kind: str, node: Node, index: Node) -> Read:
        at, is_tail = self._index(index, depth=0)
        return self._described(kind, node, None if at is None or at < 0 else at, is_tail)

    def _index(self, node: Node, depth: int) -> tuple[int | None, bool]:
        """An index's first value, and whether a loop takes it further."""
        node = bare(node)
        value = literal(node)
        if type(value) is int:
            return value, False
        if node.type == "conditional_expression":  # take the layout with every optional slot
            sides = [self._index(part, depth + 1)[0] for part in operands(node)[1:] if depth < 8]
            return (None if None in sides else max(filter(None, sides), default=0)), False
        parts = operands(node)
        if depth < 8 and node.type == "binary_expression":
            (left, left_runs), (right, right_runs) = (
                self._index(part, depth + 1) for part in parts
            )
            sign = text(field(node, "operator"))
            if left is not None and right is not None and sign in ("+", "-", "*"):
                return {"+": left + right, "-": left - right, "*": left * right}[
                    sign
                ], left_runs or right_runs
            return None, left_runs or right_runs
        if node.type == "update_expression":
            at, runs = self._index(parts[0], depth + 1)
            return (at + 1 if at is not None and text(node).startswith("++") else at), runs
        return (
            self._variable(node, depth)
            if depth < 8 and node.type == "identifier"
            else (None, False)
        )

    def _variable(self, use: Node, depth: int) -> tuple[int | None, bool]:
        """A variable's value where it is used, by following what comes before: `count++` too."""
        at, since = None, self._body
        for occurrence in occurrences(self._body, text(use)):
            parent = occurrence.parent
            if occurrence.start_byte >= use.start_byte or parent is None:
                break
            if (value := _value_given(occurrence)) is not None:
                at, since = self._index(value, depth + 1)[0], parent
            elif (
                parent.type == "update_expression" and at is not None and not _is_loop_step(parent)
            ):
                at += 1 if "++" in text(parent) else -1
        loops = (
            parent
            for _, parent in enclosing(use, self._body)
            if parent.type in ("for_statement", "while_statement", "for_range_loop")
        )
        changes = (
            occurrence.parent for loop in loops for occurrence in occurrences(loop, text(use))
        )
        return at, any(
            change
            and change != since
            and change.type in ("update_expression", "assignment_expression")
            for change in changes
        )

    def _described(self, kind: str, node: Node, at: int | None, is_tail: bool) -> Read:
        read = Read(kind, at, is_tail, node.start_point.row + 1, text(node))
        may_name = True
        for child, parent in enclosing(node, self._body):
            if parent.type in ("conditional_expression", "if_statement") and child != field(
                parent, "condition"
            ):
                if not read.is_conditional and self._counts(field(parent, "condition")):
                    read = read._replace(default=self._default(parent, child, read, may_name))
                read = read._replace(is_conditional=True)
            elif (
                parent.type == "binary_expression"
                and text(field(parent, "operator")) == "&&"
                and child == field(parent, "right")
            ):
                read = read._replace(is_conditional=True)
            elif may_name:
                read, may_name = _step_outward(read, child, parent)
        return read

    def _counts(self, condition: Node | None) -> bool:
        """Whether a condition asks how many slots there are, maybe by way of a variable."""
        if condition is None or _COUNT.search(text(condition)):
            return condition is not None
        names = {text(occurrence) for occurrence in occurrences(condition, r"\w+")}
        given = (
            _value_given(occurrence)
            for name in names
            for occurrence in occurrences(self._body, name)
        )
        return any(_COUNT.search(text(value)) for value in given)

    def _default(
        self, guard: Node, branch: Node, read: Read, is_plain: bool
    ) -> bool | int | float | str | None:
        """The other side of `?:`, or what the variable held before an `if`."""
        value = None
        if guard.type == "conditional_expression" and is_plain:
            value = literal(
                field(
                    guard, "alternative" if branch == field(guard, "consequence") else "consequence"
                )
            )
        elif guard.type == "if_statement" and read.name and not read.distance:
            earlier = [
                occurrence
                for occurrence in occurrences(self._body, read.name)
                if occurrence.start_byte < guard.start_byte
            ]
            value = literal(_value_given(earlier[0])) if earlier else None
        return (not value) if read.is_negated and value is not None else value


def _is_loop_step(update: Node) -> bool:
    return update.parent is not None and update.parent.type in ("for_statement", "comma_expression")


def _value_given(name: Node) -> Node | None:
    """The value, if `name` is being declared with one or assigned one."""
    parent = name.parent
    if (
        parent is not None
        and parent.type == "init_declarator"
        and name == field(parent, "declarator")
    ):
        value = field(parent, "value")
        is_bracketed = value is not None and value.type in ("argument_list", "initializer_list")
        return next(iter(operands(value)), None) if is_bracketed else value
    if (
        parent is not None
        and parent.type == "assignment_expression"
        and name == field(parent, "left")
    ):
        return field(parent, "right") if text(field(parent, "operator")) == "=" else None
    return None


def _step_outward(read: Read, child: Node, parent: Node) -> tuple[Read, bool]:
    """Follow a slot's value one step outward. The flag says whether a name may still come."""
    further = read._replace(distance=read.distance + 1)
    if parent.type == "init_declarator" or (
        parent.type == "assignment_expression" and child == field(parent, "right")
    ):
        return read._replace(
            name=variable_name(field(parent, "declarator") or field(parent, "left"))
        ), False
    if wrapped(parent) is not None or parent.type == "pointer_expression":
        return read, True
    if parent.type == "unary_expression" and text(field(parent, "operator")) == "!":
        return read._replace(is_negated=not read.is_negated), True
    if parent.type == "binary_expression" and text(field(parent, "operator")) in ("==", "!=", ">"):
        is_flag = literal(field(parent, "right")) in (0, 1) and read.kind != "inputs"
        return further._replace(
            is_negated=text(parent).replace(" ", "").endswith(("==0", "!=1"))
        ), is_flag
    if parent.type == "field_expression":
        return further, bool(_VALUE_METHODS.match(text(field(parent, "field"))))
    if parent.type == "call_expression" and child == field(parent, "function"):
        return read, True
    if parent.type == "argument_list" and len(operands(parent)) == 1 and parent.parent is not None:
        added_to = re.fullmatch(
            r"(\w+)\.(?:push_back|emplace_back)", text(field(parent.parent, "function"))
        )
        if added_to:
            return (read if read.is_tail else further)._replace(name=added_to[1]), False
        return read, wrapped(parent.parent) is not None
    return read, False
