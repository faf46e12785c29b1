"""One checked op."""

from __future__ import annotations

import enum
import functools
from dataclasses import dataclass, field
from typing import NamedTuple

from ..problems import Place
from .arguments import Output, Parameter, ValueKind
from .formulas import Body, Formula
from .slots import Slot, SlotKind

CATALOGUE_KERNELS = "ndops_runtime.kernels."


class ShapeRule(enum.StrEnum):
    """The built-in shape rules. Any other `shapeRule` names a function in the kernel module."""

    LIKE = "like"
    SAME = "same"
    SAME_ALONG_AXIS = "same_along_axis"
    BROADCAST = "broadcast"
    REDUCE = "reduce"
    DEFINITION = "definition"
    SHAPES = "shapes"
    """Each output has its `shape`, or is `like` an input."""


class Contract(NamedTuple):
    """An op's shapes and conditions, once they are checked."""

    reads: tuple[str, ...]
    """The parameters whose shapes or values it depends on."""
    inputs: dict[str, str]
    outputs: dict[str, str]
    arithmetic: dict[str, Body]
    """For each word of a shape that is arithmetic, such as `n//2`: the code that computes it."""
    conditions: Body | None
    forward_class: str = ""
    """For a backward op: the class of the forward op, whose shapes its arguments must fit."""


class FunctionPath(NamedTuple):
    """Where a Python function is."""

    module: str
    name: str

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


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
    """The arguments that are `fixed` or `derivedBy`. They fill slots, but are not parameters."""
    outputs: tuple[Output, ...] = ()
    kernel_module: str = ""
    named_kernel: FunctionPath | None = None
    """The function that the schema names as its kernel, if it names one."""
    link: Op | None = None
    """For a linked op, which has no kernel of its own: the catalogue's op that it runs."""
    shape_rule: ShapeRule | str = ""
    custom_slots: bool = False
    slots_like: str = ""
    """The op whose functions for slots it shares, as the schema names it."""
    shared_slots: FunctionPath | None = None
    """Where those functions are. Their names begin with this one."""
    gradient_op: str = ""
    """The backward op that computes its gradient, as the schema names it."""
    gradient_of: str = ""
    """For a backward op: its forward op, as the schema names it."""
    gradient: Body | None = None
    """The code for its gradient, from the inputs' formulas or as a call of the backward op."""
    forward_class: str = ""
    """For a backward op that states no gradient: the op from whose definition it gets one."""
    gradient_function: str = ""
    definition_function: str = ""
    definition: Body | None = None
    """The code for the outputs' `definition` formulas."""
    definition_size: tuple[int, int] = (0, 1)
    """How deeply its definition nests others, and how many calls it has with those inlined."""
    may_have_kernel: bool = True
    """False if it has a definition, and its kernel module is known to hold no kernel for it."""
    has_positional_kernel: bool = False
    """Whether its kernel is known to take the parameters in order, which makes a call quicker."""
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
    def kernel(self) -> FunctionPath:
        return self.named_kernel or FunctionPath(self.kernel_module, self.function_name)

    @property
    def python_modules(self) -> set[str]:
        """The modules that hold its kernel and the functions beside it."""
        others = filter(None, (self.named_kernel, self.shared_slots))
        return {self.kernel_module, *(path.module for path in others)} - {""}

    @property
    def is_in_catalogue(self) -> bool:
        return self.kernel_module.startswith(CATALOGUE_KERNELS)

    @property
    def is_catalogue_or_linked(self) -> bool:
        """Whether it is the catalogue's op, or runs it."""
        return self.is_in_catalogue or self.link is not None

    @property
    def custom_id(self) -> str:
        """What a saved graph calls the op. The catalogue's ops need no id."""
        path = f"{self.namespace}.{self.name}"
        return "" if self.is_in_catalogue else f"{self.library}:{path}" if self.library else path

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
        """The inputs in which a Python float takes the dtype of the other inputs.

        Without this, `f(x, 0.5)` would return float64 for a float32 `x`, unless the user had
        marked both inputs as operands.
        """
        if self.is_catalogue_or_linked or not (
            self.is_defined or self.shape_rule == ShapeRule.SHAPES
        ):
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

    def argument_at(self, slot: Slot) -> Parameter | None:
        """The parameter or implied argument that receives a value put in `slot`."""
        if slot in self._arguments_by_slot:
            return self._arguments_by_slot[slot]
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
        """For each list that the op uses: its highest declared index, plus one."""
        return {slot.kind: slot.at + 1 for slot in sorted(self._arguments_by_slot)}

    @functools.cached_property
    def _arguments_by_slot(self) -> dict[Slot, Parameter]:
        arguments = reversed((*self.parameters, *self.implied))
        return {slot: argument for argument in arguments for slot in argument.fixed_slots}
