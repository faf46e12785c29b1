"""A graph's structure: a block is a list of nodes, and a branch or a loop is a node with blocks.

Each value is assigned once. It is a leaf (a placeholder, a variable or a constant), a block's
parameter, or a node's output. A node may use the earlier values of its own block, and those of the
blocks around it. If a block uses a value from outside, the node that owns the block lists that
value among its inputs. So a walk over one block need not look into others, and a value's `uses` are
all nodes of its own block.
"""

from __future__ import annotations

import bisect
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..errors import GraphError

if TYPE_CHECKING:
    from ..ops.op import Op
    from .variable import Variable

DEEPEST = 90
DEEPEST_LOOPS = 18
"""A plan is Python source, which allows 100 levels of indentation and 20 of loops."""

_Item = TypeVar("_Item")
Position = tuple[float, ...]
"""A sort key for the nodes of a block.

Each ends in infinity, so `(4, 7, inf)` sorts just before `(4, inf)`, and a node can be moved
without renumbering the others.
"""
position_of = operator.attrgetter("position")


class Origin(NamedTuple):
    """The line of the user's code that built a node."""

    file: str
    line: int


@dataclass(eq=False, repr=False, slots=True)
class Node:
    op: Op
    """The op as the user made it, with Variables for its tensors."""
    call: Op
    """The catalogue's op that a linked op stands for, and else `op` again."""
    block: Block
    blocks: tuple[Block, ...]
    inputs: tuple[Variable, ...] = ()
    outputs: tuple[Variable, ...] = ()
    position: Position = (0, math.inf)
    origin: Origin | None = None
    """The line of the user's code that added it, for error messages."""
    original: Node | None = None
    """In a plan's copy of the graph, the user's node that it stands for."""
    source: object = None
    """Plain data from the file that the node was read from. An edit drops it."""

    @property
    def name(self) -> str:
        return self.outputs[0].name if self.outputs else self.op.op_name


class Block:
    """Nodes in an order in which they can run.

    A block that has a parent but no `node` is not part of the graph. It is still being built, or
    was abandoned after an error, or is a scratch block. A scratch block holds temporary nodes that
    may use its parent's values, such as those that `Graph.gradients` runs.
    """

    __slots__ = ("depth", "loops", "node", "nodes", "parameters", "parent", "readers", "results")

    def __init__(self, parent: Block | None = None, depth: int = 0, loops: int = 0) -> None:
        if depth > DEEPEST or loops > DEEPEST_LOOPS:
            raise GraphError(
                f"branches and loops nest at most {DEEPEST} deep, "
                f"and at most {DEEPEST_LOOPS} of those may be loops"
            )
        self.parent, self.depth, self.loops = parent, depth, loops
        self.node: Node | None = None
        self.parameters: tuple[Variable, ...] = ()
        self.nodes: list[Node] = []
        self.results: tuple[Variable, ...] = ()
        self.readers: dict[Variable, list[Node]] | None = None
        """The cache of `users_of`. Any code that changes a node's inputs must reset it to None."""

    def scratch(self) -> Block:
        return Block(self, self.depth, self.loops)

    def branch(self) -> Block:
        return Block(self, self.depth + 1, self.loops)

    def loop(self) -> Block:
        return Block(self, self.depth + 1, self.loops + 1)

    def outward(self) -> Iterator[Block]:
        """The block, then each that lies around it."""
        block: Block | None = self
        while block is not None:
            yield block
            block = block.parent

    def sees(self, variable: Variable) -> bool:
        """Whether a node in this block may use the value."""
        return variable.block is self or variable.block in self.outward()

    def holds(self, variable: Variable) -> bool:
        """Whether the value is made in this block, or in one within it."""
        return variable.block is self or self in variable.block.outward()

    def captures(self) -> Iterator[Variable]:
        """The values from outside that this block uses."""
        used = [variable for node in self.nodes for variable in node.inputs]
        return (variable for variable in (*used, *self.results) if variable.block is not self)

    def users_of(self, variables: set[Variable]) -> list[Node]:
        """Its nodes that use any of the values. Unlike `uses`, this finds captured values too."""
        if self.readers is None:
            readers: dict[Variable, list[Node]] = {}
            for node in self.nodes:
                for variable in node.inputs:
                    readers.setdefault(variable, []).append(node)
            self.readers = readers
        return [node for one in self.readers.keys() & variables for node in self.readers[one]]

    def insert(self, node: Node) -> None:
        """Add a node at the end."""
        node.block = self
        self.place(node, self.end())
        for variable in node.inputs:
            if variable.block is self:
                variable.uses.add(node)
            else:
                self.capture(variable)

    def end(self) -> Position:
        return (self.nodes[-1].position[0] + 1 if self.nodes else 0, math.inf)

    def place(self, node: Node, position: Position) -> None:
        """List the node at a free position."""
        node.position, self.readers = position, None
        if self.nodes and position < self.nodes[-1].position:
            bisect.insort(self.nodes, node, key=position_of)
        else:
            self.nodes.append(node)

    def remove(self, node: Node) -> None:
        del self.nodes[bisect.bisect_left(self.nodes, node.position, key=position_of)]

    def capture(self, variable: Variable) -> None:
        """List an outer value among the inputs of the nodes that this block lies in."""
        node = self.node
        if variable.block is not self and node is not None and variable not in node.inputs:
            node.inputs += (variable,)
            node.block.readers = None
            if variable.block is node.block:
                variable.uses.add(node)
            node.block.capture(variable)

    def sort(self) -> None:
        """Put each node after its inputs, and otherwise keep the order."""
        self.nodes = in_order(
            self.nodes,
            lambda node: (
                variable.node
                for variable in node.inputs
                if variable.node and variable.block is self
            ),
        )
        for at, node in enumerate(self.nodes):
            node.position = (at, math.inf)

    def walk(self) -> Iterator[Node]:
        """Its nodes, each after those of its own blocks."""
        for node in self.nodes:
            for block in node.blocks:
                yield from block.walk()
            yield node


def upstream(
    variables: Iterable[Variable], block: Block | None = None, since: Position = ()
) -> set[Node]:
    """The nodes that the values are computed from. `block` and `since` limit the search."""
    found: set[Node] = set()
    waiting = list(variables)
    while waiting:
        node = waiting.pop().node
        if node and node not in found and block in (None, node.block) and node.position >= since:
            found.add(node)
            waiting += node.inputs
    return found


def reachable(
    starts: Iterable[_Item], neighbours: Callable[[_Item], Iterable[_Item | None]]
) -> set[_Item]:
    """The items at the start, their neighbours, and so on. None stands for no item."""
    found: set[_Item] = set()
    waiting: list[_Item | None] = list(starts)
    while waiting:
        item = waiting.pop()
        if item is not None and item not in found:
            found.add(item)
            waiting += neighbours(item)
    return found


def in_order(items: Iterable[_Item], sources: Callable[[_Item], Iterable[_Item]]) -> list[_Item]:
    """Sort the items so that each follows its sources, and otherwise keep their order.

    graphlib would not keep the order. An item stays on the stack until its sources are placed. If
    it comes to the top a second time with a source still missing, there is a cycle.
    """
    ordered: dict[_Item, None] = {}
    visiting = set()
    waiting = list(items)[::-1]
    while waiting:
        item = waiting[-1]
        if item in ordered:
            waiting.pop()
            continue
        missing = [source for source in sources(item) if source not in ordered]
        if not missing:
            ordered[waiting.pop()] = None
        elif item in visiting:
            raise GraphError("the nodes would form a cycle")
        else:
            visiting.add(item)
            waiting += missing[::-1]
    return list(ordered)
