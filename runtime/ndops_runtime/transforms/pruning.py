"""Find what some values need, down to single outputs of a Cond and variables of a While."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..ir.nodes import Block, Node, upstream
from ..ir.structural_ops import Cond, While
from ..ir.variable import Variable


class Needs(NamedTuple):
    """The values and the nodes that some results are computed from."""

    values: set[Variable]
    nodes: set[Node]

    def of(self, block: Block) -> list[Node]:
        """The block's nodes that are needed, in order."""
        return [node for node in block.nodes if node in self.nodes]

    def carried(self, loop: Node) -> list[int]:
        """The positions of the loop's variables that are needed."""
        parameters = loop.blocks[0].parameters
        return [at for at, parameter in enumerate(parameters) if parameter in self.values]


def needs(
    roots: Iterable[Variable],
    within: Block | None = None,
    follows: Callable[[Variable], bool] | None = None,
) -> Needs:
    """Find all that `roots` are computed from, themselves included.

    The search stays inside the block `within`, and stops at any value for which `follows` is false.

    A plain node needs all its inputs. An output of a Cond needs only the matching result of each
    branch. An output of a While needs its loop variable, which needs its initial and its next
    value. A value inside a branch or a loop also needs the conditions of the nodes around it, but
    none of their other outputs.
    """
    found = Needs(set(), set())
    waiting = list(roots)
    while waiting:
        variable = waiting.pop()
        if variable in found.values:
            continue
        found.values.add(variable)
        if within is not None and not within.holds(variable):
            continue
        if follows is not None and not follows(variable):
            continue
        node, holder = variable.node, None if variable.block is within else variable.block.node
        waiting += _own_sources(variable, holder)
        node = node or holder
        while node is not None and node not in found.nodes:
            found.nodes.add(node)
            waiting += _always_needed(node)
            node = None if node.block is within else node.block.node
    return found


def depending_on(starts: Iterable[Variable], among: Iterable[Variable]) -> set[Variable]:
    """The values in `among` that depend on any of `starts`, by a path that stays in `among`."""
    users: dict[Variable | Node, list[Variable | Node]] = {}
    nodes = set()
    for variable in among:
        sources: list[Variable | Node] = [*_own_sources(variable, variable.block.node)]
        if node := variable.node or variable.block.node:
            sources.append(node)
        for source in sources:
            users.setdefault(source, []).append(variable)
        while node is not None and node not in nodes:
            nodes.add(node)
            sources = [*_always_needed(node), *filter(None, [node.block.node])]
            for source in sources:
                users.setdefault(source, []).append(node)
            node = node.block.node
    found: set[Variable | Node] = set()
    waiting: list[Variable | Node] = list(starts)
    while waiting:
        if (item := waiting.pop()) not in found:
            found.add(item)
            waiting += users.get(item, ())
    return {item for item in found if isinstance(item, Variable)}


def head_and_rest(nodes: Sequence[Node], loop: Block) -> tuple[list[Node], list[Node]]:
    """Those of a loop's nodes that its condition needs, and the others."""
    head = upstream(loop.results[:1], loop)
    return [node for node in nodes if node in head], [node for node in nodes if node not in head]


def _position_of(variable: Variable, values: Iterable[Variable]) -> int:
    return next(at for at, other in enumerate(values) if other is variable)


def _own_sources(variable: Variable, holder: Node | None) -> Iterable[Variable]:
    """What one output or parameter of a branch or a loop needs, beyond what its node does."""
    if variable.node is not None:
        return _sources_of_output(variable.node, variable) if variable.node.blocks else ()
    return () if holder is None else _sources_of_parameter(holder, variable)


def _sources_of_output(node: Node, output: Variable) -> Iterator[Variable]:
    at = _position_of(output, node.outputs)
    for block in node.blocks:
        yield block.parameters[at] if isinstance(node.op, While) else block.results[at]


def _sources_of_parameter(loop: Node, parameter: Variable) -> tuple[Variable, Variable]:
    assert isinstance(loop.op, While)
    at = _position_of(parameter, parameter.block.parameters)
    return loop.op["initial"][at], parameter.block.results[at + 1]


def _always_needed(node: Node) -> tuple[Variable, ...]:
    if isinstance(node.op, Cond):
        return (node.op["predicate"],)
    if isinstance(node.op, While):
        (block,) = node.blocks
        is_numbered = node.op["counts_down"]
        return (block.results[0], block.parameters[0]) if is_numbered else block.results[:1]
    return node.inputs
