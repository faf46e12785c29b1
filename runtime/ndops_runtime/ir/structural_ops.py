"""The runtime's own ops, which give a graph its structure. No schema declares them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ..errors import GraphError
from ..ops.op import Arguments, Call, Convention, Gradients, Op, arguments_of
from ..public_paths import public
from ..signature.descriptor import Descriptor, Output, Parameter
from ..values.specs import TensorSpec
from ..values.types import Array
from .variable import Variable

BY_NAME: dict[str, type[BuiltIn]] = {}
ABSENT = np.zeros(0)
"""The value of anything in a branch that the run did not take. Test for it with `is`."""


def built_in_descriptor(
    name: str, parameters: str, *, many: bool = False, no_gradient: str = ""
) -> Descriptor:
    """The descriptor of a built-in op. `parameters` has their names, with spaces between them."""
    raw = tuple(Parameter(parameter, "raw", default=None) for parameter in parameters.split())
    return Descriptor(name, "", name, raw, (Output("output", many),), no_gradient=no_gradient)


class _Unchecked(Convention):
    def check_arguments(self, cls: type[Op], given: Mapping[str, object]) -> Arguments:
        return dict(given)


class BuiltIn(Op):
    """An op of the runtime's own.

    It takes unchecked arguments by position, which default to None.
    """

    __convention__ = _Unchecked()
    is_stored: ClassVar[bool] = True
    """Whether a file may name it."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.is_stored:
            BY_NAME[cls.op_name] = cls

    def __init__(self, *values: object) -> None:
        names = [parameter.name for parameter in self.descriptor.parameters]
        self.__ndops__ = Call(dict.fromkeys(names) | dict(zip(names, values, strict=False)))

    def __getitem__(self, name: str) -> Any:
        return arguments_of(self)[name]

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (self["spec"],)


@public("ndops.runtime")
class Cond(BuiltIn):
    """Gives the results of its first block if the predicate holds, and else of its second."""

    descriptor = built_in_descriptor("cond", "predicate", many=True)


@public("ndops.runtime")
class While(BuiltIn):
    """Runs its block repeatedly. The block has a parameter for each loop variable.

    The block's first result is the condition, and the others are the variables' next values. Each
    trip (one pass through the loop) first computes only the condition. If that is false, the loop
    ends, and its outputs are the current values of the variables.

    A random node's draw depends on the number of the trip. The backward loop of a gradient must
    repeat those draws in reverse, so with `counts_down`, its first variable supplies that number.
    """

    descriptor = built_in_descriptor("while_loop", "initial counts_down", many=True)


@public("ndops.runtime")
class Absent(BuiltIn):
    """Stands in one branch for a value that only the other has."""

    descriptor = built_in_descriptor("absent", "spec")

    def compute(self, spec: TensorSpec) -> Array:
        return ABSENT


@public("ndops.runtime")
class Taken(BuiltIn):
    """A branch's value, outside the branch. It fails if the run did not take that branch."""

    descriptor = built_in_descriptor("taken", "x name")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (self["x"].spec,)

    def compute(self, x: Array, name: str) -> Array:
        if x is ABSENT:
            raise GraphError(f"{name!r} lies in a branch that this run did not take")
        return x

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"x": grads[0]}
