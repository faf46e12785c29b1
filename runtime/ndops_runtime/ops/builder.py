"""Build an op from ND4J's positional slots."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..errors import BAD_CALL, OpError
from ..public_paths import public
from ..signature import slots
from ..signature.descriptor import SlotKind
from ..signature.slots import KINDS, Slots
from ..values import convert
from ..values.types import Array, Symbolic, TensorList
from .op import Op, from_slots
from .registry import OpTable


def _integer(value: Any) -> int:
    if isinstance(value, (np.dtype, type)):
        code: int = slots.as_slot_value("i_args", convert.dtype(value))
        return code
    whole = isinstance(value, (float, np.floating)) and value.is_integer()
    return int(value) if whole else convert.integer(value)


CHECKS: dict[SlotKind, Callable[[Any], Any]] = {
    "inputs": lambda value: value,
    "i_args": _integer,
    "t_args": convert.real,
    "b_args": convert.boolean,
    "d_args": convert.dtype,
    "s_args": convert.text,
}


@public("ndops.runtime")
class Builder:
    """Collects an op's slots, in order, as ND4J's builder does."""

    def __init__(self, cls: type[Op]) -> None:
        self._class = cls
        self._lists: dict[SlotKind, list[Any]] = {kind: [] for kind in KINDS}
        self._outputs: list[Array] = []
        self._in_place = False

    def _add(self, kind: SlotKind, values: tuple[Any, ...]) -> Self:
        added = self._lists[kind]
        for value in values:
            try:
                added.append(CHECKS[kind](value))
            except BAD_CALL as error:
                place = slots.label((kind, len(added)))
                raise OpError(f"{self._class.op_name}: {place}: {error}") from None
        return self

    def add_inputs(self, *inputs: ArrayLike | TensorList | Symbolic[Any]) -> Self:
        return self._add("inputs", inputs)

    def add_integer_arguments(self, *values: int) -> Self:
        return self._add("i_args", values)

    def add_floating_point_arguments(self, *values: float) -> Self:
        return self._add("t_args", values)

    def add_boolean_arguments(self, *values: bool) -> Self:
        return self._add("b_args", values)

    def add_data_type_arguments(self, *values: DTypeLike) -> Self:
        return self._add("d_args", values)

    def add_string_arguments(self, *values: str) -> Self:
        return self._add("s_args", values)

    def add_outputs(self, *outputs: Array) -> Self:
        """Arrays that `execute` copies the results into, converting to their dtype."""
        if not all(isinstance(output, np.ndarray) for output in outputs):
            raise OpError(f"{self._class.op_name}: outputs must be ndarrays")
        self._outputs += outputs
        return self

    def call_inplace(self, in_place: bool = True) -> Self:
        """Have `execute` write each result over the input of the same position."""
        self._in_place = in_place
        return self

    def build(self) -> Op:
        """The op, as an instance of its generated class."""
        name = self._class.op_name
        try:
            op = from_slots(self._class, Slots(*(tuple(self._lists[kind]) for kind in KINDS)))
        except BAD_CALL as error:
            if isinstance(error, OpError):
                raise
            raise OpError(f"{name}: {error}") from None
        destinations = self._outputs
        if self._in_place and not self._outputs:
            destinations = self._lists["inputs"][: len(op.output_specs())]
            if not all(isinstance(array, np.ndarray) for array in destinations):
                raise OpError(f"{name}: only ndarrays can be changed in place")
        op.__ndops__.destinations = tuple(destinations)
        return op


class DynamicCustomOp:
    """ND4J's way to call any op: by name, with lists of positional arguments."""

    _table: ClassVar[OpTable]

    @classmethod
    def builder(cls, name: str) -> Builder:
        """A builder for the op of this name or alias. Raises KeyError if there is none."""
        return Builder(cls._table.op_class(name))
