"""Run a graph, and keep its latest plans."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar, cast

from numpy.typing import ArrayLike

from ..errors import GraphError
from ..ir.nodes import Block
from ..ir.program import Program
from ..ir.structural_ops import ABSENT
from ..ir.variable import Variable
from ..optimizing.known_patterns import as_one_op
from ..transforms.gradients import backward, or_zeros
from ..values.arrays import array_for_spec, list_for_spec, read_only
from ..values.specs import TensorListSpec
from ..values.types import Array
from .plan import Plan, copy_shared
from .profiling import Profile, Stopwatch

Feeds: TypeAlias = Mapping[str, ArrayLike] | Mapping[Variable, ArrayLike]
Values: TypeAlias = tuple[Variable, ...]

MOST_PLANS = 64
_Plan = TypeVar("_Plan", bound=Plan)


class Runner:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._version = program.version
        # The version is part of the key, since another thread may edit while a plan is made.
        self._cached = functools.lru_cache(MOST_PLANS)(self._make)

    def _make(self, _: int, make: Callable[..., Plan], *request: object) -> Plan:
        with self._program.lock:
            return make(self._program, *request)

    def plan(self, make: Callable[..., _Plan], *request: object) -> _Plan:
        """Return `make(program, *request)`, which is cached until the graph is edited."""
        version = self._program.version
        if version != self._version:
            self._version = version
            self._cached.cache_clear()
        return self._cached(version, make, *request)  # type: ignore[return-value]

    def check_feeds(self, feeds: Feeds | None) -> dict[Variable, Array]:
        feeds = {} if feeds is None else feeds
        if not isinstance(feeds, Mapping):
            raise GraphError(
                f"feeds must be a dict by placeholder name, not {type(feeds).__name__}"
            )
        fed = {}
        for placeholder, value in zip(self._program.resolve(feeds), feeds.values(), strict=True):
            if placeholder.kind != "placeholder":
                raise GraphError(f"only placeholders can be fed, not {placeholder!r}")
            spec, subject = placeholder.spec, f"feed {placeholder.label!r}"
            if isinstance(spec, TensorListSpec):  # only an imported model has such an input
                fed[placeholder] = cast(Array, list_for_spec(value, spec, subject))
            else:
                fed[placeholder] = read_only(array_for_spec(value, spec, subject))
        if self._program.size_checked:
            _check_named_sizes(self._program, fed)
        return fed

    def run(self, feeds: Feeds | None, outputs: Values | None, training: bool) -> dict[str, Array]:
        """With no `outputs`, give all that nothing uses, but for branches that were not taken."""
        fed = self.check_feeds(feeds)
        wanted, effects = self._unused() if outputs is None else (outputs, ())
        results = self.plan(Plan, wanted, None, effects).run(fed, training)
        for output, result in zip(outputs or (), results, strict=False):
            if result is ABSENT:
                raise GraphError(f"{output!r} lies in a branch that this run did not take")
        return _by_name(wanted, results)

    def _unused(self) -> tuple[Values, Values]:
        """Find the unread values outside loops, and those within loops whose ops have effects."""
        with self._program.lock:
            unused = list(self._program.unused())
        effects = (
            variable
            for variable in unused
            if variable.block.loops and variable.node and variable.node.call.descriptor.has_effects
        )
        return tuple(variable for variable in unused if not variable.block.loops), tuple(effects)

    def gradients(
        self, feeds: Feeds | None, losses: Values, wrt: Values, training: bool
    ) -> dict[str, Array]:
        plan = self.plan(_gradient_plan, losses, wrt)
        return _by_name(wrt, plan.run(self.check_feeds(feeds), training))

    def profile(self, feeds: Feeds | None, outputs: Values | None, training: bool) -> Profile:
        wanted, effects = self._unused() if outputs is None else (outputs, ())
        stopwatch = Stopwatch()
        with self._program.lock:
            plan = Plan(self._program, wanted, None, effects, stopwatch)
        plan.run(self.check_feeds(feeds), training)
        return stopwatch.profile()


def _check_named_sizes(program: Program, fed: Mapping[Variable, Array]) -> None:
    first: dict[str | None, tuple[int, Variable, int]] = {}
    for placeholder in filter(fed.__contains__, program.size_checked):
        sizes = zip(program.size_names[placeholder], fed[placeholder].shape, strict=False)
        for axis, (name, size) in enumerate(sizes):
            other_size, other, other_axis = first.setdefault(name, (size, placeholder, axis))
            if name and size != other_size:
                raise GraphError(
                    f"the size {name!r} is {other_size} in axis {other_axis} of feed "
                    f"{other.label!r}, but {size} in axis {axis} of feed {placeholder.label!r}"
                )


def _by_name(variables: Iterable[Variable], results: Sequence[Array]) -> dict[str, Array]:
    """The results that are not absent, as arrays that the caller may change."""
    triples = zip(variables, results, copy_shared(results), strict=True)
    return {variable.label: copy for variable, result, copy in triples if result is not ABSENT}


def scratch_gradients(
    program: Program, losses: Values, wrt: Values
) -> tuple[Block, list[Variable | None]]:
    """Build the gradients of the losses in a scratch block, which leaves the graph as it is.

    A gradient is None where the losses do not reach.
    """
    block = program.top.scratch()
    # A recognized pattern hides its inner values and constants, which then get no gradient.
    takes_shortcuts = program.optimizes and all(
        variable.node is None and variable.spec.value is None for variable in wrt
    )
    with program.inside(block), program.hiding():
        return block, backward(losses, wrt, as_one_op if takes_shortcuts else None)


def _gradient_plan(program: Program, losses: Values, wrt: Values) -> Plan:
    block, found = scratch_gradients(program, losses, wrt)
    with program.inside(block), program.hiding():
        return Plan(program, or_zeros(found, wrt), block)
