"""Reverse-mode differentiation. Gradients are nodes like any other.

The gradient of a Cond or a While is a new Cond or While, which recomputes the inner values that it
needs. So the forward nodes stay as they are, and a gradient can be differentiated in turn. For a
loop, a copy first runs and records its variables at each trip in lists, called tapes. The backward
loop then reads the tapes from last to first.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ..errors import GraphError, MissingGradientError, OpError
from ..formulas.expansion import expand_definition
from ..ir import branch_values, control_flow, list_gradient_ops
from ..ir.edits import adopt
from ..ir.error_locations import failure_at
from ..ir.nodes import Block, Node, upstream
from ..ir.structural_ops import Absent, Cond, Taken, While
from ..ir.variable import Variable
from ..ops import gradient_rules
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..values import dtypes
from ..values.specs import with_shape
from . import straight_through
from .copies import Rewrite, inline_block
from .pruning import needs
from .row_reads import RowReads

Term = tuple[Variable, Variable]
"""A value, and a part of its gradient."""


Shortcut = Callable[[Node], Variable | None]
"""May rebuild a node's value as one op on earlier values, whose gradient is then used instead."""


def backward(
    losses: Sequence[Variable], wrt: Sequence[Variable], shortcut: Shortcut | None = None
) -> list[Variable | None]:
    """The gradient of the sum of all elements of `losses` for each of `wrt`. None is zero."""
    for variable in (*losses, *wrt):
        if variable.dtype.kind == "c":
            raise MissingGradientError(f"{variable!r} is complex, and has no gradient")
        if not dtypes.is_float(variable.dtype) or list_gradient_ops.is_list(variable):
            raise GraphError(f"a gradient needs floats, and {variable!r} holds none")
    blocks = list(losses[0].program.block.outward())[::-1]
    for variable in wrt:
        for block in variable.block.outward():
            if block not in blocks:
                branch_values.holder_of(block, variable)  # refuses a value inside a loop
    losses = list(map(branch_values.visible, losses))
    needed = needs(losses)
    nodes = [node for block in blocks for node in needed.of(block)]
    return pull_back(
        nodes, [(loss, catalogue.base.ones_like(loss)) for loss in losses], wrt, shortcut
    )


def add_gradients(losses: Sequence[Variable], wrt: Sequence[Variable]) -> list[Variable]:
    """Add the gradients to the current block, with only the nodes that they need."""
    program = losses[0].program
    with program.lock:
        block, scratch = program.block, program.block.scratch()
        with program.inside(scratch), program.hiding():
            found = or_zeros(backward(losses, wrt), wrt)
        kept, needed = upstream(found, scratch), needs(found, within=scratch).values
        for node in (node for node in scratch.nodes if node in kept):
            adopt(block, node)
            block.insert(node)
            for output in node.outputs:
                output.uses.clear()  # each user that is kept notes itself again
                if output in needed:
                    program.rename(output, program.fresh_name(output.name))
        return found


def or_zeros(grads: Sequence[Variable | None], wrt: Sequence[Variable]) -> list[Variable]:
    pairs = zip(grads, wrt, strict=True)
    return [list_gradient_ops.zeros_like(x) if grad is None else grad for grad, x in pairs]


def pull_back(
    nodes: Sequence[Node],
    seeds: Iterable[Term],
    wrt: Sequence[Variable],
    shortcut: Shortcut | None = None,
) -> list[Variable | None]:
    """Carry the gradients in `seeds` back through `nodes`, and give those of `wrt`."""
    varying = set(wrt)
    _mark_varying(nodes, varying)
    terms: dict[Variable, list[Variable]] = {}
    for variable, grad in seeds:
        terms.setdefault(variable, []).append(grad)

    def total(variable: Variable) -> Variable | None:
        if variable not in terms:
            return None
        terms[variable] = [functools.reduce(list_gradient_ops.sum_of_gradients, terms[variable])]
        return terms[variable][0]

    for node in reversed(nodes):
        if not any(output in terms and output in varying for output in node.outputs):
            continue
        with node.outputs[0].program.with_origin(node.origin):
            grads = [total(output) if output in varying else None for output in node.outputs]
            if isinstance(node.op, Cond):
                found = _through_cond(node, node.op, grads, varying, wrt)
            elif isinstance(node.op, While):
                found = _through_loop(node, node.op, grads, varying)
            elif straight_through.passes_levels(node):
                found = _through_levels(node, grads, varying)
            else:
                short = shortcut(node) if shortcut else None
                found = _through_op(node if short is None else short.node or node, grads, varying)
        for variable, grad in found:
            terms.setdefault(variable, []).append(grad)
    return list(map(total, wrt))


def _mark_varying(nodes: Iterable[Node], varying: set[Variable]) -> None:
    """Add to `varying` the values that change when those in it do."""
    for node in nodes:
        if isinstance(node.op, While):
            (block,) = node.blocks
            _mark_targets(node.op["initial"], block.parameters, varying)
            _mark_varying(block.nodes, varying)
            while _mark_targets(block.results[1:], block.parameters, varying):
                _mark_varying(block.nodes, varying)
            _mark_targets(block.parameters, node.outputs, varying)
        elif node.blocks:
            for block in node.blocks:
                _mark_varying(block.nodes, varying)
                _mark_targets(block.results, node.outputs, varying)
        elif varying.isdisjoint(node.inputs):
            continue
        elif straight_through.passes_levels(node):
            varying.update(node.outputs)
        elif _varying_inputs(node, varying):
            varying.update(filter(gradient_rules.can_vary, node.outputs))


def _mark_targets(
    sources: Iterable[Variable], targets: Iterable[Variable], varying: set[Variable]
) -> bool:
    """Mark each float target as varying if its source is. Returns whether any mark is new."""
    count, pairs = len(varying), zip(sources, targets, strict=True)
    varying.update(to for source, to in pairs if source in varying and gradient_rules.can_vary(to))
    return len(varying) > count


def _varying_inputs(node: Node, varying: set[Variable]) -> set[Variable]:
    return {
        argument.variable for argument in gradient_rules.differentiable_inputs(node.call)
    } & varying


def _as_floats(value: Variable) -> Variable:
    """Cast quantised integers to float32, which is the dtype of their gradient."""
    return value if gradient_rules.can_vary(value) else catalogue.base.cast(value, dtypes.FLOAT32)


def _through_levels(
    node: Node, grads: Sequence[Variable | None], varying: set[Variable]
) -> list[Term]:
    """Differentiate the node's surrogate, or a definition whose nodes have surrogates."""
    block, as_floats = node.outputs[0].program.block, functools.cache(_as_floats)
    wrt = inputs = [variable for variable in node.inputs if variable in varying]
    if straight_through.has_surrogate(node):
        wrt = list(map(as_floats, inputs))
        start = len(block.nodes)
        outputs = straight_through.surrogate(node.call, node.outputs[0].dtype, as_floats)
    else:
        start = len(block.nodes)
        outputs = expand_definition(node.call)
    seeds = [
        (output, catalogue.base.cast(grad, _as_floats(output).dtype))
        for output, grad in zip(outputs, grads, strict=True)
        if grad is not None
    ]
    found = zip(inputs, pull_back(block.nodes[start:], seeds, wrt), strict=True)
    return [(variable, grad) for variable, grad in found if grad is not None]


def _through_op(node: Node, grads: Sequence[Variable | None], varying: set[Variable]) -> list[Term]:
    wanted = _varying_inputs(node, varying)
    try:
        return list(_by_rule(node, grads, wanted)) if wanted else []
    except Exception as error:
        failure = failure_at(node, error)
        if failure is error:
            raise
        raise failure from error


def _by_rule(node: Node, grads: Sequence[Variable | None], wanted: set[Variable]) -> Iterator[Term]:
    op, program = node.op, node.outputs[0].program
    pairs = zip(node.outputs, grads, strict=True)
    involved = [*wanted, *(output for output, grad in pairs if grad is not None)]
    if any(variable.dtype.kind == "c" for variable in involved):
        raise MissingGradientError(f"{op.op_name}: no gradient passes through complex numbers")
    if node.call.descriptor.is_random and node.block.loops != program.block.loops:
        raise GraphError("its draw was made outside this loop, so it cannot be repeated here")
    gradients = op.do_diff(or_zeros(grads, node.outputs))
    rule, names = f"{type(op).__name__}.do_diff", ops.arguments_of(op).keys()
    if not isinstance(gradients, Mapping):
        raise OpError(
            f"{rule} must return a dict by parameter name, not {type(gradients).__name__}"
        )
    if unknown := gradients.keys() - names:
        raise OpError(
            f"{rule} returned {next(iter(unknown))!r}, which is none of {', '.join(names)}"
        )
    for argument in gradient_rules.differentiable_inputs(op):
        if argument.variable not in wanted:
            continue
        if argument.name not in gradients:
            raise MissingGradientError(
                f"{op.op_name} has no gradient for {argument.name}; "
                f"where it is zero, {rule} must give None"
            )
        if (grad := gradient_rules.gradient_for(op, argument, gradients)) is not None:
            yield argument.variable, branch_values.visible(grad)


def _through_block(
    block: Block,
    seeds: Sequence[Term],
    wrt: Sequence[Variable],
    arguments: Sequence[Variable] = (),
    rewrite: Rewrite | None = None,
) -> list[Variable | None]:
    """Build a block again in the current one, on `arguments`, and differentiate that copy."""
    copier = inline_block(block, [result for result, _ in seeds], arguments, rewrite)
    nodes = list(copier.program.block.nodes)
    copied_seeds = [(copier[result], grad) for result, grad in seeds]
    return pull_back(nodes, copied_seeds, [copier[variable] for variable in wrt])


def _through_cond(
    node: Node,
    op: Cond,
    grads: Sequence[Variable | None],
    varying: set[Variable],
    wrt: Sequence[Variable],
) -> list[Term]:
    """Add a Cond on the same predicate. Each branch differentiates a copy of the forward branch.

    Both branches must return a gradient for every target that either of them reaches. A branch that
    does not reach a target returns zeros. If the target lies inside the other branch, its shape is
    unknown, so the branch returns `Absent`, which fails only if a run asks for that gradient.
    """
    program = node.outputs[0].program
    captured = [variable for variable in node.inputs if variable in varying]
    inner = [variable for variable in wrt if any(block.holds(variable) for block in node.blocks)]
    targets = list(dict.fromkeys([*captured, *inner]))
    branches = program.block.branch(), program.block.branch()
    found = []
    for block, branch in zip(node.blocks, branches, strict=True):
        pairs = zip(block.results, grads, strict=True)
        seeds = [(result, grad) for result, grad in pairs if grad is not None]
        with program.inside(branch):
            found.append(_through_block(block, seeds, targets))

    def otherwise(target: Variable) -> Variable:
        if node.block.sees(target):
            return list_gradient_ops.zeros_like(_as_floats(target))
        return program.apply(Absent(with_shape(target.spec, target.shape)))[0]

    reached = [at for at in range(len(targets)) if any(side[at] is not None for side in found)]
    for branch, side in zip(branches, found, strict=True):
        with program.inside(branch):
            branch.results = tuple(
                otherwise(targets[at]) if (grad := side[at]) is None else grad for at in reached
            )
    if not reached:
        return []
    outputs = control_flow.add_cond(op["predicate"], branches).outputs
    return [
        (target, grad if node.block.sees(target) else Taken(grad, target.name).output_variable())
        for target, grad in zip((targets[at] for at in reached), outputs, strict=True)
    ]


def _through_loop(
    node: Node, op: While, grads: Sequence[Variable | None], varying: set[Variable]
) -> list[Term]:
    """Add a loop that goes through the taped trips from last to first.

    Its variables are the number of the trip, the gradient of each forward variable that is
    `carried`, and a running sum for each outer value that the body uses. A trip reads the forward
    variables from the tapes, builds the body on them again, and differentiates that copy.
    """
    program, (block,) = node.outputs[0].program, node.blocks
    seeded = [output for output, grad in zip(node.outputs, grads, strict=True) if grad is not None]
    involved = needs(
        seeded, node.block, follows=lambda variable: _is_within(variable, node, varying)
    )
    carried = [at for at in involved.carried(node) if block.parameters[at] in varying]
    captured = [
        variable
        for variable in dict.fromkeys(block.captures())
        if variable in varying and variable in involved.values
    ]
    rows = RowReads(block, list(filter(gradient_rules.can_vary, captured)))
    summed = [*captured, *rows.lists]
    trips, tapes = _record_tapes(op, block)
    is_reached = [False] * len(summed)

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        number, *rest = variables
        following, sums = rest[: len(carried)], rest[len(carried) :]
        test = number >= 0
        state = [
            list_gradient_ops.Get(tape, number, parameter.spec).output_variable()
            for tape, parameter in zip(tapes, block.parameters, strict=True)
        ]
        seeds = [(block.results[at + 1], grad) for at, grad in zip(carried, following, strict=True)]
        targets = [*(block.parameters[at] for at in carried), *summed]
        found = _through_block(block, seeds, targets, state, rows.rewrite)
        earlier = or_zeros(found[: len(carried)], [state[at] for at in carried])
        for at, grad in enumerate(found[len(carried) :]):
            if grad is not None:
                sums[at], is_reached[at] = list_gradient_ops.sum_of_gradients(sums[at], grad), True
        return [test, number - 1, *earlier, *sums]

    last = or_zeros([grads[at] for at in carried], [node.outputs[at] for at in carried])
    likes = list(map(_as_floats, summed))
    initial = [trips - 1, *last, *map(list_gradient_ops.zeros_like, likes)]
    specs = [value.spec for value in (trips, *(block.parameters[at] for at in carried), *likes)]
    _, *outputs = control_flow.loop(program, initial, trip, specs, not op["counts_down"]).outputs
    terms = [(op["initial"][at], grad) for at, grad in zip(carried, outputs, strict=False)]
    sums = zip(summed, outputs[len(carried) :], is_reached, strict=True)
    return [*terms, *(rows.term(variable, grad) for variable, grad, reached in sums if reached)]


def _is_within(variable: Variable, loop: Node, varying: set[Variable]) -> bool:
    return variable in varying and (variable.node is loop or loop.blocks[0].holds(variable))


def _record_tapes(op: While, block: Block) -> tuple[Variable, Sequence[Variable]]:
    """Add a copy of a loop that records its variables. Returns the number of trips, and the tapes.

    A plan leaves out the tapes that nothing reads.
    """
    program, count = block.results[0].program, len(block.parameters)

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        state, (number, *tapes) = variables[:count], variables[count:]
        copier = inline_block(block, block.results, state)
        longer = [
            list_gradient_ops.Put(tape, number, value).output_variable()
            for tape, value in zip(tapes, state, strict=True)
        ]
        return [*(copier[result] for result in block.results), number + 1, *longer]

    added = [program.as_variable(0), *map(list_gradient_ops.empty_list, block.parameters)]
    specs = [variable.spec for variable in (*block.parameters, *added)]
    made = control_flow.loop(program, [*op["initial"], *added], trip, specs, op["counts_down"])
    trips, *tapes = made.outputs[count:]
    return trips, tapes
