"""The expressions that templates/class.py.jinja puts into an op's class."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping
from typing import Any

from ..model import Dtypes, Meaning, Op, Output, Parameter, ShapeRule
from ..problems import Place
from .formulas import name_of
from .functions import keyword_of
from .layout import Code, call, lay_out, literal, prefixed, tuple_of

_NOWHERE = Place("")
_ITEM_COLUMN = 12
_UNWRITTEN = ("place", "schema_name", "doc", "gradient", "shape", "states_slot")
_WRITTEN = [field for field in Parameter._fields if field not in _UNWRITTEN]
_written_fields = operator.attrgetter(*_WRITTEN)


def _keywords(**fields: object) -> list[Code]:
    return [prefixed(f"{name}=", literal(value)) for name, value in fields.items() if value]


def _meaning(meaning: Meaning) -> Code:
    stated = {"part": meaning.part, "usual": meaning.usual}
    return call(
        "meaning=_rt.Meaning",
        *map(literal, filter(None, (meaning.role, meaning.target))),
        *(
            prefixed(f"{name}=", literal(value))
            for name, value in stated.items()
            if value is not None
        ),
        *_keywords(
            by_name=meaning.by_name,
            is_misnomer=meaning.is_misnomer,
            is_inverted=meaning.is_inverted,
        ),
    )


def _parameter(parameter: Parameter) -> str:
    """Many ops have parameters that differ only in place and doc, so the code is cached."""
    # The default's repr is part of the key, because 0 and False are equal as keys.
    return _laid_out(_written_fields(parameter), repr(parameter.shown_default))


@functools.lru_cache(maxsize=4096)
def _laid_out(fields: tuple[Any, ...], spelt_default: str) -> str:
    """The parameter's code, indented as an item of a descriptor's `parameters`."""
    parameter = Parameter(place=_NOWHERE, **dict(zip(_WRITTEN, fields, strict=True)))
    default = [] if parameter.required else [prefixed("default=", literal(parameter.default))]
    absent = parameter.absent_as
    code = call(
        "_rt.Parameter",
        literal(parameter.name),
        literal(parameter.kind),
        literal(parameter.slots),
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
        *([] if absent is None else [prefixed("absent_as=", literal(absent))]),
        *([_meaning(parameter.meaning)] if parameter.meaning else []),
    )
    return lay_out(code, _ITEM_COLUMN, ",").removesuffix(",")


@functools.lru_cache(maxsize=1024)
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
    base = "LinkedOp" if op.link else "DefinedOp" if op.shape_rule == ShapeRule.DEFINITION else "Op"
    return [f"_rt.{base}", *_keywords(custom_id=op.custom_id)]


def descriptor_fields(op: Op, aliases: Mapping[str, str]) -> list[Code]:
    kernels = aliases.get(op.kernel_module, "")
    paths = {"named_kernel": op.named_kernel, "shared_slots": op.shared_slots}
    groups: dict[str, list[Code]] = {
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
        *(
            prefixed(f"{field}=", tuple_of([aliases[path.module], literal(path.name)]))
            for field, path in paths.items()
            if path
        ),
        *_keywords(
            shape_rule=op.shape_rule,
            custom_slots=op.custom_slots,
            no_gradient=op.no_gradient,
            legacy=op.legacy,
            links_to=op.link and op.link.name,
            onnx_names=op.onnx_names,
            tensorflow_names=op.tensorflow_names,
            has_effects=op.has_effects,
            weak_inputs=tuple(parameter.name for parameter in op.weak_inputs),
            elements_from=op.elements_from,
            is_extension=op.is_extension,
        ),
        *_definition(op, kernels),
        *([f"contract={name_of(op, 'contract')}"] if op.contract else []),
    ]


def kernel_arguments(op: Op) -> list[str]:
    return [f"{keyword_of(op, parameter)}{parameter.name}" for parameter in op.parameters]


def differentiation(op: Op, kernels: str) -> Code | None:
    """The call that `do_diff` returns: by the stated gradient, or else by a definition."""
    if op.has_gradient:
        rule = (
            f"{kernels}.{op.gradient_function}" if op.gradient_function else name_of(op, "gradient")
        )
        return call("_rt.diff_by_rule", "self", "grads", rule)
    if op.is_defined and not op.no_gradient:
        return call("_rt.diff_by_definition", "self", "grads")
    if op.forward_class:
        return call(
            "_rt.diff_by_definition",
            "self",
            "grads",
            prefixed("forward=", literal(op.forward_class)),
        )
    return None


def _definition(op: Op, kernels: str) -> list[Code]:
    if op.definition_function:
        return [call("definition=_rt.LazyFunction", kernels, literal(op.definition_function))]
    return [f"definition={name_of(op, 'definition')}"] if op.definition else []
