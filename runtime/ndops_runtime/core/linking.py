"""Ops of a foreign schema, which have its parameters and run the catalogue's op."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..errors import BAD_CALL, MissingGradientError, OpError
from ..signature import nd4j_conventions, slots
from ..signature.deprecation import warn
from ..signature.descriptor import Descriptor, Parameter
from ..signature.slots import Slots
from ..values import convert
from ..values.specs import TensorSpec
from ..values.types import DType
from . import calls, link_slots, rules
from .link_dtypes import in_nd4j_dtypes
from .link_names import catalogue_call, catalogue_class, faithful_slots, given_in, named_as
from .link_slots import Given
from .op import (
    Arguments,
    Convention,
    Gradients,
    Op,
    arguments_of,
    assembled,
    by_output,
    explained,
    from_slots,
    resolved,
    slots_of,
    unpacked,
)
from .stock import stock
from .variable import Variable

_Op = TypeVar("_Op", bound=Op)


class _Linked(Convention):
    def checked(self, cls: type[Op], given: Mapping[str, object]) -> Arguments:
        # `*more_inputs` cannot be passed by name, so it is listed only when used.
        arguments = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
            if name != "more_inputs" or value
        }
        call = self.resolved(assembled(cls, arguments))
        for parameter in cls.descriptor.parameters:
            if parameter.meaning and _misleads(parameter, value := arguments.get(parameter.name)):
                meant = parameter.meaning.target
                warn(
                    f"{cls.function_name}: despite its name, {parameter.name}={value} means "
                    f"{meant}={arguments_of(call)[meant]!r}, as in ND4J; pass {meant} instead",
                    UserWarning,
                )
        return arguments

    def from_slots(self, cls: type[_Op], given: Slots) -> _Op:
        """Name the slots as the file does, by way of the catalogue's reading of them."""
        own = cls.descriptor
        call = from_slots(catalogue_class(own.links_to), given)
        target = call.descriptor
        for is_understood in (False, True):
            arguments = link_slots.unpack(own, target, slots_of(call) if is_understood else given)
            if arguments is None:
                continue
            stated = given_in(own, arguments)
            has_misnomer = any(_misleads(parameter, value) for parameter, value in stated.items())
            if not has_misnomer and _readable_slots(own, stated, type(call)) is not None:
                return assembled(cls, self.checked(cls, in_nd4j_dtypes(own, arguments)))
        arguments = named_as(own, call)
        if arguments is None:
            raise ValueError("the schema has too few names for these slots; use the catalogue's op")
        return assembled(cls, self.checked(cls, arguments))

    def from_format(self, cls: type[Op], stored: Arguments, version: int) -> Arguments:
        stored = super().from_format(cls, stored, version)
        is_old = nd4j_conventions.follows_nd4j(version)
        return in_nd4j_dtypes(cls.descriptor, stored) if is_old else stored

    def to_slots(self, op: Op) -> Slots:
        own, call = op.descriptor, resolved(op)
        packed = _readable_slots(own, given_in(own, arguments_of(op), keep_usual=True), type(call))
        if packed is None:
            return slots_of(call)
        return packed._replace(inputs=tuple(slots.stored("inputs", x) for x in packed.inputs))

    def for_kernel(self, op: Op) -> Arguments:
        return op.arguments

    def resolved(self, op: Op) -> Op:
        own = op.__ndops__
        try:
            if own.resolved is None:
                _result_dtype(op.descriptor, own.arguments)
                own.resolved = catalogue_call(op.descriptor, own.arguments)
            return own.resolved
        except BAD_CALL as error:
            if isinstance(error, OpError):
                raise
            raise explained(op, error) from None

    def changes(self, op: Op, method: str) -> bool:
        own = op.descriptor
        if method not in ("compute", "output_specs"):
            return False
        is_patched = has_own_kernel(own) if method == "compute" else bool(own.shape_rule)
        return is_patched or _result_dtype(own, arguments_of(op)) is not None


def _readable_slots(own: Descriptor, given: Given, target: type[Op]) -> Slots | None:
    """The arguments in slots, if that is how the catalogue's op reads them."""
    with contextlib.suppress(*BAD_CALL):
        if (packed := faithful_slots(own, given, target.descriptor)) is not None:
            unpacked(target, packed, with_dtypes=False)
            return packed
    return None


def _misleads(parameter: Parameter, value: object) -> bool:
    """For `is_nchw` and its kin, a number is ND4J's code, and only a truth value is a claim."""
    if value is None or parameter.meaning is None or not parameter.meaning.is_misnomer:
        return False
    return isinstance(value, (bool, np.bool_)) or not parameter.name.startswith("is_")


class LinkedOp(Op):
    """An op with a foreign schema's parameters and the catalogue's behaviour."""

    __slots__ = ()
    __convention__ = _Linked()

    def compute(self, **arguments: Any) -> Any:
        """Run the catalogue's op on arrays, or the kernel that a patch gave."""
        op = assembled(type(self), arguments)
        call = resolved(op)
        if has_own_kernel(self.descriptor):
            from .link_patches import by_own_kernel  # few ops are patched, so it loads late

            outputs = calls.flatten(call, by_own_kernel(op))
        else:
            outputs = calls.execute(call)
        if (wanted := _result_dtype(self.descriptor, arguments)) is not None:
            dtypes = _converted_dtypes(call, [output.dtype for output in outputs], wanted)
            outputs = tuple(map(stock.base.cast, outputs, dtypes))
        results = by_output(call, outputs)
        return results[0] if len(results) == 1 else tuple(results)

    def output_specs(self) -> tuple[TensorSpec, ...]:
        call = resolved(self)
        if self.descriptor.shape_rule:
            from .link_patches import by_own_rule

            specs = by_own_rule(self)
        else:
            specs = call.output_specs()
        wanted = _result_dtype(self.descriptor, arguments_of(self))
        if wanted is None:
            return specs
        dtypes = _converted_dtypes(call, [spec.dtype for spec in specs], wanted)
        return tuple(map(TensorSpec, (spec.shape for spec in specs), dtypes))

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        """By the rule of the catalogue's op on the same Variables."""
        node = self.output_variables()[0].node
        assert node is not None
        gradients = node.call.do_diff(grads)
        terms: dict[Variable, list[Variable]] = {}
        without_rule = set()
        for carrier in rules.carriers(node.call):
            if carrier.name not in gradients:
                without_rule.add(carrier.variable)
            elif (grad := rules.gradient_for(node.call, carrier, gradients)) is not None:
                terms.setdefault(carrier.variable, []).append(grad)

        def claimed(value: object) -> Any:
            """A Variable that fills several slots has its whole gradient at the first."""
            if isinstance(value, tuple):
                return list(map(claimed, value))
            parts = terms.pop(value, None) if isinstance(value, Variable) else None
            return sum(parts[1:], parts[0]) if parts else None

        return {
            name: claimed(value)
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


def _result_dtype(own: Descriptor, arguments: Mapping[str, object]) -> DType | None:
    for parameter in own.parameters:
        is_dtype = parameter.meaning and parameter.meaning.role == "result_dtype"
        if is_dtype and (value := arguments.get(parameter.name)) is not None:
            return convert.dtype(value)
    return None


def _converted_dtypes(call: Op, dtypes: Sequence[DType], wanted: DType) -> list[DType]:
    """Of several named outputs, those unlike the first, such as indices, keep their dtype."""
    is_list = call.descriptor.outputs[0].many
    return [wanted if is_list or dtype == dtypes[0] else dtype for dtype in dtypes]


def has_own_kernel(own: Descriptor) -> bool:
    return own.kernels is not None or own.definition is not None
