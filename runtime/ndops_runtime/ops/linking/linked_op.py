"""Linked ops: ops of a foreign schema, such as ND4J's own file, that run the catalogue's ops.

A linked op has the foreign schema's parameters, and translates each call into a call of the
catalogue's op. In this package, `own` is the descriptor of the linked op, `target` is that of the
catalogue's op, and "the file" is the foreign schema.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ...errors import BAD_CALL, MissingGradientError, OpError
from ...ir.variable import Variable
from ...signature import nd4j_conventions, slots
from ...signature.descriptor import Descriptor, Parameter
from ...signature.slots import Slots
from ...values import convert
from ...values.specs import TensorSpec
from ...values.types import DType
from .. import eager_execution, gradient_rules
from ..catalogue import catalogue
from ..op import (
    Arguments,
    Convention,
    Gradients,
    Op,
    arguments_of,
    by_output,
    error_naming_call,
    from_checked_arguments,
    from_plain_slots,
    from_slots,
    slots_of,
    underlying_op,
)
from . import slot_filling
from .argument_names import (
    as_linked_arguments,
    faithful_slots,
    given_arguments,
    is_at_default,
    is_truth,
    read_call,
    synonym_pairs,
)
from .slot_filling import Given

_Op = TypeVar("_Op", bound=Op)


class _Linked(Convention):
    def check_arguments(self, cls: type[Op], given: Mapping[str, object]) -> Arguments:
        arguments = written_arguments(cls.descriptor, given)
        self.underlying_op(from_checked_arguments(cls, arguments))
        return arguments

    def from_slots(self, cls: type[_Op], given: Slots) -> _Op:
        """Make a linked op from slots, with the foreign schema's names for the arguments.

        It tries the slots as given, and then as the catalogue's op would write them. If the foreign
        names express neither, it uses the catalogue's names.
        """
        own = cls.descriptor
        call = from_slots(catalogue.op_class(own.links_to), given)
        for is_understood in (False, True):
            filled = slots_of(call) if is_understood else given
            arguments = slot_filling.unpack(own, call.descriptor, filled)
            if arguments is None:
                continue
            arguments = _with_boolean_flags(own, arguments)
            is_in_slots = _readable_slots(own, given_arguments(own, arguments), call) is not None
            if is_in_slots and _means_the_same(own, arguments, call):
                return from_checked_arguments(cls, self.check_arguments(cls, arguments))
        return from_checked_arguments(
            cls, self.check_arguments(cls, as_linked_arguments(own, call))
        )

    def from_format(self, cls: type[Op], stored: Arguments, version: int) -> Arguments:
        """Restate stored arguments.

        Formats 1 and 2 read them by their slots, not by their names.
        """
        if not nd4j_conventions.follows_nd4j(version):
            return stored
        own = cls.descriptor
        today = {former: one.name for one in own.parameters for former in one.former_names}
        stored = _with_boolean_flags(
            own, {today.get(name, name): value for name, value in stored.items()}
        )
        call = read_call(own, stored, as_nd4j=True).op
        if _means_the_same(own, stored, call):
            return stored
        dtypes = {
            parameter.name: stored.get(parameter.name)
            for parameter in own.parameters
            if parameter.meaning and parameter.meaning.role == "result_dtype"
        }
        return as_linked_arguments(own, call) | dtypes

    def to_slots(self, op: Op) -> Slots:
        own, call = op.descriptor, underlying_op(op)
        packed = _readable_slots(own, given_arguments(own, arguments_of(op), keep_usual=True), call)
        if packed is None:
            return slots_of(call)
        return packed._replace(
            inputs=tuple(slots.as_slot_value("inputs", x) for x in packed.inputs)
        )

    def for_kernel(self, op: Op) -> Arguments:
        return op.arguments

    def underlying_op(self, op: Op) -> Op:
        own = op.__ndops__
        try:
            if own.underlying_op is None:
                result_dtype(op.descriptor, own.arguments)
                own.underlying_op = read_call(op.descriptor, own.arguments).op
            return own.underlying_op
        except BAD_CALL as error:
            raise error_naming_call(op, error) from None

    def changes(self, op: Op, method: str) -> bool:
        own = op.descriptor
        if method not in ("compute", "output_specs"):
            return False
        is_patched = has_own_kernel(own) if method == "compute" else bool(own.shape_rule)
        return is_patched or result_dtype(own, arguments_of(op)) is not None


def written_arguments(own: Descriptor, given: Mapping[str, object]) -> Arguments:
    """The caller's arguments, as the op stores them. Refuses a parameter whose name misleads."""
    # `*more_inputs` cannot be passed by name, so it is listed only when used.
    arguments = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in given.items()
        if name != "more_inputs" or value
    }
    for parameter in own.parameters:
        if _misleads(parameter, arguments.get(parameter.name)):
            raise _misnomer_error(own, parameter)
    return arguments


def _readable_slots(own: Descriptor, given: Given, call: Op) -> Slots | None:
    """The arguments packed into slots, or None if ND4J would not read those slots as `call`."""
    with contextlib.suppress(*BAD_CALL):
        packed = faithful_slots(own, given, call.descriptor)
        if packed is not None and _are_alike(from_plain_slots(type(call), packed), call):
            return packed
    return None


def _means_the_same(own: Descriptor, arguments: Arguments, call: Op) -> bool:
    """Whether a caller could write these arguments, and would get `call`."""
    given = given_arguments(own, arguments)
    if any(first in given and second in given for first, second in synonym_pairs(own)):
        return False
    with contextlib.suppress(*BAD_CALL):
        return _are_alike(read_call(own, written_arguments(own, arguments)).op, call)
    return False


def _are_alike(first: Op, second: Op) -> bool:
    """Whether two readings of one call have the same options, and tensors of the same dtypes."""

    def outline(parameter: Parameter, value: Any) -> object:
        if parameter.kind in ("tensor", "tensor_list"):
            return [
                getattr(one, "dtype", None) for one in (value if parameter.many else [value]) or ()
            ]
        return id(value) if isinstance(value, Variable) else repr(value)

    return all(
        outline(one, arguments_of(first)[one.name]) == outline(one, arguments_of(second)[one.name])
        for one in first.descriptor.parameters
    )


def _with_boolean_flags(own: Descriptor, arguments: Arguments) -> Arguments:
    """Turn the slot codes of flags such as `is_nchw` into booleans. ND4J stores True as 0."""
    return arguments | {
        parameter.name: not code
        for parameter in own.parameters
        if parameter.meaning and parameter.meaning.is_inverted
        if isinstance(code := arguments.get(parameter.name), (int, np.number, np.bool_))
    }


def _misleads(parameter: Parameter, value: object) -> bool:
    """Whether to refuse a value, since the parameter's name does not say what its slot holds.

    `is_nchw` takes True or False, but no number: 1 could mean True, or ND4J's code for NHWC.
    """
    meaning = parameter.meaning
    if value is None or not (meaning and meaning.is_misnomer) or is_at_default(parameter, value):
        return False
    return not (meaning.is_inverted and (is_truth(value) or isinstance(value, str)))


def _misnomer_error(own: Descriptor, misnomer: Parameter) -> OpError:
    target = catalogue.op_class(own.links_to).descriptor
    held = next(filter(None, map(target.reader, misnomer.slots))).name
    if misnomer.meaning and misnomer.meaning.is_inverted:
        return OpError(
            f"{own.name}: {misnomer.name} takes True or False, since in ND4J's slot a number "
            f"means the opposite; or pass {held}"
        )
    names = [parameter.name for parameter in target.parameters if parameter.kind != "tensor"]
    return OpError(
        f"{own.name}: {misnomer.name} is refused, since ND4J reads its slot as {held}. "
        f"Pass what you mean by its own name: {', '.join(names)}"
    )


class LinkedOp(Op):
    """An op with a foreign schema's parameters and the catalogue's behaviour."""

    __slots__ = ()
    __convention__ = _Linked()

    def compute(self, **arguments: Any) -> Any:
        """Run the catalogue's op on arrays, or the kernel that a patch gave."""
        op = from_checked_arguments(type(self), arguments)
        call = underlying_op(op)
        if has_own_kernel(self.descriptor):
            from .patches import by_own_kernel  # few ops are patched, so it loads late

            outputs = eager_execution.flatten(call.descriptor, by_own_kernel(op))
        else:
            outputs = eager_execution.execute(call)
        if (wanted := result_dtype(self.descriptor, arguments)) is not None:
            dtypes = converted_dtypes(call.descriptor, [output.dtype for output in outputs], wanted)
            outputs = tuple(map(catalogue.base.cast, outputs, dtypes))
        results = by_output(call, outputs)
        return results[0] if len(results) == 1 else tuple(results)

    def output_specs(self) -> tuple[TensorSpec, ...]:
        call = underlying_op(self)
        if self.descriptor.shape_rule:
            from .patches import by_own_rule

            specs = by_own_rule(self)
        else:
            specs = call.output_specs()
        wanted = result_dtype(self.descriptor, arguments_of(self))
        if wanted is None:
            return specs
        dtypes = converted_dtypes(call.descriptor, [spec.dtype for spec in specs], wanted)
        return tuple(map(TensorSpec, (spec.shape for spec in specs), dtypes))

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        """Apply the gradient rule of the catalogue's op, and rename its results."""
        node = self.output_variables()[0].node
        assert node is not None
        gradients = node.call.do_diff(grads)
        terms: dict[Variable, list[Variable]] = {}
        without_rule = set()
        for argument in gradient_rules.differentiable_inputs(node.call):
            if argument.name not in gradients:
                without_rule.add(argument.variable)
            elif (grad := gradient_rules.gradient_for(node.call, argument, gradients)) is not None:
                terms.setdefault(argument.variable, []).append(grad)

        def take_gradient(value: object) -> Any:
            """If a Variable is passed as several arguments, the first gets its whole gradient."""
            if isinstance(value, tuple):
                return list(map(take_gradient, value))
            parts = terms.pop(value, None) if isinstance(value, Variable) else None
            return sum(parts[1:], parts[0]) if parts else None

        return {
            name: take_gradient(value)
            for name, value in arguments_of(self).items()
            if not (isinstance(value, Variable) and value in without_rule)
        }


def diff_by_link(op: Op, grads: Sequence[Variable], patched: Gradients) -> Gradients:
    """The gradients that a patch gives, and the catalogue's for the other inputs."""
    node = op.output_variables()[0].node
    assert node is not None
    theirs: Gradients = {}
    with contextlib.suppress(MissingGradientError):
        theirs = node.call.do_diff(grads)
    kept = {
        parameter.name: theirs[meaning.target]
        for parameter in op.descriptor.parameters
        if (meaning := parameter.meaning) and meaning.target in theirs
        if arguments_of(op).get(parameter.name) is not None and meaning.role == "value"
    }
    return {**kept, **patched}


def result_dtype(own: Descriptor, arguments: Mapping[str, object]) -> DType | None:
    for parameter in own.parameters:
        is_dtype = parameter.meaning and parameter.meaning.role == "result_dtype"
        if is_dtype and (value := arguments.get(parameter.name)) is not None:
            return convert.dtype(value)
    return None


def converted_dtypes(target: Descriptor, dtypes: Sequence[DType], wanted: DType) -> list[DType]:
    """The dtype of each output, when the caller asks for results in `wanted`.

    Outputs whose dtype differs from the first output's, such as indices, keep their own.
    """
    is_list = target.outputs[0].many
    return [wanted if is_list or dtype == dtypes[0] else dtype for dtype in dtypes]


def has_own_kernel(own: Descriptor) -> bool:
    return own.kernels is not None or own.definition is not None
