"""Build Cond and While nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

from ..errors import GraphError
from ..ops.op import Op, arguments_of
from ..values import convert, dtypes
from ..values.specs import TensorListSpec, TensorSpec, either_shape, fits, same_kind, with_shape
from .branch_values import visible
from .nodes import Block, Node
from .program import Program
from .structural_ops import Cond, While
from .variable import Variable

Trip = Callable[[Sequence[Variable]], Sequence[Variable]]
"""Builds one pass of a loop: given its variables, it returns the condition and the next values."""


def cond(
    program: Program,
    predicate: object,
    if_true: Callable[[], object],
    if_false: Callable[[], object],
) -> Variable | tuple[Variable, ...]:
    with program.all_or_nothing():
        test = program.as_variable(predicate)
        _check_predicate(test)  # before the user's functions are called
        test = visible(test)
        blocks = program.block.branch(), program.block.branch()
        with program.inside(blocks[0]):
            first = if_true()
        with program.inside(blocks[1]):
            second = if_false()
        given = _listed(first), _listed(second)
        if len(given[0]) != len(given[1]):
            raise GraphError(
                f"one branch gives {len(given[0])} values, and the other {len(given[1])}"
            )
        for block, values, others in zip(blocks, given, given[::-1], strict=True):
            with program.inside(block):
                block.results = tuple(
                    _as_variable(program, *pair) for pair in zip(values, others, strict=True)
                )
        outputs = add_cond(test, blocks).outputs
        return outputs if isinstance(first, (tuple, list)) else outputs[0]


def add_cond(predicate: Variable, blocks: Sequence[Block]) -> Node:
    return add_flow(predicate.program, Cond(visible(predicate)), blocks)


def add_flow(program: Program, op: Op, blocks: Sequence[Block]) -> Node:
    """Add a Cond or a While, whose blocks are complete."""
    return program.add(op, flow_specs(op, blocks), blocks=tuple(blocks))


def flow_specs(op: Op, blocks: Sequence[Block]) -> list[TensorSpec]:
    """The specs of the outputs of a Cond or a While, if its blocks fit it."""
    if isinstance(op, While):
        return _loop_specs(op["initial"], *blocks)
    _check_predicate(arguments_of(op)["predicate"])
    first, second = blocks
    return [either_spec(*pair) for pair in zip(first.results, second.results, strict=True)]


def either_spec(first: Variable, second: Variable) -> TensorSpec:
    if not same_kind(first.spec, second.spec):
        raise GraphError(f"one branch gives {_kind_of(first)}, and the other {_kind_of(second)}")
    return with_shape(first.spec, either_shape(first.shape, second.shape))


def _kind_of(variable: Variable) -> str:
    name = dtypes.name_of(variable.dtype)
    return f"a list of {name}" if isinstance(variable.spec, TensorListSpec) else name


def while_loop(
    program: Program, condition: Callable[..., object], body: Callable[..., object], initial: object
) -> Variable | tuple[Variable, ...]:
    def trip(variables: Sequence[Variable]) -> list[Variable]:
        test = program.as_variable(condition(*variables))
        following = _listed(body(*variables))
        if len(following) != len(variables):
            raise GraphError(
                f"the loop has {len(variables)} variables, but its body gives {len(following)}"
            )
        pairs = zip(following, variables, strict=True)
        return [test, *(_as_variable(program, *pair) for pair in pairs)]

    with program.all_or_nothing():
        starts = [program.as_variable(value) for value in _listed(initial)]
        if not starts:
            raise GraphError("a loop needs at least one variable")
        outputs = loop(program, starts, trip).outputs
        return outputs if isinstance(initial, (tuple, list)) else outputs[0]


def loop(
    program: Program,
    initial: Sequence[Variable],
    trip: Trip,
    specs: Sequence[TensorSpec] | None = None,
    counts_down: bool = False,
) -> Node:
    """Add a While. Its variables keep `specs`, by default those that they start with."""
    op = While(tuple(map(visible, initial)), counts_down)
    block = _loop_block(program, specs or [start.spec for start in initial], trip)
    return add_flow(program, op, [block])


@dataclass
class _KnownLoopSpecs:
    """The specs that earlier builds found for a loop of changing shapes, and for the loops in it.

    Each build of a body builds the loops in it again. If those started from their initial specs
    each time, every level of nesting would double the work.
    """

    specs: list[TensorSpec] = field(default_factory=list)
    inner: dict[object, _KnownLoopSpecs] = field(default_factory=dict)
    counts: Counter[object] = field(default_factory=Counter)
    """How many loops with each key the current build of the body has made."""

    def next_inner(self, key: object) -> _KnownLoopSpecs:
        self.counts[key] += 1
        return self.inner.setdefault((key, self.counts[key]), _KnownLoopSpecs())


_ENCLOSING = ContextVar[_KnownLoopSpecs]("enclosing_loop")


def loose_loop(
    program: Program, initial: Sequence[Variable], trip: Trip, name: object = None
) -> Node:
    """Add a While whose variables may change shape from trip to trip, as an imported loop's may.

    The body is built again, with more sizes left free, until the specs also fit the next values.
    `name` tells this loop from the others in the body of an outer loop.
    """
    op = While(tuple(map(visible, initial)), False)
    specs = [start.spec for start in initial]
    known = _ENCLOSING.get(_KnownLoopSpecs()).next_inner((name or trip.__code__, len(specs)))
    if known.specs:
        specs = list(map(_covering_spec, specs, known.specs))
    outer = _ENCLOSING.set(known)
    try:
        for _ in range(8 * len(specs)):
            known.counts.clear()
            block = _loop_block(program, specs, trip)
            pairs = zip(specs, block.results[1:], strict=True)
            known.specs = [_covering_spec(spec, following.spec) for spec, following in pairs]
            if known.specs == specs:
                break
            specs = known.specs
    finally:
        _ENCLOSING.reset(outer)
    return add_flow(program, op, [block])


def _covering_spec(spec: TensorSpec, following: TensorSpec) -> TensorSpec:
    # A list takes its dtype from what is written to it.
    kind = following if isinstance(following, TensorListSpec) else spec
    return with_shape(kind, either_shape(spec.shape, following.shape))


def open_loop(program: Program, specs: Sequence[TensorSpec]) -> Block:
    block = program.block.loop()
    block.parameters = tuple(
        program.value(
            "output", program.fresh_name("loop_variable"), with_shape(spec, spec.shape), block
        )
        for spec in specs
    )
    return block


def _loop_block(program: Program, specs: Sequence[TensorSpec], trip: Trip) -> Block:
    block = open_loop(program, specs)
    with program.inside(block):
        block.results = tuple(map(visible, trip(block.parameters)))
    return block


def _loop_specs(initial: Sequence[Variable], block: Block) -> list[TensorSpec]:
    _check_predicate(block.results[0])
    specs = []
    for at, (start, before, after) in enumerate(
        zip(initial, block.parameters, block.results[1:], strict=True)
    ):
        is_list = isinstance(before.spec, TensorListSpec)
        if not same_kind(before.spec, after.spec) or not fits(before.shape, after.shape):
            hint = "; give create_list its dtype" if is_list else ""
            raise GraphError(
                f"loop variable {at} starts as {before.spec}, "
                f"but the body makes it {after.spec}{hint}"
            )
        starts_empty = is_list and start.op is not None and start.op.op_name == "create_list"
        specs.append(with_shape(before.spec, after.shape if starts_empty else before.shape))
    return specs


def _check_predicate(predicate: Variable) -> None:
    is_list = isinstance(predicate.spec, TensorListSpec)
    if predicate.dtype != dtypes.BOOL or predicate.spec.size not in (1, None) or is_list:
        raise GraphError(f"a condition must be one boolean, not {predicate!r}")


def _listed(result: object) -> list[object]:
    if result is None:
        raise GraphError("a branch or a loop's body must return its values, and returned None")
    return list(result) if isinstance(result, (tuple, list)) else [result]


def _as_variable(program: Program, value: object, like: object) -> Variable:
    """Make a Variable of a result.

    A Python number takes the dtype of `like`, if that can hold it.
    """
    if convert.is_weak(value) and isinstance(like, Variable):
        own = np.asarray(value).dtype
        value = np.asarray(value, dtypes.common([(like.dtype, False), (own, True)], "any"))
    return visible(program.as_variable(value))
