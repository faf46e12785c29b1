"""Write a formula's tree as Python."""

from __future__ import annotations

from ..formulas import (
    Binary,
    Call,
    Callee,
    Constant,
    Expression,
    Items,
    Name,
    Operator,
    Pick,
    Prefix,
    Unary,
)
from .layout import flat, literal

# Python's precedences, loosest first.
_ANY, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(8)
_PRECEDENCE = {
    Operator.ADD: _SUM,
    Operator.SUBTRACT: _SUM,
    Operator.MULTIPLY: _PRODUCT,
    Operator.DIVIDE: _PRODUCT,
    Operator.FLOOR_DIVIDE: _PRODUCT,
    Operator.MODULO: _PRODUCT,
    Operator.MATMUL: _PRODUCT,
    Operator.POWER: _POWER,
}
_EQUALITIES = {Operator.EQUAL: "equals", Operator.NOT_EQUAL: "not_equals"}


def module_alias(namespace: str) -> str:
    """What code imports one of its package's own namespaces as."""
    clashes = namespace in ("rt", "builtins", "typing") or namespace.endswith("kernels")
    return f"_{namespace}_" if clashes else f"_{namespace}"


def function_of(callee: Callee) -> str:
    module = module_alias(callee.namespace) if callee.is_own else f"_rt.stock.{callee.namespace}"
    return f"{module}.{callee.function_name}"


def python(expression: Expression, context: int = _ANY) -> str:
    """The expression, in brackets if it binds less tightly than `context` asks."""
    text, precedence = _written(expression)
    return f"({text})" if precedence < context else text


def _written(expression: Expression) -> tuple[str, int]:
    match expression:
        case Constant(value):
            return flat(literal(value)), _ATOM
        case Name(name):
            return name, _ATOM
        case Items(items):
            return f"[{', '.join(map(python, items))}]", _ATOM
        case Pick(call, index):
            return f"{python(call)}[{index}]", _ATOM
        case Call(callee, arguments, keywords):
            named = (f"{name}={python(value)}" for name, value in keywords)
            return f"{function_of(callee)}({', '.join([*map(python, arguments), *named])})", _ATOM
        case Unary(Prefix.NOT, operand):
            return f"not {python(operand, _NOT)}", _NOT
        case Unary(sign, operand):
            return f"{sign}{python(operand, _SIGN)}", _SIGN
        case Binary(left, operator, right) if operator in _EQUALITIES:
            # == on Variables is identity.
            return f"_rt.stock.math.{_EQUALITIES[operator]}({python(left)}, {python(right)})", _ATOM
        case Binary(left, operator, right):
            own = _PRECEDENCE.get(operator, _COMPARISON)
            before = own + 1 if own in (_POWER, _COMPARISON) else own
            after = own if own == _POWER else own + 1
            return f"{python(left, before)} {operator} {python(right, after)}", own
