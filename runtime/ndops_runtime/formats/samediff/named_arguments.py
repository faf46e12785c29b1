"""An op's class and arguments as JSON, for the part of a file that only ndops reads."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...errors import GraphError, UnknownOpError
from ...ir.structural_ops import BY_NAME, BuiltIn
from ...ir.variable import Variable
from ...ops import op as ops
from ...ops import registry
from ...ops.catalogue import catalogue
from ...ops.op import Op
from ...signature.deprecation import warn_former
from ...signature.descriptor import REQUIRED
from ...signature.kernel_functions import parameter_names
from ...stored.changed_definitions import check_unchanged
from ...values import dtypes
from ...values.specs import TensorListSpec, TensorSpec
from ...values.types import DType, TensorList
from .arrays import code_in_file, from_file_dtype, to_file_dtype

_BEYOND_ND4J = {"complex64": "c8", "complex128": "c16", "StringDType": "T"}


def _dtype_name(dtype: DType) -> str:
    code_in_file(dtype)  # refuses what a file cannot hold
    return "StringDType" if dtype.kind == "T" else dtypes.name_of(dtype)


def _dtype_named(name: str) -> DType:
    if name in _BEYOND_ND4J:
        return np.dtype(_BEYOND_ND4J[name])
    if dtypes.is_narrow_name(name):
        return dtypes.from_name(name)
    return dtypes.from_code(dtypes.code_of_name(name))


def to_json(value: object, name_of: Callable[[Variable], str]) -> Any:
    if isinstance(value, Variable):
        return {"variable": name_of(value)}
    if isinstance(value, TensorSpec):
        kind = "list_spec" if isinstance(value, TensorListSpec) else "spec"
        return {"dtype": _dtype_name(value.dtype), kind: value.shape}
    if isinstance(value, (tuple, list, range)):
        return [to_json(member, name_of) for member in value]
    if isinstance(value, TensorList):
        return {"dtype": _dtype_name(value.dtype), "list": to_json(value.elements, name_of)}
    if isinstance(value, (np.ndarray, np.generic)):
        return {
            "dtype": _dtype_name(value.dtype),
            "shape": value.shape if isinstance(value, np.ndarray) else None,
            "values": to_file_dtype(np.ravel(value)).tolist(),
        }
    return {"dtype": _dtype_name(np.dtype(value))} if isinstance(value, (np.dtype, type)) else value


def from_json(value: Any, variables: Mapping[str, Variable]) -> Any:
    if isinstance(value, list):
        return tuple(from_json(member, variables) for member in value)
    if not isinstance(value, dict):
        return value
    if "variable" in value:
        return variables[value["variable"]]
    dtype = _dtype_named(value["dtype"])
    for kind, cls in (("spec", TensorSpec), ("list_spec", TensorListSpec)):
        if kind in value:
            return cls(from_json(value[kind], variables), dtype)
    if "list" in value:
        return TensorList(from_json(value["list"], variables), dtype)
    if "values" not in value:
        return dtype
    # A file holds a complex number as a pair, and a narrow one as a byte.
    in_file = to_file_dtype(np.zeros(0, dtype))
    values = np.array(value["values"], in_file.dtype.type).reshape(-1, *in_file.shape[1:])
    array = from_file_dtype(values, dtype)
    return array[0] if value["shape"] is None else array.reshape(value["shape"])


def variable_names_in(value: object) -> list[str]:
    """The names of the Variables in an op's description, or in a part of it."""
    if isinstance(value, dict):
        if set(value) == {"variable"}:
            return [value["variable"]]
        value = [member for key, member in value.items() if key != "config"]
    members = value if isinstance(value, list) else ()
    return [name for member in members for name in variable_names_in(member)]


def describe_op(op: Op, call: Op, name_of: Callable[[Variable], str]) -> dict[str, Any]:
    """If `op` is linked, `call` is the catalogue's op that it runs. Otherwise it is `op` itself."""

    def arguments(of: Op) -> dict[str, Any]:
        return {name: to_json(value, name_of) for name, value in ops.arguments_of(of).items()}

    if isinstance(op, BuiltIn):
        return {"built_in": op.op_name, "arguments": arguments(op)}
    described: dict[str, Any] = {"op": op.op_name, "arguments": arguments(op)}
    if op.custom_id is None:
        return described
    described["id"] = op.custom_id
    if origin := registry.origin_of(type(op)):
        described["origin"] = origin
    if ops.is_from_catalogue(call) and not ops.overrides(op, "compute"):
        described["stock"] = {"op": call.op_name, "arguments": arguments(call)}
    if hasattr(op, "get_config") and hasattr(op, "from_config"):
        try:
            described["config"] = json.loads(json.dumps(op.get_config()))
        except (TypeError, ValueError, RecursionError) as error:
            raise GraphError(f"{type(op).__name__}.get_config must return JSON: {error}") from None
    elif ops.state_of(op):
        raise GraphError(
            f"{type(op).__name__} holds {', '.join(ops.state_of(op))} beyond its arguments; "
            "define get_config and from_config, so that it can be saved"
        )
    return described


def rebuild_op(
    described: Mapping[str, Any],
    variables: Mapping[str, Variable],
    custom_ops: Mapping[str, type[Op]],
    stock_fallback: bool,
    version: int,
) -> Op:
    """Undo `describe_op`. It uses only classes that this process has already defined."""
    given = {name: from_json(value, variables) for name, value in described["arguments"].items()}
    if "built_in" in described:
        own = BY_NAME[described["built_in"]]
        return ops.from_checked_arguments(own, _current_arguments(own, given))
    custom_id = described.get("id")
    cls = (
        catalogue.op_class(described["op"])
        if custom_id is None
        else custom_ops.get(custom_id) or registry.find_custom(custom_id, described.get("origin"))
    )
    if cls is None:
        if stock_fallback and "stock" in described:
            return rebuild_op(described["stock"], variables, {}, False, version)
        fallback = ", or stock_fallback=True for the catalogue's op" if "stock" in described else ""
        raise UnknownOpError(
            f"the custom op {custom_id!r} ({described['op']}) is not defined. Import the module "
            f"that defines it, or pass custom_ops={{{custom_id!r}: cls}}{fallback}"
        )
    check_unchanged(cls, given, version)
    given = cls.__convention__.from_format(cls, given, version)
    op = ops.from_checked_arguments(
        cls, cls.__convention__.check_arguments(cls, _current_arguments(cls, given))
    )
    return _with_config(op, described["config"]) if "config" in described else op


def _current_arguments(cls: type[Op], given: dict[str, Any]) -> dict[str, Any]:
    """The arguments under today's names, with defaults for parameters added since."""
    arguments = {}
    for parameter in cls.descriptor.parameters:
        name = next(
            (each for each in (parameter.name, *parameter.former_names) if each in given), None
        )
        if name not in (None, parameter.name):
            warn_former(f"{cls.op_name}'s parameter {name}", parameter.name)
        if name is None and parameter.default is REQUIRED:
            raise GraphError(f"{cls.__name__} needs {parameter.name}, which the file does not hold")
        arguments[parameter.name] = parameter.default if name is None else given.pop(name)
    for name, value in given.items():
        if value is not None:
            raise GraphError(
                f"the file gives {cls.__name__} an argument {name}, which it does not take"
            )
    return arguments


def _with_config(op: Any, config: Any) -> Op:
    if not hasattr(op, "from_config"):
        raise GraphError(f"{type(op).__name__} was saved with a config, and has no from_config")
    names = parameter_names(op.from_config)
    # Its parameters after the config say whether it wants the arguments by name, or as one dict.
    if names is None:
        made = op.from_config(config, **op.arguments)
    elif names[1:] == ("arguments",):
        made = op.from_config(config, op.arguments)
    else:
        wanted = {name: value for name, value in op.arguments.items() if name in names[1:]}
        made = op.from_config(config, **wanted)
    cls: type[Op] = type(op)
    return ops.from_checked_arguments(
        cls, ops.arguments_of(op), ops.state_of(op if made is None else made)
    )
