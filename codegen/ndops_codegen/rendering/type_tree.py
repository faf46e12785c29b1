"""Types as small trees, and their three spellings: in code, in docs, and in a user's kernel."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .layout import flat, literal


class Basic(enum.StrEnum):
    """A type with a name. The value is how generated code spells it."""

    NONE = "None"
    MORE = "..."
    ANY = "Any"
    LITERAL = "Literal"
    INT = "int"
    FLOAT = "float"
    BOOL = "bool"
    STR = "str"
    LIST = "list"
    TUPLE = "tuple"
    SEQUENCE = "Sequence"
    ARRAY = "Array"
    SCALAR = "Scalar"
    DTYPE = "DType"
    DTYPE_LIKE = "DTypeLike"
    GENERATOR = "Generator"
    TENSOR_LIST = "TensorList"
    TENSOR = "Tensor"
    TENSORS = "Tensors"
    DYNAMIC = "Dynamic"
    SYMBOLIC = "Symbolic"
    VARIABLE = "Variable"
    GRADIENTS = "Gradients"
    TENSOR_VARIABLE = "T"
    LIST_VARIABLE = "L"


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
NAMES = frozenset(Basic) | {"builtins", "INF", "NAN"}
"""The names that signatures use. An op, a result or a config of such a name hides it."""
_VARIABLES = (Basic.TENSOR_VARIABLE, Basic.LIST_VARIABLE)
_IN_DOCS = {
    Basic.DYNAMIC: "Tensor",
    Basic.TENSORS: "Tensor | Sequence[Tensor]",
    Basic.SYMBOLIC: "Variable",
    Basic.TENSOR_VARIABLE: "Tensor",
    Basic.LIST_VARIABLE: "TensorList",
}
_IN_KERNELS = {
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


def unshadowed(name: str, shadowed: frozenset[str]) -> str:
    """A spelling that is found even where the module has given `name` to something else.

    `naming` ends none of these names with an underscore, so that spelling is always free.
    """
    if name not in shadowed:
        return name
    return f"{unshadowed('builtins', shadowed)}.{name}" if name in BUILTINS else f"{name}_"


@functools.cache
def in_code(kind: Type, shadowed: frozenset[str] = frozenset()) -> str:
    return _spelt(kind, lambda basic: unshadowed(basic.value, shadowed))


def names_in(kinds: Iterable[Type]) -> frozenset[str]:
    return frozenset().union(*map(_names_in, kinds))


@functools.cache
def _names_in(kind: Type) -> frozenset[str]:
    match kind:
        case Union(alternatives):
            return names_in(alternatives)
        case Applied(generic, arguments):
            return names_in((generic, *arguments) if isinstance(generic, Basic) else arguments)
        case OneOf():
            return _names_in(Basic.LITERAL)
    return frozenset([kind.value])


@functools.cache
def in_docs(kind: Type) -> str:
    return _spelt(_without_variables(kind), lambda basic: _IN_DOCS.get(basic, basic.value))


@functools.cache
def in_kernel(kind: Type) -> str:
    return _spelt(kind, lambda basic: _IN_KERNELS.get(basic, basic.value))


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


def _spelt(kind: Type, name: Callable[[Basic], str]) -> str:
    match kind:
        case Basic():
            return name(kind)
        case Union(alternatives):
            return " | ".join([_spelt(member, name) for member in alternatives])
        case OneOf(values):
            return f"{name(Basic.LITERAL)}[{', '.join(flat(literal(value)) for value in values)}]"
        case Applied(generic, arguments):
            head = name(generic) if isinstance(generic, Basic) else generic
            inner = ", ".join([_spelt(argument, name) for argument in arguments])
            return f"{head}[{inner}]" if inner else head
