"""Write a formula's tree as Python."""

from __future__ import annotations

from collections.abc import Collection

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
    walk,
)
from .layout import Code, Group, call, flat, literal, prefixed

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
_EQUALITIES = (Operator.EQUAL, Operator.NOT_EQUAL)
# The catalogue's op for each operator, as a Variable has them.
_OPS = {
    Operator.ADD: "math.add",
    Operator.SUBTRACT: "math.subtract",
    Operator.MULTIPLY: "math.multiply",
    Operator.DIVIDE: "math.divide",
    Operator.FLOOR_DIVIDE: "math.floordiv",
    Operator.MODULO: "math.floormod",
    Operator.POWER: "math.pow",
    Operator.MATMUL: "linalg.matmul",
    Operator.LESS: "math.less",
    Operator.LESS_EQUAL: "math.less_equal",
    Operator.GREATER: "math.greater",
    Operator.GREATER_EQUAL: "math.greater_equal",
    Operator.EQUAL: "math.equals",
    Operator.NOT_EQUAL: "math.not_equals",
}
_PREFIX_OPS = {Prefix.MINUS: "math.neg", Prefix.NOT: "math.logical_not"}


def module_alias(namespace: str) -> str:
    """What code imports one of its package's own namespaces as."""
    clashes = namespace in ("rt", "builtins", "typing") or namespace.endswith("kernels")
    return f"_{namespace}_" if clashes else f"_{namespace}"


def function_of(callee: Callee) -> str:
    module = module_alias(callee.namespace) if callee.is_own else f"_rt.stock.{callee.namespace}"
    return f"{module}.{callee.function_name}"


def python_by_ops(expression: Expression, tensors: Collection[str]) -> Code:
    """The expression, with each operator on tensors as a call of its op.

    It then gives the same for arrays as for Variables, which NumPy's own operators would not:
    they differ in dtypes, in dividing integers, and in warning. `tensors` are the names that
    hold one.
    """

    def inner(part: Expression) -> Code:
        return python_by_ops(part, tensors)

    if not any(
        isinstance(part, Call) or (isinstance(part, Name) and part.name in tensors)
        for part in walk(expression)
    ):
        return python(expression)
    match expression:
        case Items(items):
            return Group("[", [inner(item) for item in items], "]")
        case Call(callee, arguments, keywords) | Pick(Call(callee, arguments, keywords), _):
            named = (prefixed(f"{name}=", inner(value)) for name, value in keywords)
            code = call(function_of(callee), *map(inner, arguments), *named)
            if isinstance(expression, Pick):
                return code._replace(tail=f")[{expression.index}]")
            return code
        case Unary(Prefix.PLUS, operand):
            return inner(operand)
        case Unary(prefix, operand):
            return call(f"_rt.stock.{_PREFIX_OPS[prefix]}", inner(operand))
        case Binary(left, operator, right):
            return call(f"_rt.stock.{_OPS[operator]}", inner(left), inner(right))
    return python(expression)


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
        case Pick(inner, index):
            return f"{python(inner)}[{index}]", _ATOM
        case Call(callee, arguments, keywords):
            named = (f"{name}={python(value)}" for name, value in keywords)
            return f"{function_of(callee)}({', '.join([*map(python, arguments), *named])})", _ATOM
        case Unary(Prefix.NOT, operand):
            return f"not {python(operand, _NOT)}", _NOT
        case Unary(sign, operand):
            return f"{sign}{python(operand, _SIGN)}", _SIGN
        case Binary(left, operator, right) if operator in _EQUALITIES:
            # == on Variables is identity.
            return f"_rt.stock.{_OPS[operator]}({python(left)}, {python(right)})", _ATOM
        case Binary(left, operator, right):
            own = _PRECEDENCE.get(operator, _COMPARISON)
            before = own + 1 if own in (_POWER, _COMPARISON) else own
            after = own if own == _POWER else own + 1
            return f"{python(left, before)} {operator} {python(right, after)}", own
