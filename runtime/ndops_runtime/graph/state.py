"""A graph as flat lists, so that copying and pickling a long chain needs no recursion."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ..core import registry
from ..core.variable import Variable, ancestors, ops_of
from ..errors import GraphError, OpError
from ..signature.binding import is_variable, variables_in
from ..values.specs import TensorSpec, fits, spec_of

if TYPE_CHECKING:
    from .graph import Graph

_FORMAT = 1


class _Link(NamedTuple):
    """Stands for a Variable."""

    serial: int


def mapped(value: Any, is_leaf: Any, change: Any) -> Any:
    if is_leaf(value):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(mapped(each, is_leaf, change) for each in value)
    if type(value) is dict:
        return {key: mapped(each, is_leaf, change) for key, each in value.items()}
    return value


def flattened(graph: Graph) -> dict[str, Any]:
    variables = ancestors(graph)

    def linked(value: Any) -> Any:
        return mapped(
            value,
            lambda each: is_variable(each) and each.graph is graph,
            lambda each: _Link(each._serial),
        )

    return {
        "format": _FORMAT,
        "variables": [
            (
                each._serial,
                each.kind,
                each.name,
                graph._named.get(each.name) is each,
                each.spec._replace(),
                each._value,
            )
            for each in variables
        ],
        "ops": [
            (registry.reference(type(op)), *linked((op._arguments, op._state(), op._outputs)))
            for op in ops_of(variables)
        ],
        "kept": linked(graph._kept),
        "after": linked(list(graph._after.items())),
        "losses": linked(graph._losses),
        "training": graph._training._replace(states={}),
        "optimizer_states": [
            (linked(weight), arrays) for weight, arrays in graph._training.states.items()
        ],
        "counters": (graph._seed, graph._draws, graph._serial, graph._suffixes),
    }


def restore(graph: Graph, flat: dict[str, Any]) -> None:
    if flat["format"] > _FORMAT:
        raise GraphError("this graph was pickled by a newer ndops; upgrade to load it")
    for serial, kind, name, is_named, spec, value in flat["variables"]:
        if value is not None:
            value.flags.writeable = False
        variable = graph._restored[serial] = Variable(
            graph, serial, kind, name, spec_of(value) if kind == "constant" else spec
        )
        variable._value = value
        if is_named:
            graph._named[name] = variable

    def resolved(value: Any) -> Any:
        return mapped(
            value, lambda each: type(each) is _Link, lambda each: graph._restored[each.serial]
        )

    for reference, arguments, own_state, outputs in flat["ops"]:
        op = registry.dereference(reference)._assemble(resolved(arguments), resolved(own_state))
        op._outputs = resolved(outputs)
        for output in op._outputs or ():
            output._op = op
    graph._kept, graph._after = resolved(flat["kept"]), dict(resolved(flat["after"]))
    graph._losses = resolved(flat["losses"])
    states = {resolved(weight): arrays for weight, arrays in flat["optimizer_states"]}
    graph._training = flat["training"]._replace(states=states)
    graph._seed, graph._draws, graph._serial, graph._suffixes = flat["counters"]


def check_shapes_hold(graph: Graph, constant: Variable, spec: TensorSpec) -> None:
    """Give a constant its new spec, unless a shape that was inferred from the old would change."""
    before, constant.spec = constant.spec, spec
    try:
        for op in ops_of(graph):
            if any(each is constant for each in variables_in(op._arguments)):
                for output, new in zip(op._outputs or (), op.output_specs(), strict=False):
                    if not fits(output.shape, new.shape):
                        raise GraphError(
                            f"this value of {constant.name!r} would change the shape of {output!r}"
                        )
    except OpError:
        constant.spec = before
        raise
