"""An op's class and arguments as JSON, for the part of a file that only ndops reads."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...core import registry
from ...core.op import Op
from ...core.stock import stock
from ...core.variable import Variable
from ...errors import GraphError, UnknownOpError
from ...signature.binding import is_variable
from ...signature.deprecation import warn_former
from ...signature.descriptor import REQUIRED
from ...values import dtypes
from ...values.types import TensorList


def _encoded(value: Any, name_of: Callable[[Variable], str]) -> Any:
    if is_variable(value):
        return {"variable": name_of(value)}
    if isinstance(value, (tuple, list, range)):
        return [_encoded(each, name_of) for each in value]
    if isinstance(value, TensorList):
        return {"dtype": dtypes.name_of(value.dtype), "list": _encoded(value.elements, name_of)}
    if isinstance(value, (np.ndarray, np.generic)):
        shape = value.shape if isinstance(value, np.ndarray) else None
        return {
            "dtype": dtypes.name_of(value.dtype),
            "shape": shape,
            "values": value.ravel().tolist(),
        }
    return (
        {"dtype": dtypes.name_of(np.dtype(value))} if isinstance(value, (np.dtype, type)) else value
    )


def _decoded(value: Any, variables: Mapping[str, Variable]) -> Any:
    if isinstance(value, list):
        return tuple(_decoded(each, variables) for each in value)
    if not isinstance(value, dict):
        return value
    if "variable" in value:
        return variables[value["variable"]]
    dtype = dtypes.from_code(dtypes.code_of_name(value["dtype"]))
    if "list" in value:
        return TensorList(_decoded(value["list"], variables), dtype)
    if "values" not in value:
        return dtype
    array = np.array(value["values"], dtype)
    return array[0] if value["shape"] is None else array.reshape(value["shape"])


def describe_op(op: Op, name_of: Callable[[Variable], str]) -> dict[str, Any]:
    def arguments(of: Op) -> dict[str, Any]:
        return {name: _encoded(value, name_of) for name, value in of._arguments.items()}

    described: dict[str, Any] = {"op": op.op_name, "arguments": arguments(op)}
    if op.custom_id is None:
        return described
    declared = op._declared()
    described["id"] = op.custom_id
    if declared._generated_class().custom_id is None and not op._overrides("compute"):
        described["stock"] = {"op": declared.op_name, "arguments": arguments(declared)}
    if hasattr(op, "get_config") and hasattr(op, "from_config"):
        try:
            described["config"] = json.loads(json.dumps(op.get_config()))
        except (TypeError, ValueError) as error:
            raise GraphError(f"{type(op).__name__}.get_config must return JSON: {error}") from None
    elif op._state():
        raise GraphError(
            f"{type(op).__name__} holds {', '.join(op._state())} beyond its arguments; "
            "define get_config and from_config, so that it can be saved"
        )
    return described


def rebuild_op(
    described: Mapping[str, Any],
    variables: Mapping[str, Variable],
    custom_ops: Mapping[str, type[Op]],
    stock_fallback: bool,
) -> Op:
    """The op again. Only classes that this process has already defined are used."""
    custom_id = described.get("id")
    cls = (
        stock.op_class(described["op"])
        if custom_id is None
        else custom_ops.get(custom_id) or registry.find_custom(custom_id)
    )
    if cls is None:
        if stock_fallback and "stock" in described:
            return rebuild_op(described["stock"], variables, {}, False)
        fallback = ", or stock_fallback=True for the stock op" if "stock" in described else ""
        raise UnknownOpError(
            f"the custom op {custom_id!r} ({described['op']}) is not defined. Import the module "
            f"that defines it, or pass custom_ops={{{custom_id!r}: cls}}{fallback}"
        )
    given = {name: _decoded(value, variables) for name, value in described["arguments"].items()}
    op = cls._assemble({})
    op._arguments = op._checked(_current_arguments(cls, given))
    return _configured(op, described["config"]) if "config" in described else op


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


def _configured(op: Any, config: Any) -> Op:
    if not hasattr(op, "from_config"):
        raise GraphError(f"{type(op).__name__} was saved with a config, and has no from_config")
    parameters = list(inspect.signature(op.from_config).parameters)
    # It is given the arguments by name; or as a dict, or not at all, if that is how it asks.
    if len(parameters) == 1:
        made = op.from_config(config)
    elif parameters[1:] == ["arguments"] and not inspect.getfullargspec(op.from_config).varkw:
        made = op.from_config(config, op.arguments)
    else:
        wanted = inspect.getfullargspec(op.from_config).varkw
        made = op.from_config(
            config,
            **{name: value for name, value in op.arguments.items() if wanted or name in parameters},
        )
    rebuilt: Op = op._assemble(op._arguments, (op if made is None else made)._state())
    return rebuilt
