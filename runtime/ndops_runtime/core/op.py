"""The base of every op class."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias

from ..errors import BAD_CALL, GraphError, MissingGradientError, MissingKernelError, OpError
from ..signature import binding, shape_rules, slots
from ..signature.binding import is_variable
from ..signature.descriptor import Descriptor
from ..signature.kernel_module import NotWritten, call_by_name
from ..signature.slots import Slots
from ..values import convert
from ..values.specs import TensorSpec
from ..values.types import Array, DType
from . import registry
from .variable import Variable

Gradients: TypeAlias = Mapping[str, Variable | Sequence[Variable | None] | None]
"""A gradient by parameter name: a list for a list input, and None where it is zero."""


class Op:
    """One call of an op: its arguments, checked and immutable.

    A subclass of a generated op class is a custom op. It may override `do_diff`, `compute`
    and `output_specs`, and stays itself when its graph is copied or pickled.
    """

    __slots__ = ("_arguments", "_destinations", "_outputs")
    _arguments: dict[str, Any]
    _destinations: tuple[Array, ...]
    _outputs: tuple[Variable, ...] | None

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

    def _bind(self, *values: Any) -> None:
        names = (parameter.name for parameter in self.descriptor.parameters)
        self._arguments = self._checked(dict(zip(names, values, strict=True)))
        self._destinations = ()
        self._outputs = None

    def _checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return binding.bind(self.descriptor, given)

    @classmethod
    def _from_slots(cls, given: Slots) -> Self:
        arguments = slots.unpack(cls.descriptor, given)
        op = cls._assemble(binding.bind(cls.descriptor, arguments))
        slots.check_derived(cls.descriptor, given, op._arguments)
        return op

    @classmethod
    def _assemble(cls, bound: dict[str, Any], state: Mapping[str, Any] | None = None) -> Self:
        """An op from bound arguments, past `__init__`, whose signature a subclass may change."""
        op = object.__new__(cls)
        op._arguments, op._destinations, op._outputs = bound, (), None
        for name, value in (state or {}).items():
            object.__setattr__(op, name, value)
        return op

    def _state(self) -> dict[str, Any]:
        """What a subclass has stored on the op."""
        state: Any = object.__getstate__(self)
        in_dict, in_slots = state if isinstance(state, tuple) else (state, {})
        own = {name: value for name, value in in_slots.items() if name not in Op.__slots__}
        return {**(in_dict or {}), **own}

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (registry.reference(type(self)), self._arguments, self._state())

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments by parameter name, defaults included."""
        return dict(self._arguments)

    def replace(self, **changes: Any) -> Self:
        """A copy of the op, of the same class, with some arguments changed."""
        unknown = changes.keys() - {parameter.name for parameter in self.descriptor.parameters}
        if unknown:
            raise OpError(
                f"{self.op_name} has no parameter {min(unknown)!r}; "
                f"it takes {', '.join(self._arguments)}"
            )
        return self._assemble(self._checked({**self._arguments, **changes}), self._state())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._describe_arguments()})"

    def _describe_arguments(self) -> str:
        return ", ".join(
            f"{parameter.name}={convert.describe(value)}"
            for parameter in self.descriptor.parameters
            if (value := self._arguments.get(parameter.name)) is not None
            and not (type(value) is type(parameter.default) and value == parameter.default)
        )

    def _explain(self, error: Exception) -> Exception:
        """The error to raise for one that the op's kernel or rules raised."""
        if isinstance(error, NotWritten):
            return MissingKernelError(
                f"{self.op_name} has no kernel: {error}. Write\n\n    {self._kernel_signature()}"
            )
        if isinstance(error, BAD_CALL) and not isinstance(error, OpError):
            return OpError(f"{self.op_name}: {error} ({self._describe_arguments()})")
        return error

    @classmethod
    def _generated_class(cls) -> type[Op]:
        return next(base for base in cls.__mro__ if "descriptor" in base.__dict__)

    @classmethod
    def _overrides(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(cls._generated_class(), method)

    @classmethod
    def _kernel_signature(cls) -> str:
        generated = cls._generated_class()
        annotations = dict(inspect.get_annotations(generated.__dict__["compute"]))
        result = annotations.pop("return")
        parameters = ", ".join(f"{name}: {kind}" for name, kind in annotations.items())
        signature = f"def {cls.function_name}({parameters}) -> {result}: ..."
        for private, public in _PUBLIC_SPELLINGS.items():
            signature = signature.replace(private, public)
        return signature

    def _slots(self) -> Slots:
        try:
            return slots.pack(self.descriptor, self._arguments)
        except BAD_CALL as error:
            raise self._explain(error) from None

    @property
    def inputs(self) -> tuple[Any, ...]:
        """ND4J's input arrays. In a graph they are Variables."""
        return tuple(self._slots().inputs)

    @property
    def i_args(self) -> tuple[int, ...]:
        """ND4J's integer arguments."""
        return tuple(self._slots().i_args)

    @property
    def t_args(self) -> tuple[float, ...]:
        """ND4J's floating-point arguments."""
        return tuple(self._slots().t_args)

    @property
    def b_args(self) -> tuple[bool, ...]:
        """ND4J's boolean arguments."""
        return tuple(self._slots().b_args)

    @property
    def d_args(self) -> tuple[DType, ...]:
        """ND4J's data type arguments."""
        return tuple(self._slots().d_args)

    @property
    def s_args(self) -> tuple[str, ...]:
        """ND4J's string arguments."""
        return tuple(self._slots().s_args)

    def _kernel_arguments(self) -> dict[str, Any]:
        return binding.for_kernel(self.descriptor, self._arguments)

    def _declared(self) -> Op:
        """The op whose descriptor declares the outputs. A linked op defers to the catalogue."""
        return self

    def _by_output(self, present: Sequence[Any]) -> list[Any]:
        """Spread one value for each present output over the declared outputs."""
        op = self._declared()
        values = iter(present)
        return [
            list(values)
            if output.many
            else next(values)
            if shape_rules.is_present(output, op._arguments)
            else None
            for output in op.descriptor.outputs
        ]

    def output_specs(self) -> tuple[TensorSpec, ...]:
        """The shape and dtype of each output, found without running the op."""
        try:
            values = binding.for_rule(self.descriptor, self._arguments)
            return tuple(shape_rules.infer(self.descriptor, values))
        except BAD_CALL as error:
            raise self._explain(error) from None

    def output_variables(self) -> tuple[Variable, ...]:
        """The op's outputs in the graph of its Variables: the same node on every call."""
        if self._outputs:
            return self._outputs
        variable = next(binding.variables_in(self._arguments), None)
        if variable is None:
            raise GraphError(
                f"{self!r} has no Variable among its arguments, so it belongs to no graph; "
                "use graph.apply(op), or ndops.execute(op) to run it now"
            )
        return variable.graph.apply(self)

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

    def _scope(self, grads: Sequence[Variable]) -> dict[str, Any]:
        """All that a gradient rule may name: outputs, their gradients, and arguments."""
        scope = {}
        outputs = self._by_output(self.output_variables())
        spread = self._by_output(grads)
        for output, value, grad in zip(self.descriptor.outputs, outputs, spread, strict=True):
            scope[output.name], scope[f"grad_{output.name}"] = value, grad
        scope["grad"] = spread[0] if spread else None
        for parameter in self.descriptor.parameters:
            value = self._arguments[parameter.name]
            kept = value is None or is_variable(value) or parameter.kind == "tensor"
            scope[parameter.name] = value if kept else parameter.plain(value)
        return scope

    def _read(self, grads: Sequence[Variable], *names: str) -> list[Any]:
        scope = self._scope(grads)
        return [scope[name] for name in names]

    def _formulas(self, /, **formulas: Callable[[], Any]) -> Gradients:
        """Evaluate the formulas of the arguments that are Variables."""
        return {
            name: formula()
            for name, formula in formulas.items()
            if list(binding.variables_in({name: self._arguments[name]}))
        }

    def _diff_by_function(
        self, function: Callable[..., Any], grads: Sequence[Variable]
    ) -> Gradients:
        gradients: Gradients = call_by_name(function, self._scope(grads))
        return gradients

    def _diff_by_op(self, backward: type[Op], grads: Sequence[Variable]) -> Gradients:
        """Call a `_bp` op, whose parameters and `grad_<name>` outputs match ours by name."""
        op = call_by_name(backward, self._scope(grads))
        results = zip(op.descriptor.outputs, op._by_output(op.output_variables()), strict=True)
        by_name = {output.name.removeprefix("grad_"): value for output, value in results}
        return {name: value for name, value in by_name.items() if name in self._arguments}


_PUBLIC_SPELLINGS = {
    "_rt.Array": "np.ndarray",
    "_rt.DType": "np.dtype",
    "_rt.Generator": "np.random.Generator",
    "_rt.Scalar": "float | np.generic",
    "_rt.TensorList": "ndops.TensorList",
    "_rt.": "",
    "_builtins.": "",
    "_typing.": "",
}


def _restore(reference: Any, arguments: dict[str, Any], state: dict[str, Any]) -> Op:
    return registry.dereference(reference)._assemble(arguments, state)
