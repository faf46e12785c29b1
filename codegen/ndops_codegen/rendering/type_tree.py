"""Types as small trees, and their three spellings: in code, in docs, and in a user's kernel."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from typing import NamedTuple

from .layout import flat, literal


class Basic(enum.StrEnum):
    """A type with a name. The value is how generated code spells it."""

    NONE = "None"
    MORE = "..."
    ANY = "_typing.Any"
    INT = "int"
    FLOAT = "float"
    BOOL = "bool"
    STR = "str"
    LIST = "list"
    TUPLE = "tuple"
    SEQUENCE = "_rt.Sequence"
    ARRAY = "_rt.Array"
    SCALAR = "_rt.Scalar"
    DTYPE = "_rt.DType"
    DTYPE_LIKE = "_rt.DTypeLike"
    GENERATOR = "_rt.Generator"
    TENSOR_LIST = "_rt.TensorList"
    TENSOR = "_rt.Tensor"
    TENSORS = "_rt.Tensors"
    DYNAMIC = "_rt.Dynamic"
    SYMBOLIC = "_rt.Symbolic"
    TENSOR_VARIABLE = "_rt.T"
    LIST_VARIABLE = "_rt.L"


class Applied(NamedTuple):
    """A generic type with its arguments. A string names a class of the generated package."""

    generic: Basic | str
    arguments: tuple[Type, ...]


class OneOf(NamedTuple):
    """A `Literal`."""

    values: tuple[str | bool, ...]


class Union(NamedTuple):
    members: tuple[Type, ...]


Type = Basic | Applied | OneOf | Union

BUILTINS = frozenset(("int", "float", "bool", "str", "list", "tuple"))
_VARIABLES = (Basic.TENSOR_VARIABLE, Basic.LIST_VARIABLE)
_IN_DOCS = {
    Basic.DYNAMIC: "Tensor",
    Basic.TENSORS: "Tensor | Sequence[Tensor]",
    Basic.SYMBOLIC: "Variable",
    Basic.TENSOR_VARIABLE: "Tensor",
    Basic.LIST_VARIABLE: "TensorList",
}
_IN_KERNELS = {
    Basic.ANY: "Any",
    Basic.ARRAY: "np.ndarray",
    Basic.DTYPE: "np.dtype",
    Basic.GENERATOR: "np.random.Generator",
    Basic.SCALAR: "float | np.generic",
    Basic.TENSOR_LIST: "ndops.TensorList",
}


def applied(generic: Basic | str, *arguments: Type) -> Applied:
    return Applied(generic, arguments)


def members(kind: Type) -> tuple[Type, ...]:
    return kind.members if isinstance(kind, Union) else (kind,)


@functools.cache
def union(*kinds: Type) -> Union:
    return Union(tuple(dict.fromkeys(member for kind in kinds for member in members(kind))))


@functools.cache
def in_code(kind: Type, shadowed: frozenset[str] = frozenset()) -> str:
    """A builtin is spelt so that it is found even where an op has taken its name."""

    def name(basic: Basic) -> str:
        return f"_builtins.{basic.value}" if basic.value in shadowed else basic.value

    return _spelt(kind, name, "_typing.Literal")


@functools.cache
def in_docs(kind: Type) -> str:
    return _spelt(_without_variables(kind), lambda basic: _public(basic, _IN_DOCS), "Literal")


@functools.cache
def in_kernel(kind: Type) -> str:
    return _spelt(kind, lambda basic: _public(basic, _IN_KERNELS), "Literal")


def _public(basic: Basic, names: dict[Basic, str]) -> str:
    return names.get(basic) or basic.value.removeprefix("_rt.")


def _without_variables(kind: Type) -> Type:
    """Type variables tell a type checker whether a call builds a graph. Docs leave them out."""
    match kind:
        case Union(alternatives):
            return Union(tuple(map(_without_variables, alternatives)))
        case Applied(generic, (argument,)) if argument in _VARIABLES and generic != Basic.LIST:
            return Applied(generic, ())
        case Applied(generic, arguments):
            return Applied(generic, tuple(map(_without_variables, arguments)))
    return kind


def _spelt(kind: Type, name: Callable[[Basic], str], literal_type: str) -> str:
    match kind:
        case Basic():
            return name(kind)
        case Union(alternatives):
            return " | ".join([_spelt(member, name, literal_type) for member in alternatives])
        case OneOf(values):
            return f"{literal_type}[{', '.join(flat(literal(value)) for value in values)}]"
        case Applied(generic, arguments):
            head = name(generic) if isinstance(generic, Basic) else generic
            inner = ", ".join([_spelt(argument, name, literal_type) for argument in arguments])
            return f"{head}[{inner}]" if inner else head
