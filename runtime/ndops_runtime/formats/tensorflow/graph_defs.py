"""A GraphDef's nodes and functions, with their edges resolved."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...errors import GraphError
from ...ir.nodes import in_order, reachable
from .messages import Damaged, Message

MOST_NODES = 2**20
"""The limit once all calls are inlined. Without one, nested calls could fill memory."""
_UNPRINTED_INPUTS = {"Assert": 1, "Print": 1, "PrintV2": 0}
"""How many inputs come before those that are only printed. Nothing is printed here."""


class Port(NamedTuple):
    """An output of a node, or an argument of a function."""

    node: str
    at: int = 0

    def __str__(self) -> str:
        return f"{self.node}:{self.at}" if self.at else self.node


class NodeDef(NamedTuple):
    name: str
    op: str
    inputs: list[Port]
    controls: list[str]
    """The nodes that must run before it."""
    attributes: Mapping[str, Message]


class Body(NamedTuple):
    """The nodes that a graph or a function needs to compute its results."""

    parameters: Sequence[Port]
    nodes: Sequence[NodeDef]
    results: Sequence[Port]
    effects: Sequence[str] = ()
    """The nodes that a call must run, though no result needs them."""


OutputNames = Callable[[str], Sequence[str]]
"""The names of an op's outputs. Inside a function, edges go by them."""


def port_of(text: str) -> Port:
    """Parse a tensor's name, such as `node` or `node:1`."""
    node, _, at = text.partition(":")
    if at and not (at.isascii() and at.isdigit()):
        raise Damaged(f"{text!r} names no output")
    return Port(node, int(at or 0))


def _nodes_of(listed: Iterable[Message], read_port: Callable[[str], Port]) -> dict[str, NodeDef]:
    nodes = {}
    for node in listed:
        if node.name in nodes:
            raise Damaged(f"two nodes are named {node.name!r}")
        inputs = [read_port(text) for text in node.input if not text.startswith("^")]
        controls = [text[1:] for text in node.input if text.startswith("^")]
        kept = inputs[: _UNPRINTED_INPUTS.get(node.op)]
        nodes[node.name] = NodeDef(node.name, node.op, kept, controls, node.attr)
    return nodes


def needed_body(
    nodes: Mapping[str, NodeDef],
    parameters: Sequence[Port],
    results: Sequence[Port],
    effects: Sequence[str] = (),
) -> Body:
    given, given_nodes = set(parameters), {port.node for port in parameters}

    def controls_of(node: NodeDef) -> list[str]:
        return [source for source in node.controls if source not in given_nodes]

    def sources(name: str) -> list[str]:
        if name not in nodes:
            raise Damaged(f"it needs the node {name!r}, which it lacks")
        read = (port.node for port in nodes[name].inputs if port not in given)
        return [*controls_of(nodes[name]), *read]

    needed = reachable([*effects, *(port.node for port in results if port not in given)], sources)
    kept = [one._replace(controls=controls_of(one)) for one in nodes.values() if one.name in needed]
    return Body(parameters, kept, results, effects)


class Library:
    """A GraphDef: its own nodes, and the functions that they call."""

    def __init__(self, graph: Message, output_names: OutputNames) -> None:
        self.nodes = _nodes_of(graph.node, port_of)
        self.version: int = graph.versions.producer
        self._output_names = output_names
        self._functions = {one.signature.name: one for one in graph.library.function}
        self.function = functools.cache(self._function)

    def __contains__(self, name: str) -> bool:
        return name in self._functions

    def _function(self, name: str) -> Body:
        if name not in self._functions:
            raise Damaged(f"it calls the function {name!r}, which it lacks")
        function = self._functions[name]
        ops = {node.name: node.op for node in function.node_def}

        def read_port(text: str) -> Port:
            """From `argument`, or `node:output:position`. No op has a list and further outputs."""
            if text.count(":") < 2:
                return Port(text.partition(":")[0])
            node, output, at = text.split(":", 2)
            names = self._names_of_outputs(ops.get(node, ""))
            if names and output not in names:
                return Port(node, len(names))  # out of range, so reading it is refused
            return Port(node, (names.index(output) if names else 0) + port_of(f":{at}").at)

        head = function.signature
        if any(output.name not in function.ret for output in head.output_arg):
            raise Damaged(f"the function {name!r} lacks a result")
        return needed_body(
            _nodes_of(function.node_def, read_port),
            [Port(argument.name) for argument in head.input_arg],
            [read_port(function.ret[output.name]) for output in head.output_arg],
            sorted(function.control_ret.values()),
        )

    def _names_of_outputs(self, op: str) -> Sequence[str]:
        if op in self._functions:
            return [output.name for output in self._functions[op].signature.output_arg]
        return self._output_names(op)

    def callees(self, node: NodeDef) -> Iterator[str]:
        if node.op in self._functions:
            yield node.op
        for name, attribute in node.attributes.items():
            if not name.startswith("_"):
                listed = [attribute.func] if attribute.HasField("func") else attribute.list.func
                yield from (callee.name for callee in listed)

    def called_from(self, body: Body) -> dict[str, Body]:
        """Every function that `body` calls, directly or not, with callees before callers."""

        def calls(caller: Body) -> list[str]:
            return [callee for node in caller.nodes for callee in self.callees(node)]

        try:
            names = in_order(calls(body), lambda name: calls(self.function(name)))
        except GraphError:
            raise ValueError("one of its functions calls itself, which is not supported") from None
        sizes: dict[str, int] = {}
        for name, caller in [*((name, self.function(name)) for name in names), ("", body)]:
            sizes[name] = len(caller.nodes) + sum(sizes[callee] for callee in calls(caller))
            if sizes[name] > MOST_NODES:
                raise ValueError(f"with its calls inlined, it has more than {MOST_NODES} nodes")
        return {name: self.function(name) for name in names}


def readers_of(body: Body) -> dict[str, list[NodeDef]]:
    """For each node, those that read it or wait for it."""
    readers = collections.defaultdict(list)
    for node in body.nodes:
        for source in (*(port.node for port in node.inputs), *node.controls):
            readers[source].append(node)
    return readers


def downstream(body: Body, starts: Collection[str]) -> set[str]:
    readers = readers_of(body)
    return reachable(starts, lambda name: (node.name for node in readers[name]))


def behind_identities(port: Port, nodes: Mapping[str, NodeDef]) -> Port:
    """The port whose value reaches this one through Identity nodes."""
    for _ in nodes:  # bounded, since a damaged file may hold a cycle
        node = nodes.get(port.node)
        if node is None or node.op != "Identity" or not node.inputs:
            break
        port = node.inputs[0]
    return port


def refuse_other_attributes(node: NodeDef, known: str) -> None:
    for name in sorted(set(node.attributes) - set(known.split())):
        if not name.startswith("_"):
            raise ValueError(f"its attribute {name} is not supported")
