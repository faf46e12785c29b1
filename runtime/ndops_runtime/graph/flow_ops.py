"""The nodes of ND4J's control flow, which follow TensorFlow 1.

A value on the side of a switch that was not taken is dead, and so is all that is computed
from it, up to a merge. A loop variable runs enter, merge, switch, then through the body and
next_iteration back to the merge, or else out through exit.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..core.op import Gradients, Op
from ..core.stock import stock
from ..errors import GraphError
from ..signature.descriptor import Descriptor, Output, Parameter
from ..values import dtypes
from ..values.specs import Shape, TensorSpec

if TYPE_CHECKING:
    from ..core.variable import Variable

_IN_A_LOOP = "A gradient cannot pass through a while loop; unroll it, or use an op of rnn."


def _descriptor(name: str, *parameters: str, no_gradient: str = "") -> Descriptor:
    raw = tuple(Parameter(each, "raw", default=None) for each in parameters)
    return Descriptor(name, "", name, raw, (Output("outputs", many=True),), no_gradient=no_gradient)


class FlowOp(Op):
    __slots__ = ()
    number: ClassVar[int]
    """Its opNum in a SameDiff file."""

    @classmethod
    def of(cls, *values: Any) -> Self:
        names = (parameter.name for parameter in cls.descriptor.parameters)
        return cls._assemble(dict(zip(names, values, strict=True)))

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (self._arguments["x"].spec,)


class Switch(FlowOp):
    """Passes `x` to output 1 if the predicate holds, and else to output 0."""

    __slots__ = ()
    descriptor = _descriptor("switch", "x", "predicate")
    number = 30

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return super().output_specs() * 2

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"x": Merge.of(*grads, None).output_variable(), "predicate": None}


class Merge(FlowOp):
    """Passes on whichever input is live, preferring `other`."""

    __slots__ = ()
    descriptor = _descriptor("merge", "x", "other", "spec")
    number = 60

    def output_specs(self) -> tuple[TensorSpec, ...]:
        x, other, declared = self._arguments.values()
        if declared is not None:  # a loop variable, whose next value is not built yet
            return (declared,)
        if x.dtype != other.dtype and not x.dtype.kind == other.dtype.kind == "U":
            names = dtypes.name_of(other.dtype), dtypes.name_of(x.dtype)
            raise GraphError(f"one branch gives {names[0]}, and the other {names[1]}")
        return (x.spec._replace(shape=either_shape(x.shape, other.shape)),)

    @property
    def is_loop(self) -> bool:
        return self._arguments["spec"] is not None

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        # Taking each input's shape also makes its gradient dead when that input is.
        return {
            name: stock.base.reshape_as(grads[0], self._arguments[name]) for name in ("x", "other")
        }


class Enter(FlowOp):
    """Brings `x` into the loop called `frame`."""

    __slots__ = ()
    descriptor = _descriptor("enter", "x", "frame", "is_constant", no_gradient=_IN_A_LOOP)
    number = 100


class Exit(FlowOp):
    __slots__ = ()
    descriptor = _descriptor("exit", "x", no_gradient=_IN_A_LOOP)
    number = 90


class NextIteration(FlowOp):
    __slots__ = ()
    descriptor = _descriptor("next_iteration", "x", no_gradient=_IN_A_LOOP)
    number = 80


class LoopCond(FlowOp):
    __slots__ = ()
    descriptor = _descriptor("loop_cond", "x", no_gradient=_IN_A_LOOP)
    number = 70


def either_shape(first: Shape | None, second: Shape | None) -> Shape | None:
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))
