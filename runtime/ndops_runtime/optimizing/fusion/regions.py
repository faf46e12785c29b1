"""Find regions of elementwise ops and of ops along the last axis, and make one node of each.

The nodes are visited in running order. One that can be fused merges with the regions of its inputs.
A region is closed once a node outside it reads one of its values, so it can stand where its last
node stood.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator, Sequence

from ...ir.nodes import Block, Node
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ..passes import Draft, Fused, Pass
from ..pattern_matching import made_by
from ..rewritable_nodes import ALL, is_plain
from . import cache_blocks
from .cache_blocks import Routine
from .steps import TOTALS, Step, step_of, tensors_of, total_of_product


class RegionFusion(Pass):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._steps: dict[Node | None, Step] = {}
        self._regions: dict[Node, list[Node]] = {}

    def _only_steps_use(self, variable: Variable) -> bool:
        return all(user in self._steps for user in self.users(variable))

    def nodes_of(self, block: Block) -> Sequence[Node]:
        nodes = super().nodes_of(block)
        for node in reversed(nodes):
            step = None if self.is_pinned(node) else step_of(node)
            # A view that leaves its region would have to be copied.
            if step and (step.kind != "view" or self._only_steps_use(node.outputs[0])):
                self._steps[node] = step
        nodes = list(self._with_totals_read_late(nodes))
        places = {node: at for at, node in enumerate(nodes)}
        for region in filter(self._is_worth_fusing, self._find_regions(nodes)):
            region.sort(key=places.__getitem__)
            self._regions |= dict.fromkeys(region, region)
        return nodes

    def _with_totals_read_late(self, nodes: Sequence[Node]) -> Iterator[Node]:
        """Move small nodes that read a total to just before they are needed.

        A total is known only after all rows have run, so a node that reads it closes its region.
        """
        waiting: dict[Node, None] = {}
        for node in nodes:
            late = [x for x in node.inputs if x.node in waiting or self._is_total(x.node)]
            size = node.outputs[0].spec.size if len(node.outputs) == 1 else None
            if (
                size is not None
                and any(size <= (x.spec.size or 0) for x in late)
                and is_plain(node)
            ):
                waiting[node] = None
                continue
            if any(x.node in waiting for x in late):
                yield from waiting
                waiting.clear()
            yield node
        yield from waiting

    def _is_total(self, node: Node | None) -> bool:
        return node in self._steps and self._steps[node].kind == "total"

    def _find_regions(self, nodes: Sequence[Node]) -> Iterable[list[Node]]:
        """A region's first node stands for it, in `closed` and in the keys of dicts."""
        region_of: dict[Node | None, list[Node]] = {}
        closed: set[Node] = set()
        for node in nodes:
            sources = {x: region_of[x.node] for x in node.inputs if x.node in region_of}
            closed |= {region[0] for x, region in sources.items() if not self._can_pass(x, node)}
            read = {region[0]: region for region in sources.values() if region[0] not in closed}
            step = self._steps.get(node)
            if step is None or (not read and step.kind in ("view", "total")):
                continue  # a view or a total may join a region, but starts none
            # The smaller regions join the largest, so that few nodes move.
            region, *others = sorted(read.values(), key=len, reverse=True) or [[]]
            for joining in (*others, [node]):
                region += joining
                region_of |= dict.fromkeys(joining, region)
        return {region[0]: region for region in region_of.values()}.values()

    def _can_pass(self, x: Variable, user: Node) -> bool:
        """Whether `user` can compute a block of its output from the same block of `x`."""
        if user not in self._steps or self._is_total(x.node):
            return False
        shape, wanted = x.shape or (), user.outputs[0].shape or ()
        is_as_long = (
            len(shape) == len(wanted) and shape[:-1] == wanted[:-1] and shape[0] == wanted[0]
        )
        return is_as_long or self._steps[user].kind != "elementwise"

    def _is_worth_fusing(self, region: Sequence[Node]) -> bool:
        values = [x for node in region for x in (*tensors_of(node), *node.outputs)]
        sizes = [x.spec.size for x in values if x.dtype.kind == "f"]
        is_large = any(size is None or size >= cache_blocks.LEAST for size in sizes)
        return is_large and (len(region) > 1 or self._steps[region[0]].store is not None)

    def rewrite(self, node: Node) -> Sequence[Variable | None] | None:
        region = self._regions.get(node)
        if region is None or node is not region[-1]:
            return None if region is None else [None]
        members = set(region)
        work: dict[Variable, tuple[Step, list[tuple[Variable, int]]]] = {}
        for member in region:
            step, tensors = self._steps[member], tensors_of(member)
            if factors := self._factors(member, members):
                del work[tensors[0]]
                step, tensors = total_of_product(step), factors
            rank = member.outputs[0].ndim if step.kind == "elementwise" else None
            work[member.outputs[0]] = step, [(x, rank or x.ndim or 0) for x in tensors]
        # An input that broadcasts to two ranks is cut in two ways, so it counts as two.
        inputs = list(
            {use: None for _, uses in work.values() for use in uses if use[0] not in work}
        )
        numbers = {use: at for at, use in enumerate([*inputs, *((x, x.ndim or 0) for x in work)])}
        outputs = [x for x in work if not members.issuperset(self.users(x))]
        counts = collections.Counter(x for x, _ in inputs)
        routine = Routine(
            [rank for _, rank in inputs],
            [
                at
                for at, (x, rank) in enumerate(inputs)
                if counts[x] == 1 and x.ndim == rank and self._is_spare(x, members, node.block)
            ],
            [(step, [numbers[use] for use in uses]) for step, uses in work.values()],
            [numbers[x, x.ndim or 0] for x in outputs],
        )
        name = "+".join(type(member.call).__name__ for member in region)
        fused = Fused(name, routine.run, tuple(self[x] for x, _ in inputs))
        *earlier, last = self.program.add(fused, [x.spec for x in outputs]).outputs
        self._note(outputs[:-1], earlier)
        return [last]

    def _factors(self, node: Node, members: set[Node]) -> list[Variable]:
        """If the node adds up the rows of a product that nothing else needs, its two factors."""
        step, x = self._steps[node], tensors_of(node)[0]
        adds_rows = step.store or (x.ndim or 0) - 1 in step.axes
        is_row_total = adds_rows and node.call.function_name in TOTALS
        if not (
            is_row_total and x.node in members and self.sole_user(x) and x.shape and x.shape[-1]
        ):
            return []
        factors = [
            *made_by(x, catalogue.ops.Multiply).values(),
            *made_by(x, catalogue.ops.Square).values(),
        ]
        return (
            [factors[0], factors[-1]]
            if factors and all((one.shape, one.dtype) == (x.shape, x.dtype) for one in factors)
            else []
        )

    def _is_spare(self, x: Variable, members: set[Node], block: Block) -> bool:
        """Whether it is a new array that only this region reads."""
        if x.node is None or x.block is not block or not members.issuperset(self.users(x)):
            return False
        is_stored = x.node in self._steps and self._steps[x.node].store is not None
        return (
            is_stored or isinstance(x.node.op, Fused) or bool(made_by(x, catalogue.ops.Matmul, ALL))
        )
