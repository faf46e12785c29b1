"""The expressions in an op class. templates/class.py.jinja holds its shape."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from ..formulas import Formula
from ..model import Dtypes, Meaning, Op, Output, Parameter, Slot
from . import hints
from .definitions import definition_name
from .formulas import python
from .layout import Code, call, literal, prefixed, tuple_of
from .type_tree import in_code


def _keywords(**fields: object) -> list[Code]:
    return [prefixed(f"{name}=", literal(value)) for name, value in fields.items() if value]


@functools.cache
def _slots(slots: tuple[Slot, ...]) -> Code:
    return literal(slots)


@functools.cache
def _meaning(meaning: Meaning, spelt_default: str) -> Code:
    """The cache would take 0 for False, but for `spelt_default`."""
    stated = {"part": meaning.part, "usual": meaning.usual}
    return call(
        "meaning=_rt.Meaning",
        *map(literal, filter(None, (meaning.role, meaning.target))),
        *(
            prefixed(f"{name}=", literal(value))
            for name, value in stated.items()
            if value is not None
        ),
        *_keywords(by_name=meaning.by_name, is_misnomer=meaning.is_misnomer),
    )


def _parameter(parameter: Parameter) -> Code:
    default = [] if parameter.required else [prefixed("default=", literal(parameter.default))]
    return call(
        "_rt.Parameter",
        literal(parameter.name),
        literal(parameter.kind),
        _slots(parameter.slots),
        *default,
        *_keywords(
            many=parameter.many,
            width=parameter.width,
            choices=parameter.choices,
            dtypes=parameter.dtypes != Dtypes.ANY and parameter.dtypes,
            operand=parameter.operand,
            flag=parameter.flag,
            derived_by=parameter.derived_by,
            former_names=parameter.former_names,
        ),
        *(
            [_meaning(parameter.meaning, repr(parameter.meaning.usual))]
            if parameter.meaning
            else []
        ),
    )


def _output(output: Output) -> Code:
    return call(
        "_rt.Output",
        literal(output.name),
        *_keywords(
            many=output.many,
            is_tensor_list=output.is_tensor_list,
            like=output.like,
            dtype=output.dtype,
            present_if=output.present_if,
        ),
    )


def bases(op: Op) -> list[Code]:
    return ["_rt.LinkedOp" if op.link else "_rt.Op", *_keywords(custom_id=op.custom_id)]


def descriptor_fields(op: Op, kernels: str) -> list[Code]:
    groups = {
        "parameters": [_parameter(parameter) for parameter in op.parameters],
        "outputs": [_output(output) for output in op.outputs],
        "implied": [_parameter(implied) for implied in op.implied],
    }
    return [
        literal(op.name),
        literal(op.namespace),
        literal(op.function_name),
        *(prefixed(f"{name}=", tuple_of(items)) for name, items in groups.items() if items),
        *([f"kernels={kernels}"] if kernels else []),
        *_keywords(
            shape_rule=op.shape_rule,
            custom_slots=op.custom_slots,
            no_gradient=op.no_gradient,
            legacy=op.legacy,
            links_to=op.link and op.link.name,
            onnx_names=op.onnx_names,
            tensorflow_names=op.tensorflow_names,
            has_effects=op.has_effects,
            elements_from=op.elements_from,
        ),
        *([f"definition={definition_name(op)}"] if op.is_defined else []),
    ]


def received(op: Op) -> list[str]:
    """The parameters of `compute`."""
    return [
        f"{parameter.name}: {in_code(hints.received_type(parameter))}"
        for parameter in op.parameters
    ]


def by_keyword(op: Op) -> list[str]:
    return [f"{parameter.name}={parameter.name}" for parameter in op.parameters]


def gradient_lambdas(op: Op) -> list[str]:
    return [
        f"{name}=lambda: {'None' if formula.is_zero else python(formula.tree)}"
        for name, formula in op.gradients.items()
    ]


def names_in(formulas: Iterable[Formula]) -> list[str]:
    return sorted({name for formula in formulas for name in formula.names})


def own_namespaces(formulas: Iterable[Formula]) -> list[str]:
    """The package's namespaces that the formulas call into."""
    callees = {callee for formula in formulas for callee in formula.callees}
    return sorted({callee.namespace for callee in callees if callee.is_own})
