"""An op's parameters and outputs."""

from __future__ import annotations

import enum
from typing import NamedTuple

from ..problems import Place
from .formulas import Formula
from .slots import Slot, SlotKind

Plain = bool | int | float | str

Default = Plain | tuple[Plain, ...] | None


class ValueKind(enum.StrEnum):
    """The kind of value that a kernel receives for a parameter."""

    TENSOR = "tensor"
    TENSOR_LIST = "tensor_list"
    INTEGER = "integer"
    REAL = "real"
    SCALAR = "scalar"
    BOOLEAN = "boolean"
    TEXT = "text"
    DTYPE = "dtype"
    SEED = "seed"
    RAW = "raw"
    """A linked op's parameter. Its value is handed to the catalogue's op unconverted."""

    @property
    def is_option(self) -> bool:
        return self not in ("tensor", "tensor_list")


class Dtypes(enum.StrEnum):
    """The dtypes that an input accepts. schema/op.proto explains each."""

    ANY = "any"
    NUMBERS = "numbers"
    FLOATS = "floats"
    REALS = "reals"
    INTEGERS = "integers"
    INDICES = "indices"
    BOOLEANS = "booleans"
    STRINGS = "strings"
    NUMBERS_OR_BOOLEANS = "numbers_or_booleans"
    COMPARABLE = "comparable"
    WIDE_REALS = "wide_reals"
    SUMMANDS = "summands"

    @property
    def is_discrete(self) -> bool:
        return self in (Dtypes.INDICES, Dtypes.INTEGERS, Dtypes.BOOLEANS, Dtypes.STRINGS)


class Role(enum.StrEnum):
    """What a linked op does with one of its parameters."""

    VALUE = "value"
    """It is the value of a parameter of the catalogue's, or a part of it."""
    FLAG = "flag"
    """It says whether one of the catalogue's inputs is present."""
    IMPLIED = "implied"
    """It fills a slot that the catalogue derives or ignores."""
    SLOT = "slot"
    """No parameter of the catalogue's matches it, so its value goes into its slot unchanged."""
    RESULT_DTYPE = "result_dtype"
    """The result is converted to this dtype."""
    NOT_IN_PLACE = "not_in_place"
    """It is ND4J's `in_place`, which must be False."""
    UNREAD = "unread"
    """The op never reads its slot, so a value for it is refused."""


class Meaning(NamedTuple):
    """How a linked op's parameter relates to the catalogue's parameters.

    For example, conv2d's `s_w` has the role VALUE, the target `stride` and the part 1. The
    runtime's Meaning has the same fields, and explains them.
    """

    role: Role
    target: str = ""
    part: int | None = None
    by_name: bool = False
    usual: Default = None
    is_misnomer: bool = False
    is_inverted: bool = False


class Parameter(NamedTuple):
    """An input or option. The runtime's Parameter explains the fields that the two share."""

    name: str
    kind: ValueKind
    slots: tuple[Slot, ...]
    place: Place
    schema_name: str = ""
    required: bool = False
    default: Default = None
    many: bool = False
    width: int = 0
    choices: tuple[str, ...] = ()
    dtypes: Dtypes = Dtypes.ANY
    operand: bool = False
    flag: Slot | None = None
    absent_as: float | None = None
    implied: bool = False
    derived_by: str = ""
    doc: str = ""
    gradient: Formula | None = None
    deprecated: str | None = None
    former_names: tuple[str, ...] = ()
    meaning: Meaning | None = None
    shape: Formula | None = None
    is_positional: bool = False
    states_slot: bool = True
    """False if the schema gives no argIndex, so that the generator chose its slot."""

    @property
    def means(self) -> str:
        """For a linked op: the catalogue's parameter that it gives a value to, if any."""
        return self.meaning.target if self.meaning and self.meaning.role == "value" else ""

    @property
    def gives_whole_value(self) -> bool:
        """Whether it can give the whole value of the catalogue's parameter that it `means`.

        `dimension` can for `axis`, but `s_h` is only half of `stride`. A misnomer gives nothing.
        """
        meaning = self.meaning
        if meaning is None or meaning.role != "value" or meaning.is_misnomer:
            return False
        return meaning.part is None or (meaning.part == 0 and self.many)

    @property
    def shown_default(self) -> Default:
        return self.meaning.usual if self.meaning and self.default is None else self.default

    @property
    def input_index(self) -> int | None:
        for kind, at in self.slots:
            if kind == "inputs":
                return at
        return None

    @property
    def is_tensor(self) -> bool:
        """Whether its value is always a tensor, or several."""
        if self.kind == ValueKind.RAW:
            return {slot.kind for slot in self.slots} == {SlotKind.INPUTS}
        return self.kind == ValueKind.TENSOR

    @property
    def is_tensors(self) -> bool:
        return self.many and self.kind == ValueKind.TENSOR

    @property
    def is_variadic(self) -> bool:
        return self.name == "more_inputs" and self.kind == ValueKind.RAW

    @property
    def is_keyword_only(self) -> bool:
        return not (self.required or self.is_positional) and self.input_index is None

    @property
    def has_default(self) -> bool:
        return not self.required and not self.is_variadic

    @property
    def is_nullable(self) -> bool:
        is_unset = self.default is None or self.kind == ValueKind.RAW
        return self.has_default and is_unset

    @property
    def fixed_slots(self) -> list[Slot]:
        """Every slot that it occupies: its own, the further ones of its width, and its flag."""
        if not self.width and not self.flag:
            return list(self.slots)
        covered = [
            Slot(slot.kind, slot.at + offset)
            for slot in self.slots
            for offset in range(1 if slot.kind == SlotKind.INPUTS else min(self.width, 256) or 1)
        ]
        return [*covered, self.flag] if self.flag else covered

    def tail_start(self, kind: SlotKind) -> int | None:
        """For a list: the index from which it takes all remaining slots of `kind`."""
        if not self.many or (kind == SlotKind.INPUTS and not self.is_tensors):
            return None
        return next((slot.at for slot in self.slots if slot.kind == kind), None)


class Output(NamedTuple):
    name: str
    doc: str = ""
    many: bool = False
    is_tensor_list: bool = False
    optional: bool = False
    like: str = ""
    dtype: str = ""
    present_if: str = ""
    schema_name: str = ""
    definition: Formula | None = None
    former_names: tuple[str, ...] = ()
    shape: Formula | None = None
