"""Put another op in the place of nodes that exist."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence

import numpy as np

from ..errors import GraphError, OpError
from ..ir.edits import editing
from ..ir.nodes import Node
from ..ir.program import Program
from ..ops import op as ops
from ..ops.op import Op


def replace_ops(program: Program, nodes: Sequence[Node], make: Callable[..., Op]) -> None:
    """Give each node the op that `make` returns for its arguments. Its outputs stay themselves."""
    with editing(program) as edit:
        for node in nodes:
            if node.blocks:
                raise GraphError(
                    f"node {node.name!r} is a branch or a loop, and has no op to replace"
                )
            scratch = node.block.scratch()
            try:
                with program.inside(scratch), program.hiding():
                    outputs = program.apply(_make_new_op(node.op, make))
            except OpError as error:
                raise GraphError(f"node {node.name!r}: {error}") from None
            stand_in = outputs[0].node if outputs else None
            if stand_in is None or stand_in.block is not scratch:
                raise GraphError(f"node {node.name!r}: its new op must be new, and have outputs")
            for variable in stand_in.inputs:
                variable.uses.discard(stand_in)
            edit.add_nodes(node.block, [one for one in scratch.nodes if one is not stand_in])
            edit.set_op(node, stand_in.op, stand_in.call)


def _make_new_op(old: Op, make: Callable[..., Op]) -> Op:
    """Call `make` with the old op's arguments.

    Refuses if one that it does not take would be lost.
    """
    arguments, signature = old.arguments, inspect.signature(make)
    if not any(taken.kind is taken.VAR_KEYWORD for taken in signature.parameters.values()):
        arguments = {name: arguments[name] for name in signature.parameters if name in arguments}
    label = getattr(make, "__name__", "the new op")
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise GraphError(
            f"{label} cannot be made from {', '.join(old.arguments)} ({error}); "
            "pass a function that takes those and returns the op"
        ) from None
    new = make(**arguments)
    if not isinstance(new, Op):
        raise GraphError(f"{label} must return an op, not {type(new).__name__}")
    for parameter in old.descriptor.parameters:
        name, value = parameter.name, ops.arguments_of(old).get(parameter.name)
        if name in arguments or value is None:
            continue
        if parameter.kind == "seed":
            new = new.replace(seed=value) if "seed" in new.arguments else new
        elif not any(
            _is_same(value, kept) for kept in (parameter.default, new.arguments.get(name))
        ):
            raise GraphError(f"{label} does not take {name}, which the node gives as {value!r}")
    return new


def _is_same(first: object, second: object) -> bool:
    is_plain = isinstance(first, (int, float, str, tuple, np.generic, np.dtype))
    return first is second or (is_plain and type(first) is type(second) and first == second)
