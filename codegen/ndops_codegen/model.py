"""A checked schema. Names are final Python names, so templates decide nothing."""

from __future__ import annotations

import enum
import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from .formulas.bodies import Body, Formula
from .problems import Place
from .reading.node import Node

if TYPE_CHECKING:
    from .formulas.callees import Interface

STOCK_KERNELS = "ndops_runtime.kernels."

Plain = bool | int | float | str
Default = Plain | tuple[Plain, ...] | None


class SlotKind(enum.StrEnum):
    """One of ND4J's lists. Here and below, a value is what the runtime calls it."""

    INPUTS = "inputs"
    I_ARGS = "i_args"
    T_ARGS = "t_args"
    B_ARGS = "b_args"
    D_ARGS = "d_args"
    S_ARGS = "s_args"
    OUTPUTS = "outputs"


KINDS = tuple(kind for kind in SlotKind if kind != SlotKind.OUTPUTS)
"""The lists that an op is called with."""


class ValueKind(enum.StrEnum):
    """What a kernel receives."""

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
    """A linked op's parameter, which only fills a slot."""

    @property
    def is_option(self) -> bool:
        return self not in ("tensor", "tensor_list")


class Dtypes(enum.StrEnum):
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


class ShapeRule(enum.StrEnum):
    """The rules that the runtime has. Any other names a function beside the kernel."""

    LIKE = "like"
    SAME = "same"
    SAME_ALONG_AXIS = "same_along_axis"
    BROADCAST = "broadcast"
    REDUCE = "reduce"
    DEFINITION = "definition"
    SHAPES = "shapes"
    """Each output has its `shape`, or is `like` an input."""


class Slot(NamedTuple):
    kind: SlotKind
    at: int

    def __str__(self) -> str:
        if self.kind in (SlotKind.INPUTS, SlotKind.OUTPUTS):
            return f"{self.kind[:-1]} {self.at}"
        return f"{self.kind[0]}Arg {self.at}"


class Role(enum.StrEnum):
    """What a linked op does with one of its parameters."""

    VALUE = "value"
    """It is the value of a parameter of the catalogue's, or a part of it."""
    FLAG = "flag"
    """It says whether one of the catalogue's inputs is present."""
    IMPLIED = "implied"
    """It fills a slot that the catalogue derives or ignores."""
    SLOT = "slot"
    """It makes sense only in its slot."""
    RESULT_DTYPE = "result_dtype"
    NOT_IN_PLACE = "not_in_place"
    UNREAD = "unread"


class Meaning(NamedTuple):
    """See the runtime's Meaning."""

    role: Role
    target: str = ""
    part: int | None = None
    by_name: bool = False
    usual: Default = None
    is_misnomer: bool = False
    is_inverted: bool = False


class Parameter(NamedTuple):
    """See the runtime's Parameter for the fields that the two share."""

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
    """False if the schema gives no argIndex, so that its slot was counted up."""

    @property
    def means(self) -> str:
        """For a linked op: the catalogue's parameter that it gives a value to, if any."""
        return self.meaning.target if self.meaning and self.meaning.role == "value" else ""

    @property
    def says_all_of_its_meaning(self) -> bool:
        """Whether it can stand for the whole of what it `means`, under an honest name."""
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
        """Its slots, with all that a width covers, and its flag."""
        if not self.width and not self.flag:
            return list(self.slots)
        covered = [
            Slot(slot.kind, slot.at + offset)
            for slot in self.slots
            for offset in range(1 if slot.kind == SlotKind.INPUTS else min(self.width, 256) or 1)
        ]
        return [*covered, self.flag] if self.flag else covered

    def tail_start(self, kind: SlotKind) -> int | None:
        """Where this parameter starts to take all further slots of `kind`."""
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


class Contract(NamedTuple):
    """An op's shapes and conditions, once they are checked."""

    reads: tuple[str, ...]
    """The parameters that it rests on."""
    inputs: dict[str, str]
    outputs: dict[str, str]
    arithmetic: dict[str, Body]
    """What computes each word of a shape that is arithmetic."""
    conditions: Body | None
    forward_class: str = ""
    """For a `_bp` op: the op that its arguments and incoming gradients must suit."""


class FormerName(NamedTuple):
    name: str
    namespace: str
    function_name: str
    class_name: str


@dataclass(frozen=True)
class Op:
    name: str
    namespace: str
    function_name: str
    class_name: str
    place: Place = field(compare=False)
    result_name: str = ""
    """The NamedTuple of an op with several outputs."""
    doc: str = ""
    example: tuple[str, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    implied: tuple[Parameter, ...] = ()
    outputs: tuple[Output, ...] = ()
    kernel_module: str = ""
    link: Op | None = None
    """The catalogue op that runs this one."""
    shape_rule: ShapeRule | str = ""
    custom_slots: bool = False
    gradient_op: str = ""
    """The `_bp` op, as the schema names it."""
    gradient_of: str = ""
    """For a `_bp` op: its forward op, as the schema names it."""
    gradient: Body | None = None
    """What the gradient formulas, or the `_bp` op, become."""
    forward_class: str = ""
    """For a `_bp` op with no rule of its own: the defined op whose gradient it is."""
    gradient_function: str = ""
    definition_function: str = ""
    definition: Body | None = None
    """What the outputs' formulas become."""
    expansion: tuple[int, int] = (0, 1)
    """How deep the definitions within it lie, and how many calls they hold in all."""
    may_have_kernel: bool = True
    """False if it has a definition, and its kernel module is known to hold no kernel for it."""
    lets: tuple[Formula, ...] = ()
    requirements: tuple[Formula, ...] = ()
    contract: Contract | None = None
    has_effects: bool = False
    elements_from: str = ""
    is_extension: bool = False
    """Whether it is one of the catalogue's ops that ND4J lacks."""
    library: str = ""
    no_gradient: str = ""
    legacy: tuple[int, int] | None = None
    aliases: tuple[str, ...] = ()
    onnx_names: tuple[str, ...] = ()
    tensorflow_names: tuple[str, ...] = ()
    java_names: tuple[str, ...] = ()
    deprecated: str | None = None
    former_names: tuple[FormerName, ...] = ()
    configs: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return f"{self.namespace}.{self.function_name}"

    @property
    def is_stock(self) -> bool:
        return self.kernel_module.startswith(STOCK_KERNELS)

    @property
    def is_nd4js(self) -> bool:
        """Whether it is the catalogue's op, or runs it."""
        return self.is_stock or self.link is not None

    @property
    def custom_id(self) -> str:
        """What a saved graph calls the op. The catalogue's ops need no id."""
        path = f"{self.namespace}.{self.name}"
        return "" if self.is_stock else f"{self.library}:{path}" if self.library else path

    @property
    def is_random(self) -> bool:
        parameters = (self.link or self).parameters
        return any(parameter.kind == ValueKind.SEED for parameter in parameters)

    @property
    def definitions(self) -> list[Formula]:
        return [output.definition for output in self.outputs if output.definition]

    @property
    def is_defined(self) -> bool:
        """Whether it is stated in terms of other ops, and so needs no kernel."""
        return bool(self.definition_function or self.definitions)

    @property
    def weak_inputs(self) -> list[Parameter]:
        """Inputs in which Python's floats take the others' dtype, though they are no operands.

        The result's dtype rests on them all, so a float64 among them would widen it.
        """
        if self.is_nd4js or not (self.is_defined or self.shape_rule == ShapeRule.SHAPES):
            return []
        single = [one for one in self.parameters if one.kind == ValueKind.TENSOR and not one.many]
        data = [one for one in single if not one.dtypes.is_discrete]
        return data if len(data) > 1 and not all(one.operand for one in data) else []

    @property
    def summary(self) -> str:
        return " ".join(self.doc.strip().split("\n\n")[0].split())

    @property
    def gradients(self) -> dict[str, Formula]:
        """The gradient formulas, by parameter."""
        return {
            parameter.name: parameter.gradient
            for parameter in self.parameters
            if parameter.gradient
        }

    @property
    def has_gradient(self) -> bool:
        return bool(self.gradients or self.gradient_op or self.gradient_function)

    @functools.cached_property
    def parameters_by_name(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}

    def parameter(self, name: str) -> Parameter:
        return self.parameters_by_name[name]

    def reader(self, slot: Slot) -> Parameter | None:
        """The parameter or implied argument that a value in `slot` reaches."""
        if slot in self._fixed_readers:
            return self._fixed_readers[slot]
        for argument in self.lists:
            start = argument.tail_start(slot.kind)
            if start is not None and start <= slot.at:
                return argument
        return None

    @functools.cached_property
    def lists(self) -> list[Parameter]:
        """The parameters and implied arguments that take any number of values."""
        return [argument for argument in (*self.parameters, *self.implied) if argument.many]

    @functools.cached_property
    def slot_counts(self) -> dict[SlotKind, int]:
        """How far the declared slots reach, in each list that has any."""
        return {slot.kind: slot.at + 1 for slot in sorted(self._fixed_readers)}

    @functools.cached_property
    def _fixed_readers(self) -> dict[Slot, Parameter]:
        arguments = reversed((*self.parameters, *self.implied))
        return {slot: argument for argument in arguments for slot in argument.fixed_slots}


@dataclass(frozen=True)
class Config:
    name: str
    namespace: str
    doc: str
    parameters: tuple[Parameter, ...]


@dataclass(frozen=True)
class PackageOptions:
    """What a project says about its package, apart from the schema."""

    include: tuple[str, ...] = ()
    """Globs of the schema names to keep. With none, all are kept."""
    exclude: tuple[str, ...] = ()
    doc: str = ""
    header: str = ""
    """Text for a comment at the top of each module, such as a licence."""
    version: str = ""
    extras: str = ""
    """A module of the user's, whose public names the package exports too."""


@dataclass(frozen=True)
class Package:
    ops: tuple[Op, ...]
    """Sorted by name."""
    configs: tuple[Config, ...] = ()
    options: PackageOptions = PackageOptions()
    mappings: dict[str, list[Node]] = field(default_factory=dict)
    """The schema's own, by format and as yet unchecked."""
    dependencies: dict[str, Interface] = field(default_factory=dict)

    @functools.cached_property
    def by_name(self) -> dict[str, Op]:
        """Each op under its name, its aliases and its former names."""
        others = {
            name: op
            for op in self.ops
            for name in (*op.aliases, *(former.name for former in op.former_names))
        }
        return others | {op.name: op for op in self.ops}

    @functools.cached_property
    def by_function_name(self) -> dict[str, list[Op]]:
        found: dict[str, list[Op]] = {}
        for op in self.ops:
            found.setdefault(op.function_name, []).append(op)
        return found

    @functools.cached_property
    def namespaces(self) -> dict[str, list[Op]]:
        """The ops of each namespace. One may hold only configs or former names."""
        names = {op.namespace for op in self.ops} | {config.namespace for config in self.configs}
        names |= {former.namespace for op in self.ops for former in op.former_names}
        found: dict[str, list[Op]] = {name: [] for name in sorted(names)}
        for op in sorted(self.ops, key=lambda op: op.function_name):
            found[op.namespace].append(op)
        return found
