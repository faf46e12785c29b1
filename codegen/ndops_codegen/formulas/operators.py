"""Translate Python's operators.

A definition runs on arrays as well as on Variables. NumPy's operator stays wherever it is sure to
give ndops' dtype. Elsewhere the op is called: NumPy would make float64 of float32 and int64.
"""

from __future__ import annotations

import ast
from collections.abc import Callable

from .static_types import (
    Elements,
    Kind,
    StaticType,
    Value,
    called,
    computed,
    either,
    list_of,
    tensor,
)
from .syntax import bad_grammar

OPS: dict[type, str] = {
    ast.Add: "math.add",
    ast.Sub: "math.subtract",
    ast.Mult: "math.multiply",
    ast.Mod: "math.floormod",
    ast.Pow: "math.pow",
    ast.MatMult: "linalg.matmul",
    ast.Lt: "math.less",
    ast.LtE: "math.less_equal",
    ast.Gt: "math.greater",
    ast.GtE: "math.greater_equal",
    ast.Eq: "math.equals",
    ast.NotEq: "math.not_equals",
    ast.USub: "math.neg",
    ast.Not: "math.logical_not",
    ast.Div: "_rt.divide",
    ast.FloorDiv: "_rt.floor_divide",
}
_BITWISE: dict[type, str] = {
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
}
_SAME_DTYPE_WITH_A_NUMBER = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_SEQUENCES = (Kind.LIST, Kind.VECTOR)


class Operators:
    def __init__(self, function_of: Callable[[str], str], takes_arrays: bool) -> None:
        """`function_of` spells an op of the catalogue, given its path."""
        self._function_of, self._takes_arrays = function_of, takes_arrays

    def unary(self, operator: ast.unaryop, operand: Value) -> Value:
        static_type, native = (
            operand.type._replace(may_be_none=False),
            ast.UnaryOp(operator, operand.code),
        )
        if isinstance(operator, ast.Not):
            if static_type.kind == Kind.TENSOR:
                return Value(self._call(operator, operand), tensor(Elements.BOOLEANS))
            return Value(
                native, computed(Kind.PLAIN, [static_type] * (static_type.kind != Kind.LIST))
            )
        if isinstance(operator, ast.UAdd):
            return Value(operand.code, static_type)
        if static_type.kind == Kind.VECTOR and isinstance(operator, ast.USub):
            return Value(self._weak_call(operator, operand), static_type)
        if static_type.kind == Kind.VECTOR:
            inverted = ast.UnaryOp(operator, called("_rt.as_tensor", operand.code))
            return Value(called("_rt.as_weak", inverted), static_type)
        is_in_doubt = (
            self._takes_arrays and static_type.kind == Kind.TENSOR and not static_type.is_float
        )
        is_by_op = is_in_doubt and isinstance(operator, ast.USub)
        return Value(self._call(operator, operand) if is_by_op else native, static_type)

    def binary(self, left: Value, operator: ast.operator, right: Value) -> Value:
        kinds = {left.type.kind, right.type.kind}
        native = ast.BinOp(left.code, operator, right.code)
        if kinds == {Kind.LIST} and isinstance(operator, ast.Add):
            joined = ast.List([*_members(left.code), *_members(right.code)])
            return Value(joined, list_of(either(left.type.item, right.type.item)))
        if Kind.LIST in kinds and kinds <= {Kind.LIST, Kind.PLAIN}:
            repeated = left.type if left.type.kind == Kind.LIST else right.type
            return Value(native, list_of(repeated.item))
        code: ast.expr = native
        if type(operator) in OPS:
            code = self._chosen(left, operator, right, native)
        elif kinds.intersection(_SEQUENCES):
            name = ast.Constant(_BITWISE[type(operator)])
            code = weakly(called("_rt.bitwise", name, as_one_value(left), as_one_value(right)))
        return Value(code, _arithmetic_type(left.type, operator, right.type))

    def comparison(self, left: Value, operator: ast.cmpop, right: Value) -> Value:
        types = left.type, right.type
        kinds, native = (
            {static_type.kind for static_type in types},
            ast.Compare(left.code, [operator], [right.code]),
        )
        if isinstance(operator, (ast.Is, ast.IsNot)):
            match right.code:
                case ast.Constant(None | True | False):
                    return Value(native, StaticType(Kind.PLAIN))
            raise bad_grammar("`is` takes None, True or False on its right; use ==")
        is_equality = isinstance(operator, (ast.Eq, ast.NotEq))
        if is_equality and kinds.issubset(_SEQUENCES):  # a list equals a tuple of the same items
            same = called("_rt.same_items", left.code, right.code)
            code = same if isinstance(operator, ast.Eq) else ast.UnaryOp(ast.Not(), same)
            return Value(code, computed(Kind.PLAIN, types))
        if type(operator) not in OPS or Kind.NONE in kinds:
            return Value(native, computed(Kind.PLAIN, types))
        if Kind.TENSOR in kinds:
            # `==` on Variables adds no node until its result is used, which a subscript would miss.
            by_op = self._call(operator, left, right) if is_equality else None
            return Value(
                by_op or self._chosen(left, operator, right, native), tensor(Elements.BOOLEANS)
            )
        is_elementwise = Kind.VECTOR in kinds or (self._takes_arrays and Kind.UNKNOWN in kinds)
        if is_equality and (not is_elementwise or _is_text(left.code) or _is_text(right.code)):
            return Value(native, computed(Kind.PLAIN, types))
        return Value(self._chosen(left, operator, right, native), _non_tensor_type(*types))

    def _chosen(self, left: Value, operator: ast.AST, right: Value, native: ast.expr) -> ast.expr:
        kinds = {left.type.kind, right.type.kind}
        if Kind.TENSOR in kinds:
            holds_sizes = any(
                side.type.kind == Kind.LIST and side.type.may_be_variable for side in (left, right)
            )
            is_alike = not self._takes_arrays or _numpy_gives_same_dtype(
                left.type, operator, right.type
            )
            return native if is_alike and not holds_sizes else self._call(operator, left, right)
        is_in_doubt = Kind.VECTOR in kinds or (self._takes_arrays and Kind.UNKNOWN in kinds)
        return self._weak_call(operator, left, right) if is_in_doubt else native

    def _call(self, operator: ast.AST, *operands: Value) -> ast.Call:
        path = OPS[type(operator)]
        function = path if path.startswith("_rt.") else self._function_of(path)
        return called(function, *map(as_one_value, operands))

    def _weak_call(self, operator: ast.AST, *operands: Value) -> ast.expr:
        return weakly(self._call(operator, *operands))


def weakly(call: ast.Call) -> ast.Call:
    """The call, with a result that is weak if all its arguments are."""
    return ast.Call(ast.Name("_rt.weakly"), [call.func, *call.args], call.keywords)


def as_one_value(value: Value) -> ast.expr:
    """A list that holds free sizes or tensors must become one Variable for an op to take it."""
    is_mixed = value.type.kind in _SEQUENCES and (
        value.type.may_be_variable or not value.type.is_weak
    )
    return called("_rt.join_variables", value.code) if is_mixed else value.code


def as_several_values(value: Value) -> ast.expr:
    """A list of tensors stays a list, but a member that holds free sizes must be joined."""
    members = value.type.items if value.type.kind == Kind.LIST else ()
    if not any(one.kind in _SEQUENCES and one.may_be_variable for one in members):
        return value.code
    return called(
        "_builtins.list", called("_builtins.map", ast.Name("_rt.join_variables"), value.code)
    )


def _is_text(code: ast.expr) -> bool:
    return isinstance(code, ast.Constant) and isinstance(code.value, str)


def _members(code: ast.expr) -> list[ast.expr]:
    return code.elts if isinstance(code, (ast.List, ast.Tuple)) else [ast.Starred(code)]


def _numpy_gives_same_dtype(left: StaticType, operator: ast.AST, right: StaticType) -> bool:
    tensor_side, other = (
        (left, right) if left.is_float or right.kind != Kind.TENSOR else (right, left)
    )
    if other.kind == Kind.PLAIN:
        return tensor_side.is_float or isinstance(operator, _SAME_DTYPE_WITH_A_NUMBER)
    return tensor_side.is_float and other.kind == Kind.TENSOR and other.elements != Elements.ANY


def _arithmetic_type(left: StaticType, operator: ast.operator, right: StaticType) -> StaticType:
    if Kind.TENSOR not in (left.kind, right.kind):
        return _non_tensor_type(left, right)
    if type(operator) not in OPS:  # the bitwise ones
        is_logical = left.elements == right.elements == Elements.BOOLEANS
        return tensor(Elements.BOOLEANS if is_logical else Elements.ANY)
    has_floats = left.is_float or right.is_float or isinstance(operator, ast.Div)
    return tensor(Elements.FLOATS if has_floats else Elements.ANY)


def _non_tensor_type(left: StaticType, right: StaticType) -> StaticType:
    """The type of arithmetic on two values, neither of which is sure to be a tensor."""
    kinds = (left.kind, right.kind)
    kind = next((kind for kind in (Kind.UNKNOWN, Kind.VECTOR) if kind in kinds), Kind.PLAIN)
    return computed(kind, (left, right))
