"""A tensor in a graph."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NoReturn, SupportsIndex, TypeAlias, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from ..errors import GraphError
from ..ops.catalogue import catalogue
from ..public_paths import public
from ..values import convert, dtypes
from ..values.specs import TensorSpec
from ..values.types import Array
from .array_methods import ArrayMethods

if TYPE_CHECKING:
    from ..ops.op import Op
    from .nodes import Block, Node
    from .program import Program

Kind: TypeAlias = Literal["placeholder", "variable", "constant", "output"]
Operand: TypeAlias = "ArrayLike | Variable"
_NO_TRUTH = "true or false. In place of Python's `if`, use base.select or its graph's cond"


@public("ndops")
class Variable(ArrayMethods):
    """A placeholder, a trainable variable, a constant, or the output of an op.

    Arithmetic, comparisons and subscripts add nodes to its graph. Tested for truth, as `in` and
    dict keys do, `a == b` tells whether two Variables are one, and adds no node. A comparison
    with anything else, such as `a == 0`, has no truth value.
    """

    # The slots are the runtime's own. Programs use the properties.
    __slots__ = ("_kind", "block", "label", "node", "program", "serial", "uses")
    __array_ufunc__ = None  # makes `array + variable` come to __radd__

    def __init__(
        self, program: Program, serial: int, kind: Kind, name: str, spec: TensorSpec, block: Block
    ) -> None:
        self.program, self.serial, self.block = program, serial, block
        self._kind, self.label, self.spec = kind, name, spec
        self.node: Node | None = None
        self.uses: set[Node] = set()

    @property
    def graph(self) -> catalogue.Graph:
        return self.program.graph

    @property
    def name(self) -> str:
        return self.label

    @property
    def kind(self) -> Kind:
        return self._kind

    @property
    def op(self) -> Op | None:
        """The op that computes it, if any does."""
        return None if self.node is None else self.node.op

    @property
    def value(self) -> Array:
        """A copy of what a variable or constant holds. Assign to change it."""
        array = stored_array(self)
        if array is None:
            raise GraphError(f"the {self.kind} {self.name!r} holds no value; run the graph for one")
        return array.copy()

    @value.setter
    def value(self, value: ArrayLike) -> None:
        self.graph.__assign__(self, value)

    @property
    def trainable(self) -> bool:
        """Whether `fit` trains it. False freezes a variable; True makes a float constant one."""
        is_left_out = self in self.program.frozen or self in self.program.updated
        return self._kind == "variable" and dtypes.is_float(self.dtype) and not is_left_out

    @trainable.setter
    def trainable(self, is_trainable: bool) -> None:
        self.graph.__thaw__(self, convert.boolean(is_trainable))
        if is_trainable and self._kind != "variable":
            self._kind = "variable"
            self.program.by_kind.clear()

    def eval(self, feeds: Mapping[Any, ArrayLike] | None = None) -> Array:
        """Run its graph for this one value."""
        (value,) = self.graph.run(feeds, self).values()
        return value

    def rename(self, name: str) -> Variable:
        """Give it another name, and return it."""
        variable = self.materialize()
        self.program.rename(variable, name)
        return variable

    def materialize(self) -> Variable:
        """The Variable that is really in the graph.

        That is itself, except for a pending `a == b`.
        """
        return self

    def __repr__(self) -> str:
        return f"<Variable {self.label!r} {self.spec}>"

    def __reduce__(self) -> tuple[object, ...]:
        return restore_variable, (self.graph, self.serial)

    def _refuse(self, what: str) -> NoReturn:
        raise TypeError(f"{self!r} has no value until its graph is run, so it cannot be {what}")

    def __bool__(self) -> bool:
        self._refuse(_NO_TRUTH)

    def __iter__(self) -> NoReturn:
        self._refuse("iterated; use base.unstack")

    # If type checkers saw this method, they would take a Variable for an array.
    if not TYPE_CHECKING:

        def __array__(self, dtype=None, copy=None):
            self._refuse("an array; to join several, use base.stack")

    def __getitem__(self, key: object) -> Variable:
        from . import subscripts  # only graphs need it, so it loads late

        with self.program.all_or_nothing():
            return cast(Variable, subscripts.apply_subscript(self, key))

    def __eq__(self, other: object) -> Any:
        return _Comparison(self, other, True) if _is_comparable(self, other) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return _Comparison(self, other, False) if _is_comparable(self, other) else NotImplemented

    __hash__ = object.__hash__

    def __neg__(self) -> Variable:
        return catalogue.math.neg(self)

    def __pos__(self) -> Variable:
        return self

    def __abs__(self) -> Variable:
        return catalogue.math.abs(self)

    def __add__(self, other: Operand) -> Variable:
        return catalogue.math.add(self, other)

    def __radd__(self, other: ArrayLike) -> Variable:
        return catalogue.math.add(other, self)

    def __sub__(self, other: Operand) -> Variable:
        return catalogue.math.subtract(self, other)

    def __rsub__(self, other: ArrayLike) -> Variable:
        return catalogue.math.subtract(other, self)

    def __mul__(self, other: Operand) -> Variable:
        return catalogue.math.multiply(self, other)

    def __rmul__(self, other: ArrayLike) -> Variable:
        return catalogue.math.multiply(other, self)

    def __truediv__(self, other: Operand) -> Variable:
        return catalogue.math.divide(_for_true_division(self, other), other)

    def __rtruediv__(self, other: ArrayLike) -> Variable:
        return catalogue.math.divide(other, _for_true_division(self, other))

    def __pow__(self, other: Operand) -> Variable:
        return catalogue.math.pow(self, other)

    def __rpow__(self, other: ArrayLike) -> Variable:
        return catalogue.math.pow(other, self)

    def __matmul__(self, other: Operand) -> Variable:
        return catalogue.linalg.matmul(self, other)

    def __rmatmul__(self, other: ArrayLike) -> Variable:
        return catalogue.linalg.matmul(other, self)

    def __floordiv__(self, other: Operand) -> Variable:
        return _floor_quotient(self, other)

    def __rfloordiv__(self, other: ArrayLike) -> Variable:
        return _floor_quotient(other, self)

    def __mod__(self, other: Operand) -> Variable:
        return catalogue.math.floormod(self, other)

    def __rmod__(self, other: ArrayLike) -> Variable:
        return catalogue.math.floormod(other, self)

    def __and__(self, other: Operand) -> Variable:
        return _bitwise("and", self, other)

    __rand__ = __and__

    def __or__(self, other: Operand) -> Variable:
        return _bitwise("or", self, other)

    __ror__ = __or__

    def __xor__(self, other: Operand) -> Variable:
        return _bitwise("xor", self, other)

    __rxor__ = __xor__

    def __lshift__(self, other: Operand) -> Variable:
        return catalogue.bitwise.left_shift(self, other)

    def __rlshift__(self, other: ArrayLike) -> Variable:
        return catalogue.bitwise.left_shift(other, self)

    def __rshift__(self, other: Operand) -> Variable:
        return catalogue.bitwise.right_shift(self, other)

    def __rrshift__(self, other: ArrayLike) -> Variable:
        return catalogue.bitwise.right_shift(other, self)

    def __invert__(self) -> Variable:
        if self.dtype == bool:
            return catalogue.math.logical_not(self)
        return catalogue.bitwise.toggle_bits([self])[0]

    def __lt__(self, other: Operand) -> Variable:
        return catalogue.math.less(self, other)

    def __le__(self, other: Operand) -> Variable:
        return catalogue.math.less_equal(self, other)

    def __gt__(self, other: Operand) -> Variable:
        return catalogue.math.greater(self, other)

    def __ge__(self, other: Operand) -> Variable:
        return catalogue.math.greater_equal(self, other)


def _kind_of(operand: Operand) -> str:
    return (operand if isinstance(operand, Variable) else convert.as_array(operand)).dtype.kind


def _for_true_division(x: Variable, other: Operand) -> Variable:
    """`x` in float64 if neither operand is a float, since `math.divide` would then truncate."""
    are_whole = x.dtype.kind in "biu" and _kind_of(other) in "biu"
    x.program.divides_integers |= are_whole
    return x.astype(np.float64) if are_whole else x


def _floor_quotient(x: Any, y: Any) -> Variable:
    """`math.floordiv` floors a rounded quotient, so that 1.0 and 0.1 give 10. NumPy gives 9."""
    math = catalogue.math
    floor: Variable = math.floordiv(x, y)
    if not dtypes.is_float(floor.dtype):
        return floor
    # A quotient that is whole, yet leaves most of the divisor over, was rounded up.
    rest = math.floormod(x, y)
    leaves_most = 2 * abs(rest) >= abs(y if isinstance(y, Variable) else np.asarray(y, floor.dtype))
    return catalogue.base.select(
        leaves_most & math.equals(math.divide(x, y), floor), floor - 1, floor
    )


def _bitwise(how: str, x: Variable, other: Operand) -> Variable:
    if x.dtype.kind == _kind_of(other) == "b":
        return cast(Variable, getattr(catalogue.math, f"logical_{how}")(x, other))
    return cast(Variable, getattr(catalogue.bitwise, f"bitwise_{how}")(x, other))


def _is_comparable(variable: Variable, other: object) -> bool:
    if isinstance(other, str):
        return type(variable) is Variable and variable.dtype.kind == "U"
    return isinstance(other, (Variable, numbers.Number, np.generic, np.ndarray, list, tuple))


class _Comparison(Variable):
    """`a == b` or `a != b`, which gets its node only when it is used as a tensor.

    Its inherited slots stay empty, so that reading one comes to `__getattr__`.
    """

    __slots__ = ("_is_equality", "_left", "_made", "_right")

    def __init__(self, left: Variable, right: Any, is_equality: bool) -> None:
        self.program = left.program
        self._left, self._right, self._is_equality = left, right, is_equality
        self._made: Variable | None = None

    def materialize(self) -> Variable:
        if self._made is None or not self.program.block.sees(self._made):
            compare = catalogue.math.equals if self._is_equality else catalogue.math.not_equals
            self._made = compare(self._left, self._right)
        return self._made

    def __getattr__(self, name: str) -> object:
        if name not in (*Variable.__slots__, "spec"):
            raise AttributeError(f"a Variable has no attribute {name!r}")
        return getattr(self.materialize(), name)

    def __bool__(self) -> bool:
        if not isinstance(self._right, Variable):
            self._refuse(_NO_TRUTH)
        return (self._left is self._right) == self._is_equality

    def __repr__(self) -> str:
        return f"({self._left!r} {'==' if self._is_equality else '!='} {self._right!r})"


@public("ndops.runtime")
def restore_variable(graph: catalogue.Graph, serial: int) -> Variable:
    return graph.__ndops__.restored[serial]


@public("ndops.runtime")
class Variables(tuple[Variable, ...]):
    """Variables in the order of their making. `in` and `[]` also take a name."""

    @functools.cached_property
    def _members(self) -> frozenset[Variable]:
        return frozenset(self)

    def __contains__(self, item: object) -> bool:
        if isinstance(item, str) and self:
            item = self[0].program.names.get(item)
        return isinstance(item, Variable) and item in self._members

    @overload
    def __getitem__(self, key: SupportsIndex | str, /) -> Variable: ...

    @overload
    def __getitem__(self, key: slice, /) -> tuple[Variable, ...]: ...

    def __getitem__(self, key: SupportsIndex | str | slice, /) -> Variable | tuple[Variable, ...]:
        if isinstance(key, str):
            if key not in self:
                raise KeyError(key)
            return self[0].program.names[key]
        return super().__getitem__(key)


def stored_array(variable: Variable) -> Array | None:
    """The read-only array of a variable or a constant."""
    return variable.program.array_of(variable)


def variables_in(arguments: Mapping[str, object]) -> Iterator[Variable]:
    for value in arguments.values():
        if isinstance(value, Variable):
            yield value
        elif isinstance(value, (list, tuple)):
            yield from (member for member in value if isinstance(member, Variable))


def variables_of(argument: object) -> list[Variable]:
    """The argument if it is a Variable, or else those among its members."""
    return list(variables_in({"argument": argument}))


def leaves_in(value: object, leaf: type) -> list[Any]:
    """Each `leaf` in nested lists, tuples and dicts."""
    found: list[Any] = []
    map_leaves(value, found.append, leaf)
    return found


def map_leaves(
    value: Any, change: Callable[[Any], object], leaf: type | tuple[type, ...] = Variable
) -> Any:
    """A copy of nested lists, tuples and dicts, with `change` applied to each `leaf` in them."""
    if isinstance(value, leaf):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(map_leaves(member, change, leaf) for member in value)
    if type(value) is dict:
        return {key: map_leaves(member, change, leaf) for key, member in value.items()}
    return value
