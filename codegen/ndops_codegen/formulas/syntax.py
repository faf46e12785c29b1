"""Read a formula's text as Python syntax. Nothing here decides what is allowed."""

from __future__ import annotations

import ast
import contextlib
import warnings

from ..problems import Place

MAX_LENGTH = 2000
MAX_DEPTH = 40
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class FormulaError(Exception):
    """What is wrong with a formula. `rule` is one of lint's."""

    def __init__(self, rule: str, message: str) -> None:
        self.rule, self.message = rule, message
        self.place: Place | None = None
        """Where it is, if that is not in the field that is being checked."""


def bad_grammar(message: str) -> FormulaError:
    return FormulaError("gradient-grammar", message)


def bad_name(message: str) -> FormulaError:
    return FormulaError("gradient-name", message)


def statements(text: str) -> list[ast.stmt]:
    """A line may end inside a statement, or between two."""
    if len(text) > MAX_LENGTH:
        raise FormulaError("too-large", f"it is longer than the limit of {MAX_LENGTH} characters")
    lines = [line.strip() for line in text.splitlines()]
    with warnings.catch_warnings(action="ignore"):
        with contextlib.suppress(*_UNREADABLE):
            if "#" not in text:  # a comment would swallow the lines after it
                return ast.parse(" ".join(lines).strip()).body
        try:
            return ast.parse("\n".join(lines).strip()).body
        except _UNREADABLE as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise bad_grammar(f"it is not an expression, and cannot be read: {cause}") from None


def expression(text: str) -> ast.expr:
    match statements(text):
        case [ast.Expr(value)]:
            return value
    raise bad_grammar("it is not an expression; name a value in `let`")


def conditions(text: str) -> list[ast.expr]:
    listed = statements(text)
    found = [statement.value for statement in listed if isinstance(statement, ast.Expr)]
    if len(found) < len(listed):
        raise bad_grammar("it takes conditions, such as `n % 2 == 0`")
    return found


def assignments(text: str) -> list[ast.Assign]:
    listed = statements(text)
    found = [one for one in listed if isinstance(one, ast.Assign) and len(one.targets) == 1]
    if len(found) < len(listed):
        raise bad_grammar("it takes the form name = formula")
    return found


def is_public(name: str) -> bool:
    """Generated code keeps the names that start with an underscore for itself."""
    return name.isascii() and name.isidentifier() and not name.startswith("_")


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def dotted(node: ast.expr) -> list[str]:
    """The names in `a.b.c`, and none for any other expression."""
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.insert(0, node.attr)
        node = node.value
    return [node.id, *parts] if isinstance(node, ast.Name) else []


def excerpt(node: ast.AST) -> str:
    try:
        return repr(ast.unparse(node)[:60])
    except RecursionError:
        return type(node).__name__


def python(node: ast.AST) -> str:
    """The source of what the translator built. It is refused if Python would object to it."""
    source = ast.unparse(ast.fix_missing_locations(node))
    try:
        with warnings.catch_warnings(action="error"):
            compile(f"def _(): {source}", "<formula>", "exec")
    except _UNREADABLE as error:
        raise bad_grammar(str(getattr(error, "msg", "it is nested too deeply"))) from None
    return source
