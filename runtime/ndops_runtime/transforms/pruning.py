"""Find what some values need, down to single outputs of a Cond and variables of a While."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, cast

from ..ir.nodes import Block, Node, reachable, upstream
from ..ir.structural_ops import Cond, While
from ..ir.variable import Variable

_Item = Variable | Node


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

    def sources(item: _Item) -> Iterable[_Item | None]:
        is_followed = isinstance(item, Node) or (
            (within is None or within.holds(item)) and (follows is None or follows(item))
        )
        return _sources(item, within) if is_followed else ()

    found: set[_Item] = reachable(roots, sources)
    nodes = {item for item in found if isinstance(item, Node)}
    return Needs(cast("set[Variable]", found - nodes), nodes)


def depending_on(starts: Iterable[Variable], among: Iterable[_Item]) -> set[_Item]:
    """The items in `among` that depend on any of `starts`, by a path that stays in `among`."""
    users = collections.defaultdict[_Item | None, list[_Item]](list)
    for item in among:
        for source in _sources(item):
            users[source].append(item)
    return reachable(starts, users.__getitem__)


def head_and_rest(nodes: Sequence[Node], loop: Block) -> tuple[list[Node], list[Node]]:
    """Those of a loop's nodes that its condition needs, and the others."""
    head = upstream(loop.results[:1], loop)
    return [node for node in nodes if node in head], [node for node in nodes if node not in head]


def _sources(item: _Item, within: Block | None = None) -> tuple[_Item | None, ...]:
    """What a value or a node needs directly. None stands for nothing."""
    holder = None if item.block is within else item.block.node
    if isinstance(item, Node):
        return holder, *_always_needed(item)
    node = item.node
    if node is not None and node.blocks:
        at = _position_of(item, node.outputs)
        if isinstance(node.op, While):
            return node, node.blocks[0].parameters[at]
        return node, *(branch.results[at] for branch in node.blocks)
    if node is None and holder is not None:  # a loop's variable
        at = _position_of(item, item.block.parameters)
        return holder, holder.op.arguments["initial"][at], item.block.results[at + 1]
    return (node,)


def _position_of(variable: Variable, values: Iterable[Variable]) -> int:
    return next(at for at, other in enumerate(values) if other is variable)


def _always_needed(node: Node) -> tuple[Variable, ...]:
    if isinstance(node.op, Cond):
        return (node.op["predicate"],)
    if isinstance(node.op, While):
        (block,) = node.blocks
        is_numbered = node.op["counts_down"]
        return (block.results[0], block.parameters[0]) if is_numbered else block.results[:1]
    return node.inputs
