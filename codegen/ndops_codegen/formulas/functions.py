"""Translate what a formula calls besides ops: some of Python's builtins, and tensors' methods."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from .sorts import (
    PLAIN,
    SIZE,
    UNKNOWN,
    Elements,
    Kind,
    Sort,
    Source,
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


def function_call(name: str, arguments: Sequence[Value], keywords: list[ast.keyword]) -> Value:
    codes, sorts = [one.code for one in arguments], [one.sort for one in arguments]
    if not arguments or any(word.arg not in ("reverse", "start", "strict") for word in keywords):
        raise bad_grammar(f"{name} takes arguments by position, and at least one")
    has_tensor = any(sort.kind == Kind.TENSOR for sort in sorts)
    if name == "len":
        is_tensor = has_tensor or (sorts[0].kind == Kind.VECTOR and sorts[0].source == Source.SIZES)
        size = called("_rt.size_at", codes[0], ast.Constant(0))
        return Value(size, SIZE) if is_tensor else Value(called("_builtins.len", *codes), PLAIN)
    if name in _ON_TENSORS and (sorts[0].kind == Kind.TENSOR or (has_tensor and name != "sum")):
        raise bad_grammar(f"{name} is Python's, which takes no tensor; write {_ON_TENSORS[name]}")
    if name in (*_LISTING, "count_up", "product") and has_tensor:
        raise bad_grammar(f"{name} takes no tensor; `unstack` makes a list of one")
    sort = _result_sort(name, sorts)
    function = f"_rt.{name}" if name in _HELPERS else f"_builtins.{name}"
    if name in _ON_VARIABLES and sort.may_be_variable:
        function = f"_rt.{_ON_VARIABLES[name]}"
    code = ast.Call(ast.Name(function), codes, keywords)
    is_lazy = name in ("reversed", "zip", "enumerate", "range")
    return Value(called("_builtins.list", code) if is_lazy else code, sort)


def _result_sort(name: str, sorts: Sequence[Sort]) -> Sort:
    first = sorts[0]
    if name in ("is_float", "from_front"):
        return PLAIN
    if name in ("range", "count_up"):
        return list_of(computed(Kind.PLAIN, sorts)._replace(may_be_variable=False))
    if name == "zip":
        return list_of(list_of(*(sort.item for sort in sorts)))
    if name == "enumerate":
        return list_of(list_of(PLAIN, first.item))
    if name in _LISTING:
        return list_of(first.item)
    if name in ("sum", "product") and not first.is_weak:
        return first.item if len(sorts) == 1 else either(first.item, sorts[1])
    return computed(Kind.PLAIN, sorts)


def method_call(
    owner: Value, name: str, arguments: Sequence[Value], named: dict[str, Value]
) -> Value:
    if unknown := named.keys() - _METHOD_KEYWORDS:
        raise bad_grammar(f"the method {name} takes no {min(unknown)}")
    is_weak = owner.sort.is_weak
    receiver = called("_rt.as_tensor", owner.code) if owner.sort.kind != Kind.TENSOR else owner.code
    keywords = [ast.keyword(word, value.code) for word, value in named.items()]
    code = ast.Call(ast.Attribute(receiver, name), [one.code for one in arguments], keywords)
    dtype = named.get("dtype", arguments[0] if name == "astype" and arguments else None)
    if dtype is not None:
        return Value(code, of_dtype(dtype))
    sorts = [owner.sort, *(one.sort for one in (*arguments, *named.values()))]
    if is_weak and all(sort.is_weak for sort in sorts):
        is_number = name in _REDUCING and len(sorts) == 1
        kind = Kind.PLAIN if is_number else Kind.VECTOR
        return Value(called("_rt.weakened", code), computed(kind, sorts))
    if name in _GIVING_BOOLEANS:
        return Value(code, tensor(Elements.BOOLEANS))
    if name in _ARRANGING and owner.sort.kind == Kind.TENSOR:
        return Value(code, tensor(owner.sort.elements))
    is_float = name in _GIVING_FLOATS or (owner.sort.is_float and name not in _GIVING_POSITIONS)
    return Value(code, tensor(Elements.FLOATS if is_float else Elements.ANY))


def of_dtype(dtype: Value) -> Sort:
    """A tensor of that dtype."""
    match dtype.code:
        case ast.Constant("float32" | "float64"):
            return tensor(Elements.FLOATS)
        case ast.Constant("bool"):
            return tensor(Elements.BOOLEANS)
        case ast.Constant("bfloat16"):  # beside a Python number, NumPy would widen it
            return UNKNOWN._replace(source=tensor().source)
    return tensor(dtype.sort.elements)
