"""The base of every op class, and the runtime's functions on ops.

Users subclass ops, and may give their own attributes and methods any name. To avoid clashes, an op
keeps all the runtime's data in the one attribute `__ndops__`, and the runtime works on ops through
functions, not methods.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np

from ..errors import (
    BAD_CALL,
    GraphError,
    MissingGradientError,
    MissingKernelError,
    OpError,
    TooLargeError,
)
from ..ir.stacked_lists import stack_variables
from ..ir.variable import Variable, variables_in
from ..public_paths import public
from ..signature import binding, nd4j_conventions, shape_rules, slots
from ..signature.descriptor import REQUIRED, Descriptor
from ..signature.kernel_functions import NotWritten
from ..signature.slots import Slots
from ..values import convert
from ..values.specs import TensorListSpec, TensorSpec
from ..values.types import Array, DType, TensorList
from . import registry

Arguments: TypeAlias = dict[str, Any]
"""By parameter name. Each parameter's kind, in the descriptor, tells its value's type."""
Gradients: TypeAlias = Mapping[str, Variable | Sequence[Variable | None] | None]
"""A gradient by parameter name: a list for a list input, and None where it is zero."""
Result: TypeAlias = Array | TensorList | Sequence[Array | list[Array] | TensorList | None] | None
"""What a kernel returns: its one output, or one for each output with None for an absent one."""
_Op = TypeVar("_Op", bound="Op")
_Value = TypeVar("_Value")


class Call:
    """The runtime's data about one op, which the op keeps in `__ndops__`."""

    __slots__ = ("arguments", "destinations", "outputs", "underlying_op")

    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self.destinations: tuple[Array, ...] = ()
        """The arrays that `execute` copies the results into."""
        self.outputs: tuple[Variable, ...] = ()
        """The outputs of the node that was last added for this op."""
        self.underlying_op: Op | None = None
        """For a linked op: the catalogue's, once it has been worked out."""


class Convention:
    """How a class of ops checks its arguments, and maps them to and from slots.

    This is the usual way. Linked ops and the runtime's built-in ops each have a subclass.
    """

    def check_arguments(self, cls: type[Op], given: Mapping[str, object]) -> Arguments:
        try:
            return binding.bind(cls.descriptor, given)
        except OpError:  # lists may be long, so only now are they searched for Variables
            joined = {
                parameter.name: stack_variables(given[parameter.name])
                for parameter in cls.descriptor.parameters
                if parameter.input_index is not None and not parameter.is_tensors
            }
            if all(value is given[name] for name, value in joined.items()):
                raise
        return binding.bind(cls.descriptor, {**given, **joined})

    def from_slots(self, cls: type[_Op], given: Slots) -> _Op:
        return from_plain_slots(cls, given)

    def from_format(self, cls: type[Op], stored: Arguments, version: int) -> Arguments:
        return nd4j_conventions.from_format(version, cls.descriptor, stored)

    def to_slots(self, op: Op) -> Slots:
        try:
            return slots.pack(op.descriptor, arguments_of(op))
        except BAD_CALL as error:
            raise error_naming_call(op, error) from None

    def for_kernel(self, op: Op) -> Arguments:
        return binding.for_kernel(op.descriptor, arguments_of(op))

    def underlying_op(self, op: Op) -> Op:
        """The op that declares the outputs, and has the kernel."""
        return op

    def changes(self, op: Op, method: str) -> bool:
        """Whether the generated `method` behaves differently from that of the underlying op."""
        return False


@public("ndops")
class Op:
    """One call of an op: its arguments, checked and immutable.

    A subclass of a generated op class is a custom op. It may override `do_diff`, `compute`
    and `output_specs`, and stays itself when its graph is copied or pickled.
    """

    __slots__ = ("__ndops__",)
    __ndops__: Call
    __convention__: ClassVar[Convention] = Convention()

    descriptor: ClassVar[Descriptor]
    op_name: ClassVar[str]
    namespace: ClassVar[str]
    function_name: ClassVar[str]
    onnx_names: ClassVar[tuple[str, ...]]
    tensorflow_names: ClassVar[tuple[str, ...]]
    custom_id: ClassVar[str | None] = None
    """What a stored graph calls the class. None for the catalogue's ops."""

    def __init_subclass__(cls, custom_id: str | None = None) -> None:
        if "descriptor" in cls.__dict__:
            # A pickle then names `package.ops`, which holds the class whatever its namespace.
            cls.__module__ = re.sub(r"(?<=\.ops)\._\w+$", "", cls.__module__)
            cls.op_name = cls.descriptor.name
            cls.namespace = cls.descriptor.namespace
            cls.function_name = cls.descriptor.function_name
            cls.onnx_names = cls.descriptor.onnx_names
            cls.tensorflow_names = cls.descriptor.tensorflow_names
            cls.custom_id = custom_id
        elif hasattr(cls, "descriptor"):
            cls.custom_id = custom_id or cls.__qualname__
        if cls.custom_id is not None:
            registry.register_custom(cls)

    def __reduce__(self) -> tuple[object, ...]:
        stored = registry.reference(type(self)), arguments_of(self), state_of(self)
        return restore_op, (*stored, nd4j_conventions.FORMAT_VERSION)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({_described_arguments(self)})"

    @property
    def arguments(self) -> Arguments:
        """The arguments by parameter name, defaults included."""
        return dict(arguments_of(self))

    def replace(self, **changes: object) -> Self:
        """A copy of the op, of the same class, with some arguments changed."""
        unknown = changes.keys() - {parameter.name for parameter in self.descriptor.parameters}
        if unknown:
            raise OpError(
                f"{self.op_name} has no parameter {min(unknown)!r}; "
                f"it takes {', '.join(arguments_of(self))}"
            )
        arguments = self.__convention__.check_arguments(type(self), arguments_of(self) | changes)
        return from_checked_arguments(type(self), arguments, state_of(self))

    @property
    def inputs(self) -> tuple[Any, ...]:
        """ND4J's input arrays. In a graph they are Variables."""
        return tuple(slots_of(self).inputs)

    @property
    def i_args(self) -> tuple[int, ...]:
        """ND4J's integer arguments."""
        return tuple(slots_of(self).i_args)

    @property
    def t_args(self) -> tuple[float, ...]:
        """ND4J's floating-point arguments."""
        return tuple(slots_of(self).t_args)

    @property
    def b_args(self) -> tuple[bool, ...]:
        """ND4J's boolean arguments."""
        return tuple(slots_of(self).b_args)

    @property
    def d_args(self) -> tuple[DType, ...]:
        """ND4J's data type arguments."""
        return tuple(slots_of(self).d_args)

    @property
    def s_args(self) -> tuple[str, ...]:
        """ND4J's string arguments."""
        return tuple(slots_of(self).s_args)

    def compute(self, *args: Any, **kwargs: Any) -> Result:
        """The outputs, given each of the op's parameters by keyword and tensors as arrays."""
        raise NotWritten("its class has no compute")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        """The shape and dtype of each output, found without running the op."""
        try:
            return self.__specs_for__(binding.for_rule(self.descriptor, arguments_of(self)))
        except BAD_CALL as error:
            raise error_naming_call(self, error) from None

    @classmethod
    def __specs_for__(cls, values: Mapping[str, Any]) -> tuple[TensorSpec, ...]:
        return shape_rules.specs_with_contract(cls.descriptor, values)

    def output_variables(self) -> tuple[Variable, ...]:
        """The op's outputs in the graph of its Variables: the same node on every call."""
        if self.__ndops__.outputs:
            return self.__ndops__.outputs
        variable = next(variables_in(arguments_of(self)), None)
        if variable is None:
            raise GraphError(
                f"{self!r} has no Variable among its arguments, so it belongs to no graph; "
                "use graph.apply(op), or ndops.execute(op) to run it now"
            )
        return variable.program.apply(self)

    def output_variable(self) -> Variable:
        """The op's only output in the graph of its Variables."""
        outputs = self.output_variables()
        if len(outputs) != 1:
            raise GraphError(f"{self.op_name} has {len(outputs)} outputs; use output_variables()")
        return outputs[0]

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        """The gradient of each input by parameter name, given one for each output.

        The graph sums broadcasts back and restores each input's dtype.
        """
        reason = self.descriptor.no_gradient or (
            "Give its inputs a gradient formula in the schema, or override do_diff in a subclass."
        )
        raise MissingGradientError(f"{self.op_name} has no gradient. {reason}")


def bind(op: Op, *values: object) -> None:
    """Give a new op its arguments, in the order of its parameters."""
    names = (parameter.name for parameter in op.descriptor.parameters)
    op.__ndops__ = Call(
        op.__convention__.check_arguments(type(op), dict(zip(names, values, strict=True)))
    )


def from_checked_arguments(
    cls: type[_Op], arguments: Arguments, state: Mapping[str, object] | None = None
) -> _Op:
    """Make an op from arguments that are already checked.

    It skips `__init__`, since a subclass may have changed its signature.
    """
    op = object.__new__(cls)
    object.__setattr__(op, "__ndops__", Call(arguments))
    for name, value in (state or {}).items():
        object.__setattr__(op, name, value)
    return op


@public("ndops.runtime")
def restore_op(
    reference: object, arguments: Arguments, state: dict[str, object], version: int = 2
) -> Op:
    cls = registry.dereference(reference)
    return from_checked_arguments(cls, unpickled_arguments(cls, arguments, version), state)


def unpickled_arguments(cls: type[Op], stored: Arguments, version: int) -> Arguments:
    """Arguments from a pickle of that format, with defaults for parameters added since."""
    stored = cls.__convention__.from_format(cls, stored, version)
    added = {
        parameter.name: parameter.default
        for parameter in cls.descriptor.parameters
        if parameter.name not in stored and parameter.name != "more_inputs"
    }
    for name, default in added.items():
        if default is REQUIRED:
            raise OpError(f"{cls.op_name} needs {name}, which the pickle does not hold")
    return stored | added if added else stored


def arguments_of(op: Op) -> Arguments:
    """The op's own dict, which must not be changed."""
    return op.__ndops__.arguments


def state_of(op: Op) -> dict[str, object]:
    """What a subclass has stored on the op."""
    state: Any = object.__getstate__(op)
    in_dict, in_slots = state
    del in_slots["__ndops__"]
    return {**(in_dict or {}), **in_slots}


def from_slots(cls: type[_Op], given: Slots) -> _Op:
    return cls.__convention__.from_slots(cls, given)


def from_plain_slots(cls: type[_Op], given: Slots) -> _Op:
    """Make an op that is not linked from its slots."""
    arguments = binding.bind(cls.descriptor, slots.unpack(cls.descriptor, given))
    slots.check_derived(cls.descriptor, given, arguments)
    return from_checked_arguments(cls, arguments)


def slots_of(op: Op) -> Slots:
    return op.__convention__.to_slots(op)


def underlying_op(op: Op) -> Op:
    """The catalogue's op that a linked op stands for. Any other op is itself."""
    return op.__convention__.underlying_op(op)


def generated_class(op: Op) -> type[Op]:
    return next(base for base in type(op).__mro__ if "descriptor" in base.__dict__)


def is_from_catalogue(op: Op) -> bool:
    """Whether it is one of ndops' own ops, or a subclass of one."""
    return generated_class(op).custom_id is None


def overrides(op: Op, method: str) -> bool:
    """Whether a user's subclass, or a patch to a linked op, has replaced this method."""
    is_replaced = getattr(type(op), method) is not getattr(generated_class(op), method)
    return is_replaced or op.__convention__.changes(op, method)


def by_output(op: Op, present: Sequence[_Value]) -> list[_Value | list[_Value] | None]:
    """Group a flat list of results by the op's declared outputs.

    An output that is a list gets a list, and an absent output gets None.
    """
    descriptor, arguments = underlying_op(op).descriptor, arguments_of(underlying_op(op))
    found: dict[str, list[_Value]] = {output.name: [] for output in descriptor.outputs}
    for output, value in zip(
        shape_rules.output_of_each_result(descriptor, arguments, len(present)), present, strict=True
    ):
        found[output.name].append(value)
    return [
        found[output.name] if output.many else next(iter(found[output.name]), None)
        for output in descriptor.outputs
    ]


def as_specs(found: Any) -> list[TensorSpec]:
    """Normalize what a user's `output_specs` returned, and drop any known values from it."""
    specs = []
    for spec in [found] if isinstance(found, TensorSpec) else found:
        shape, dtype = spec
        cls = TensorListSpec if isinstance(spec, TensorListSpec) else TensorSpec
        specs.append(cls(None if shape is None else tuple(shape), np.dtype(dtype)))
    return specs


def error_naming_call(op: Op, error: Exception) -> Exception:
    """The error to raise when an op's kernel or rule has failed. It names the op and the call."""
    if isinstance(error, NotWritten):
        return MissingKernelError(
            f"{op.op_name} has no kernel: {error}. Write\n\n    {_kernel_signature(op)}"
        )
    if isinstance(error, (*BAD_CALL, MemoryError)) and not isinstance(error, OpError):
        kind = TooLargeError if isinstance(error, MemoryError) else OpError
        return kind(f"{op.op_name}: {error} ({_described_arguments(op)})")
    is_from_definition = op.descriptor.definition is not None and type(error) is OpError
    if is_from_definition and not str(error).startswith(f"{op.op_name}: "):
        return OpError(f"{op.op_name}: {error}")
    return error


def _described_arguments(op: Op) -> str:
    return ", ".join(
        f"{parameter.name}={convert.describe(value)}"
        for parameter in op.descriptor.parameters
        if (value := arguments_of(op).get(parameter.name)) is not None
        and not (type(value) is type(parameter.default) and value == parameter.default)
    )


_KERNEL_SPELLINGS = {
    "Array": "np.ndarray",
    "DType": "np.dtype",
    "Generator": "np.random.Generator",
    "Scalar": "float | np.generic",
    "TensorList": "ndops.TensorList",
}


def _kernel_signature(op: Op) -> str:
    """The `def` line of the missing kernel, for the user to copy."""
    annotations = dict(inspect.get_annotations(generated_class(op).compute))
    result = annotations.pop("return")
    parameters = ", ".join(f"{name}: {kind}" for name, kind in annotations.items())
    _, kernel_name = op.descriptor.named_kernel or (None, op.function_name)
    signature = f"def {kernel_name}({parameters}) -> {result}: ..."
    # A type's name ends in an underscore where an op's class has taken the plain one.
    types = r"""(?<!["'])\b([A-Z][A-Za-z]+)_?\b"""
    return re.sub(types, lambda name: _KERNEL_SPELLINGS.get(name[1], name[1]), signature)
