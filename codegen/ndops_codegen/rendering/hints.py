"""The types in generated signatures."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection

from ..model import Op, Output, Parameter, Slot
from .layout import flat, literal

BUILTINS = frozenset(("int", "float", "bool", "str", "list", "tuple"))
_BUILTIN = re.compile(r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*'|(?<![\w.])[a-z]+\b")
_ACCEPTED = {
    "integer": "int",
    "real": "float",
    "scalar": "float",
    "boolean": "bool",
    "text": "str",
    "dtype": "_rt.DTypeLike",
    "seed": "int | _rt.Generator",
}
_RECEIVED = _ACCEPTED | {
    "tensor": "_rt.Array",
    "tensor_list": "_rt.TensorList",
    "scalar": "_rt.Scalar",
    "dtype": "_rt.DType",
    "seed": "_rt.Generator",
}
_BY_SLOT = {
    "i_args": "int",
    "t_args": "float",
    "b_args": "bool",
    "d_args": "_rt.DTypeLike",
    "s_args": "str",
}


def unshadowed(annotation: str, shadowed: Collection[str]) -> str:
    """Spell a builtin so that it is found even where an op has taken its name."""
    if not shadowed:
        return annotation
    return _BUILTIN.sub(
        lambda word: f"_builtins.{word[0]}" if word[0] in shadowed else word[0], annotation
    )


def type_variable(op: Op) -> str:
    return "_rt.L" if any(output.is_tensor_list for output in op.outputs) else "_rt.T"


def _literal_type(parameter: Parameter) -> str:
    return (
        f"_typing.Literal[{', '.join(flat(literal(name)) for name in parameter.choices if name)}]"
    )


def _sequence_of(item: str) -> list[str]:
    return [item, f"_rt.Sequence[{item}]"]


def option_types(parameter: Parameter) -> list[str]:
    item = _literal_type(parameter) if parameter.choices else _ACCEPTED[parameter.kind]
    return _sequence_of(item) if parameter.many or parameter.width else [item]


def _raw_types(parameter: Parameter, slot: Slot, op: Op) -> list[str]:
    variable = type_variable(op)
    reader = op.link.reader(slot) if op.link else None
    if slot.kind != "inputs":
        item = _BY_SLOT[slot.kind]
        return _sequence_of(item) if parameter.many else [item]
    if reader and reader.kind == "tensor_list":
        return ["_rt.TensorList", f"_rt.Symbolic[{variable}]"]
    is_list = reader and reader.is_tensors and not parameter.is_variadic
    return [f"_rt.Tensor{'s' * bool(is_list)}[{variable}]"]


def accepted_types(parameter: Parameter, op: Op) -> list[str]:
    """The members of the union that a caller may pass."""
    variable = type_variable(op)
    if parameter.kind == "raw":
        types = list(
            dict.fromkeys(
                each for slot in parameter.slots for each in _raw_types(parameter, slot, op)
            )
        )
    elif parameter.kind == "tensor":
        types = [_sequence_of(f"_rt.Tensor[{variable}]")[parameter.many]]
    elif parameter.kind == "tensor_list":
        types = ["_rt.TensorList", f"_rt.Symbolic[{variable}]"]
    else:
        types = option_types(parameter) + [f"_rt.Dynamic[{variable}]"] * (
            parameter.input_index is not None
        )
    is_nullable = not parameter.required and parameter.default is None and not parameter.is_variadic
    return types + ["None"] * is_nullable


def received_type(parameter: Parameter) -> str:
    """What the kernel is given."""
    kind = _literal_type(parameter) if parameter.choices else _RECEIVED[parameter.kind]
    if parameter.is_tensors:
        kind = f"list[{kind}]"
    elif parameter.many or parameter.width:
        kind = f"tuple[{kind}, ...]"
    is_nullable = not parameter.required and parameter.default is None and parameter.kind != "seed"
    return kind + " | None" * is_nullable


def output_type(output: Output, tensor: str) -> str:
    return f"list[{tensor}]" if output.many else tensor + " | None" * output.optional


def result_type(op: Op) -> str:
    """What the function returns. With no tensor to bind the type variable, that is arrays."""
    variable = type_variable(op)
    if not any(parameter.input_index is not None for parameter in op.parameters):
        variable = "_rt.TensorList" if variable == "_rt.L" else "_rt.Array"
    if op.result_name:
        return f"{op.result_name}[{variable}]"
    return output_type(op.outputs[0], variable) if op.outputs else "None"


def kernel_result_type(op: Op) -> str:
    types = [
        output_type(output, "_rt.TensorList" if output.is_tensor_list else "_rt.Array")
        for output in op.outputs
    ]
    return f"tuple[{', '.join(types)}]" if len(types) > 1 else types[0] if types else "None"


@functools.cache
def for_people(annotation: str) -> str:
    """An annotation as docs show it."""
    annotation = re.sub(r"\[_rt\.[TL]\]", "", annotation)
    for private, public in (
        ("_rt.Dynamic", "Tensor"),
        ("_rt.Tensors", "Tensor | Sequence[Tensor]"),
        ("_rt.Symbolic", "Variable"),
        ("_rt.INF", "inf"),
        ("_rt.NAN", "nan"),
    ):
        annotation = annotation.replace(private, public)
    annotation = re.sub(r"_rt\.T\b", "Tensor", re.sub(r"_rt\.L\b", "TensorList", annotation))
    return annotation.replace("_rt.", "").replace("_typing.", "")


def kernel_signature(op: Op) -> str:
    """The kernel that an op needs, as its author would write it."""
    parameters = ", ".join(f"{each.name}: {received_type(each)}" for each in op.parameters)
    signature = f"def {op.function_name}({parameters}) -> {kernel_result_type(op)}: ..."
    for private, public in (
        ("_rt.Array", "np.ndarray"),
        ("_rt.DType", "np.dtype"),
        ("_rt.Generator", "np.random.Generator"),
        ("_rt.Scalar", "float | np.generic"),
        ("_rt.TensorList", "ndops.TensorList"),
        ("_rt.", ""),
        ("_typing.", ""),
    ):
        signature = signature.replace(private, public)
    return signature
