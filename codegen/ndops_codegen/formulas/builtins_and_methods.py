"""Translate what a formula calls besides ops: some of Python's builtins, and tensors' methods."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from .static_types import (
    PLAIN,
    SIZE,
    UNKNOWN,
    Elements,
    Kind,
    KnownFrom,
    StaticType,
    Value,
    called,
    computed,
    either,
    list_of,
    tensor,
)
from .syntax import bad_grammar

_LISTING = ("list", "tuple", "sorted", "reversed", "zip", "enumerate", "range")
_BUILTINS = (*_LISTING, "all", "any", "bool", "float", "int", "len", "max", "min", "sum")
_HELPERS = ("count_up", "from_front", "is_float", "product")
FUNCTIONS = frozenset((*_BUILTINS, *_HELPERS))
# These also take a size that only a run can tell.
_ON_VARIABLES = {"min": "least", "max": "greatest", "int": "as_int", "float": "as_float"}
_ON_TENSORS = {
    "min": "minimum(x, y) or x.min()",
    "max": "maximum(x, y) or x.max()",
    "sum": "x.sum()",
    "bool": "x.astype('bool')",
    "int": "x.astype('int64')",
    "float": "x.astype('float64')",
}

_GIVING_BOOLEANS = ("any", "all")
_GIVING_POSITIONS = ("argmax", "argmin")
_GIVING_FLOATS = ("mean", "var", "std")
_ARRANGING = ("reshape", "transpose", "squeeze", "swapaxes", "ravel", "flatten", "max", "min")
_COMPUTING = ("sum", "prod", "cumsum", "clip", "astype")
_REDUCING = (*_GIVING_BOOLEANS, *_GIVING_POSITIONS, *_GIVING_FLOATS, "sum", "prod", "max", "min")
METHODS = frozenset(
    (*_GIVING_BOOLEANS, *_GIVING_POSITIONS, *_GIVING_FLOATS, *_ARRANGING, *_COMPUTING)
)
_METHOD_KEYWORDS = ("axis", "axis1", "axis2", "keepdims", "dtype", "ddof", "min", "max")
_FROM_TORCH = {"dim": "axis", "keepdim": "keepdims"}


def function_call(name: str, arguments: Sequence[Value], keywords: list[ast.keyword]) -> Value:
    codes, types = [one.code for one in arguments], [one.type for one in arguments]
    if not arguments or any(word.arg not in ("reverse", "start", "strict") for word in keywords):
        raise bad_grammar(f"{name} takes arguments by position, and at least one")
    has_tensor = any(static_type.kind == Kind.TENSOR for static_type in types)
    if name == "len":
        is_tensor = has_tensor or (
            types[0].kind == Kind.VECTOR and types[0].source == KnownFrom.SIZES
        )
        size = called("_rt.size_at", codes[0], ast.Constant(0))
        return Value(size, SIZE) if is_tensor else Value(called("_builtins.len", *codes), PLAIN)
    if name in _ON_TENSORS and (types[0].kind == Kind.TENSOR or (has_tensor and name != "sum")):
        raise bad_grammar(f"{name} is Python's, which takes no tensor; write {_ON_TENSORS[name]}")
    if name in ("min", "max", "sorted") and types[0].item.kind == Kind.TENSOR:
        raise bad_grammar(f"{name} is Python's, which cannot order tensors; `stack` them first")
    if name in (*_LISTING, "count_up", "product") and has_tensor:
        raise bad_grammar(f"{name} takes no tensor; `unstack` makes a list of one")
    static_type = _result_type(name, types)
    function = f"_rt.{name}" if name in _HELPERS else f"_builtins.{name}"
    if name in _ON_VARIABLES and static_type.may_be_variable:
        function = f"_rt.{_ON_VARIABLES[name]}"
    code = ast.Call(ast.Name(function), codes, keywords)
    is_lazy = name in ("reversed", "zip", "enumerate", "range")
    return Value(called("_builtins.list", code) if is_lazy else code, static_type)


def _result_type(name: str, types: Sequence[StaticType]) -> StaticType:
    first = types[0]
    if name in ("is_float", "from_front"):
        return PLAIN
    if name in ("range", "count_up"):
        return list_of(computed(Kind.PLAIN, types)._replace(may_be_variable=False))
    if name == "zip":
        return list_of(list_of(*(static_type.item for static_type in types)))
    if name == "enumerate":
        return list_of(list_of(PLAIN, first.item))
    if name in _LISTING:
        return list_of(first.item)
    if name in ("sum", "product") and not first.is_weak:
        return first.item if len(types) == 1 else either(first.item, types[1])
    return computed(Kind.PLAIN, types)


def method_call(
    owner: Value, name: str, arguments: Sequence[Value], named: dict[str, Value]
) -> Value:
    if unknown := named.keys() - _METHOD_KEYWORDS:
        word = min(unknown)
        hint = f"; write {_FROM_TORCH[word]}" if word in _FROM_TORCH else ""
        raise bad_grammar(f"the method {name} takes no {word}{hint}")
    is_weak = owner.type.is_weak
    receiver = called("_rt.as_tensor", owner.code) if owner.type.kind != Kind.TENSOR else owner.code
    keywords = [ast.keyword(word, value.code) for word, value in named.items()]
    code = ast.Call(ast.Attribute(receiver, name), [one.code for one in arguments], keywords)
    dtype = named.get("dtype", arguments[0] if name == "astype" and arguments else None)
    if dtype is not None:
        return Value(code, of_dtype(dtype))
    types = [owner.type, *(one.type for one in (*arguments, *named.values()))]
    if is_weak and all(static_type.is_weak for static_type in types):
        is_number = name in _REDUCING and len(types) == 1
        kind = Kind.PLAIN if is_number else Kind.VECTOR
        return Value(called("_rt.as_weak", code), computed(kind, types))
    if name in _GIVING_BOOLEANS:
        return Value(code, tensor(Elements.BOOLEANS))
    if name in _ARRANGING and owner.type.kind == Kind.TENSOR:
        return Value(code, tensor(owner.type.elements))
    is_float = name in _GIVING_FLOATS or (owner.type.is_float and name not in _GIVING_POSITIONS)
    return Value(code, tensor(Elements.FLOATS if is_float else Elements.ANY))


def of_dtype(dtype: Value) -> StaticType:
    """A tensor of that dtype."""
    match dtype.code:
        case ast.Constant("float32" | "float64"):
            return tensor(Elements.FLOATS)
        case ast.Constant("bool"):
            return tensor(Elements.BOOLEANS)
        case ast.Constant("bfloat16"):  # beside a Python number, NumPy would widen it
            return UNKNOWN._replace(source=tensor().source)
    return tensor(dtype.type.elements)
