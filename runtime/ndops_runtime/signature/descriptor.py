"""An op's interface as data. The generator writes one Descriptor into each op class."""

# Annotations are not postponed here: NamedTuple would compile each one on import.
import enum
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from ..values import convert, seeds
from ..values.dtypes import Allowed
from .contract import Contract

SlotKind: TypeAlias = Literal["inputs", "i_args", "t_args", "b_args", "d_args", "s_args"]
Slot: TypeAlias = tuple[SlotKind, int]
Kind: TypeAlias = Literal[
    "tensor", "tensor_list", "integer", "real", "scalar", "boolean", "text", "dtype", "seed", "raw"
]
RuleKind: TypeAlias = Literal["specs", "encode", "decode", "from_nd4j", "nd4j_dtypes", "into"]
"""The suffixes of the functions that may stand beside a kernel, as in `roll_specs`.

docs/adding-ops.md says what each takes and returns. A `_gradient` function is not among them,
since the generated class calls it itself.
"""


class _Required(enum.Enum):
    REQUIRED = "required"


REQUIRED = _Required.REQUIRED

_READERS: dict[Kind, Callable[[Any], Any]] = {
    "tensor_list": convert.tensor_list,
    "integer": convert.integer,
    "real": convert.real,
    "scalar": convert.scalar,
    "boolean": convert.boolean,
    "text": convert.text,
    "dtype": convert.dtype,
    "seed": seeds.as_seed,
    "raw": lambda value: value,
}


class Meaning(NamedTuple):
    """What a parameter of a linked op means to the catalogue's op that runs it."""

    role: Literal["value", "flag", "implied", "slot", "result_dtype", "not_in_place", "unread"]
    target: str = ""
    """The name of the catalogue's parameter that it sets, or whose presence it flags."""
    part: int | None = None
    """If it sets only part of a list, such as the height of a stride: the index of that part."""
    by_name: bool = False
    """Whether it must be passed on by name, since it has no slot that reaches the target."""
    usual: Any = None
    """The default that its signature shows. Passing this value is the same as omitting it."""
    is_misnomer: bool = False
    """Whether ND4J reads its slot as something other than its name says, so it is refused."""
    is_inverted: bool = False
    """Whether its slot holds the opposite of its name: `is_nchw=True` is stored as 0."""


class Parameter(NamedTuple):
    name: str
    kind: Kind
    """What the kernel receives. A linked op's parameters are "raw": they only fill slots."""
    slots: tuple[Slot, ...] = ()
    """Where the value may arrive, in order of priority."""
    default: Any = REQUIRED
    many: bool = False
    """Whether it is a sequence of any length."""
    width: int = 0
    """The number of slots that a sequence of fixed length covers."""
    choices: tuple[str, ...] = ()
    """The name of each integer that the slot may hold; "" for an unused one."""
    dtypes: Allowed = "any"
    operand: bool = False
    """Whether it is converted to one dtype with the op's other operands."""
    flag: Slot | None = None
    """The slot that says whether the input is present."""
    derived_by: str = ""
    """For a slot that has no parameter: the name of the rule that computes its value."""
    former_names: tuple[str, ...] = ()
    meaning: Meaning | None = None
    absent_as: float | None = None
    """For an optional input that ND4J always wants: the number to pass if it is absent."""

    @property
    def input_index(self) -> int | None:
        return next((index for kind, index in self.slots if kind == "inputs"), None)

    @property
    def argument_slot(self) -> Slot | None:
        return next((slot for slot in self.slots if slot[0] != "inputs"), None)

    @property
    def is_tensors(self) -> bool:
        return self.kind == "tensor" and self.many

    def plain(self, value: Any) -> Any:
        """Check an option's value, which is no Variable, and convert it for the kernel."""
        if value is None and self.default is None:
            return None
        if self.choices:
            return convert.choice(value, *filter(None, self.choices))
        if self.many or self.width:
            return convert.several(_READERS[self.kind], value, self.width)
        return _READERS[self.kind](value)


class Output(NamedTuple):
    name: str
    many: bool = False
    is_tensor_list: bool = False
    like: str = ""
    """The input whose shape and dtype it has. If that input is absent, so is this output."""
    dtype: str = ""
    """A dtype's name, or the name of the parameter that holds one."""
    present_if: str = ""


class Descriptor(NamedTuple):
    name: str
    namespace: str
    function_name: str
    parameters: tuple[Parameter, ...] = ()
    outputs: tuple[Output, ...] = ()
    implied: tuple[Parameter, ...] = ()
    """The slots that have no parameter. Their values are fixed, or follow from the arguments."""
    kernels: Any = None
    """The LazyModule that holds the kernel and the functions beside it."""
    named_kernel: tuple[Any, str] | None = None
    """The LazyModule and the name of the kernel, if the schema names one."""
    shape_rule: str = ""
    custom_slots: bool = False
    shared_slots: tuple[Any, str] | None = None
    """The LazyModule and the name of another op, whose functions for slots serve this one too."""
    no_gradient: str = ""
    """Why the op has no gradient."""
    legacy: tuple[int, int] | None = None
    """ND4J's opType and opNum."""
    links_to: str = ""
    """The catalogue op that runs a linked op."""
    onnx_names: tuple[str, ...] = ()
    tensorflow_names: tuple[str, ...] = ()
    definition: Callable[..., Any] | None = None
    """The op in terms of other ops. It takes parameters by name, as arrays or as Variables."""
    has_effects: bool = False
    """Whether running it matters beyond its outputs, as for an assert or a print."""
    elements_from: str = ""
    """One of sizes, copies and elementwise: see signature/known_values.py."""
    is_extension: bool = False
    """Whether it is one of the catalogue's ops that ND4J lacks."""
    contract: Contract | None = None
    weak_inputs: tuple[str, ...] = ()
    """Inputs that are not operands, but where a Python float still takes the others' dtype."""

    @property
    def is_random(self) -> bool:
        return any(parameter.kind == "seed" for parameter in self.parameters)

    @property
    def takes_tensors(self) -> bool:
        return any(parameter.kind in ("tensor", "tensor_list") for parameter in self.parameters)

    @property
    def gives_one_value(self) -> bool:
        """Whether the op has just one output, and that is no list of outputs."""
        return len(self.outputs) == 1 and not self.outputs[0].many

    @property
    def inputs(self) -> dict[str, Parameter]:
        """The parameters that may arrive among ND4J's inputs, by name and in ND4J's order."""
        inputs = [one for one in self.parameters if one.input_index is not None]
        return {one.name: one for one in sorted(inputs, key=lambda one: one.input_index or 0)}

    @property
    def kernel(self) -> Any:
        """The op's kernel, or None if it has none."""
        module, name = self.named_kernel or (self.kernels, self.function_name)
        return getattr(module, name, None)

    def rule(self, kind: RuleKind) -> Any:
        """The function `<name>_<kind>` beside the kernel, or None if there is none."""
        return getattr(self.kernels, f"{self.function_name}_{kind}", None)

    def slot_rule(self, kind: RuleKind) -> Any:
        """Like `rule`, for the functions that `slotsLike` shares."""
        module, name = self.shared_slots or (None, "")
        return self.rule(kind) or getattr(module, f"{name}_{kind}", None)

    def parameter(self, name: str) -> Parameter:
        return next(parameter for parameter in self.parameters if parameter.name == name)

    def reads(self, slot: Slot) -> bool:
        """Whether a value in `slot` reaches the op."""
        return self.reader(slot) is not None

    def reader(self, slot: Slot) -> Parameter | None:
        """The parameter or implied argument that `slot` belongs to."""
        kind, index = slot
        tail = None
        for parameter in (*self.parameters, *self.implied):
            for own_kind, start in parameter.slots:
                if own_kind != kind or index < start:
                    continue
                if index < start + (1 if kind == "inputs" else parameter.width or 1):
                    return parameter
                if parameter.many and (kind != "inputs" or parameter.is_tensors):
                    tail = parameter
            if parameter.flag == slot:
                return parameter
        return tail
