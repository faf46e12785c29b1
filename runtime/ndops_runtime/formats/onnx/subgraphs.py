"""The graphs that a node holds in its attributes, such as the branches of an If."""

from __future__ import annotations

from collections.abc import Iterator

from .messages import proto


def subgraphs_of(node: proto.NodeProto) -> Iterator[proto.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def names_used(node: proto.NodeProto) -> Iterator[str]:
    """The node's inputs, and the names that its subgraphs read from outside."""
    yield from node.input
    for graph in subgraphs_of(node):
        own = {name for inner in graph.node for name in inner.output}
        own.update(one.name for one in graph.input)
        own.update(one.name for one in graph.initializer)
        used = [name for inner in graph.node for name in names_used(inner)]
        used += [one.name for one in graph.output]
        yield from (name for name in used if name not in own)
