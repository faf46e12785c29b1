"""ND4J's slots: the positions in its lists of arguments and results."""

from __future__ import annotations

import enum
from typing import NamedTuple


class SlotKind(enum.StrEnum):
    """One of the lists in which ND4J passes arguments and results."""

    INPUTS = "inputs"
    I_ARGS = "i_args"
    T_ARGS = "t_args"
    B_ARGS = "b_args"
    D_ARGS = "d_args"
    S_ARGS = "s_args"
    OUTPUTS = "outputs"


ARGUMENT_LISTS = tuple(kind for kind in SlotKind if kind != SlotKind.OUTPUTS)
"""The lists that hold an op's arguments, as opposed to its results."""


class Slot(NamedTuple):
    """A position in one of ND4J's lists, such as the second integer argument."""

    kind: SlotKind
    at: int

    def __str__(self) -> str:
        if self.kind in (SlotKind.INPUTS, SlotKind.OUTPUTS):
            return f"{self.kind[:-1]} {self.at}"
        return f"{self.kind[0]}Arg {self.at}"
