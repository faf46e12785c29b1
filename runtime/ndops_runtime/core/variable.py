"""A tensor in a graph."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NoReturn, SupportsIndex, TypeAlias, overload

from numpy.typing import ArrayLike

from ..errors import GraphError
from ..signature.binding import variables_in
from ..values.specs import Shape, TensorSpec
from ..values.types import Array, DType, Symbolic
from .stock import stock
from .subscripts import subscripted

if TYPE_CHECKING:
    from ..graph.graph import Graph
    from .op import Op

Kind: TypeAlias = Literal["placeholder", "variable", "constant", "output"]
Operand: TypeAlias = "ArrayLike | Variable"


class Variable(Symbolic["Variable"]):
    """A placeholder, a trainable variable, a constant, or the output of an op.

    Arithmetic, orderings and subscripts add nodes to its graph. `==` tests identity, so that
    Variables can be keys; `math.equals` compares elements.
    """

    __slots__ = ("_graph", "_kind", "_name", "_op", "_serial", "_value", "spec")
    __array_ufunc__ = None  # makes `array + variable` come to __radd__

    def __init__(self, graph: Graph, serial: int, kind: Kind, name: str, spec: TensorSpec) -> None:
        self._graph, self._serial, self._kind, self._name, self.spec = (
            graph,
            serial,
            kind,
            name,
            spec,
        )
        self._op: Op | None = None
        self._value: Array | None = None

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def name(self) -> str:
        return self._name

    @property
    def kind(self) -> Kind:
        return self._kind

    @property
    def op(self) -> Op | None:
        """The op that computes it, if any does."""
        return self._op

    @property
    def shape(self) -> Shape | None:
        """A size that only a run can tell is None, and so is a shape of unknown rank."""
        return self.spec.shape

    @property
    def ndim(self) -> int | None:
        return None if self.spec.shape is None else len(self.spec.shape)

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @property
    def value(self) -> Array:
        """A copy of what a variable or constant holds. Assign to change it."""
        if self._value is None:
            raise GraphError(
                f"the {self._kind} {self._name!r} holds no value; run the graph for one"
            )
        return self._value.copy()

    @value.setter
    def value(self, value: ArrayLike) -> None:
        self._graph._assign(self, value)

    def rename(self, name: str) -> Variable:
        """Give it another name, and return it."""
        self._graph._rename(self, name)
        return self

    def __repr__(self) -> str:
        return f"<Variable {self._name!r} {self.spec}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_graph, (self._graph, self._serial)

    def _refuse(self, what: str) -> NoReturn:
        raise TypeError(f"{self!r} has no value until its graph is run, so it cannot be {what}")

    def __bool__(self) -> NoReturn:
        self._refuse("true or false")

    def __iter__(self) -> NoReturn:
        self._refuse("iterated; use base.unstack")

    if not TYPE_CHECKING:  # or they would take a Variable for an array

        def __array__(self, dtype=None, copy=None):
            self._refuse("an array; to join several, use base.stack")

    def __getitem__(self, key: Any) -> Variable:
        return subscripted(self, key)

    @property
    def T(self) -> Variable:
        return stock.base.transpose(self)

    def __neg__(self) -> Variable:
        return stock.math.neg(self)

    def __pos__(self) -> Variable:
        return self

    def __abs__(self) -> Variable:
        return stock.math.abs(self)

    def __add__(self, other: Operand) -> Variable:
        return stock.math.add(self, other)

    def __radd__(self, other: ArrayLike) -> Variable:
        return stock.math.add(other, self)

    def __sub__(self, other: Operand) -> Variable:
        return stock.math.subtract(self, other)

    def __rsub__(self, other: ArrayLike) -> Variable:
        return stock.math.subtract(other, self)

    def __mul__(self, other: Operand) -> Variable:
        return stock.math.multiply(self, other)

    def __rmul__(self, other: ArrayLike) -> Variable:
        return stock.math.multiply(other, self)

    def __truediv__(self, other: Operand) -> Variable:
        return stock.math.divide(self, other)

    def __rtruediv__(self, other: ArrayLike) -> Variable:
        return stock.math.divide(other, self)

    def __pow__(self, other: Operand) -> Variable:
        return stock.math.pow(self, other)

    def __rpow__(self, other: ArrayLike) -> Variable:
        return stock.math.pow(other, self)

    def __matmul__(self, other: Operand) -> Variable:
        return stock.linalg.matmul(self, other)

    def __rmatmul__(self, other: ArrayLike) -> Variable:
        return stock.linalg.matmul(other, self)

    def __floordiv__(self, other: Operand) -> Variable:
        return stock.math.floordiv(self, other)

    def __rfloordiv__(self, other: ArrayLike) -> Variable:
        return stock.math.floordiv(other, self)

    def __mod__(self, other: Operand) -> Variable:
        return stock.math.floormod(self, other)

    def __rmod__(self, other: ArrayLike) -> Variable:
        return stock.math.floormod(other, self)

    def __and__(self, other: Operand) -> Variable:
        combine = stock.math.logical_and if self.dtype == bool else stock.bitwise.bitwise_and
        return combine(self, other)

    __rand__ = __and__

    def __or__(self, other: Operand) -> Variable:
        combine = stock.math.logical_or if self.dtype == bool else stock.bitwise.bitwise_or
        return combine(self, other)

    __ror__ = __or__

    def __xor__(self, other: Operand) -> Variable:
        combine = stock.math.logical_xor if self.dtype == bool else stock.bitwise.bitwise_xor
        return combine(self, other)

    __rxor__ = __xor__

    def __invert__(self) -> Variable:
        if self.dtype == bool:
            return stock.math.logical_not(self)
        return stock.bitwise.toggle_bits([self])[0]

    def __lt__(self, other: Operand) -> Variable:
        return stock.math.less(self, other)

    def __le__(self, other: Operand) -> Variable:
        return stock.math.less_equal(self, other)

    def __gt__(self, other: Operand) -> Variable:
        return stock.math.greater(self, other)

    def __ge__(self, other: Operand) -> Variable:
        return stock.math.greater_equal(self, other)


def _in_graph(graph: Graph, serial: int) -> Variable:
    return graph._restored[serial]


class Variables(tuple[Variable, ...]):
    """Variables in the order of their making. `in` and `[]` also take a name."""

    __slots__ = ()

    def __contains__(self, item: object) -> bool:
        return any(item is each or (isinstance(item, str) and item == each.name) for each in self)

    @overload
    def __getitem__(self, key: SupportsIndex | str, /) -> Variable: ...

    @overload
    def __getitem__(self, key: slice, /) -> tuple[Variable, ...]: ...

    def __getitem__(self, key: SupportsIndex | str | slice, /) -> Variable | tuple[Variable, ...]:
        if isinstance(key, str):
            return {each.name: each for each in self}[key]
        return super().__getitem__(key)


def ancestors(variables: Iterable[Variable]) -> list[Variable]:
    """The Variables and all that they are computed from, in the order of their making."""
    seen: set[Variable] = set()
    waiting = list(variables)
    while waiting:
        variable = waiting.pop()
        if variable not in seen:
            seen.add(variable)
            waiting += variable._graph._after.get(variable, ())
            if variable._op is not None:
                seen.update(variable._op._outputs or ())
                waiting += variables_in(variable._op._arguments)
    return sorted(seen, key=lambda variable: variable._serial)


def ops_of(variables: Iterable[Variable]) -> list[Op]:
    """The ops that compute these Variables, each once."""
    return list({id(each._op): each._op for each in variables if each._op is not None}.values())
