"""Copy a graph with each node in a form that Java takes, and list the nodes that have none.

A form is built in a scratch block and then copied like the graph itself, so its nodes are lowered
in turn. A form may contain the very op that it replaces, called in a way that Java can take. That
inner node does not get the same form again, so the lowering ends.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from ....errors import GraphError, OpError
from ....formulas.expansion import expand_definition
from ....ir.branch_values import visible
from ....ir.nodes import Block, Node
from ....ir.program import Program
from ....ir.structural_ops import Absent, BuiltIn, Cond, Taken, While
from ....ir.variable import Variable, map_leaves, variables_in
from ....ops import op as ops
from ....ops.catalogue import catalogue
from ....ops.gradient_shapes import CheckedGradient
from ....ops.linking.linked_op import has_own_kernel
from ....ops.op import Op
from ....transforms import straight_through
from ....transforms.copies import Copier, Transplant
from ....transforms.pruning import Needs, needs
from ....values import dtypes
from ....values.specs import TensorSpec, with_shape
from ...conversion import tools
from ...conversion.context import Conversion
from ...conversion.empty_axes import with_spare_axis
from ...conversion.op_calls import is_in_nd4j
from ...flat_steps import values_of
from .forms import TRAINING, build_form, mappings
from .limits import empty_results, on_one_rank, unmet_need, with_plain_options


class _Place(NamedTuple):
    """The context of the nodes that are being copied: the source graph, or a form."""

    to_loss: set[Node]
    """The nodes through which Java's gradient passes."""
    root: Node | None = None
    """If they are a form, the source's node that it replaces."""
    applied: frozenset[str] = frozenset()
    """The names of the forms that led here, which must not be applied again."""


class _Job(NamedTuple):
    """What Java must do with one node. Warnings name `root`, the node of the source graph."""

    root: Node
    is_differentiated: bool
    has_weights: bool
    """Whether it depends on a weight. Only then does a wrong gradient spoil the training."""


class Lowering:
    """`program` is the copy, and `values` are its values, including all leaves.

    A copy of a source's value keeps its serial. The nodes in `from_java` were loaded from Java's
    own file, so they stay as they are.
    """

    def __init__(self, source: Program, from_java: set[Node]) -> None:
        self.troubles: list[str] = []
        """What goes wrong in Java. A node's trouble is repeated if its form has it twice."""
        self._from_java = from_java
        self._draws: dict[object, Node] = {}
        self._varying: dict[Variable, bool | None] = {}
        self._surrogates: dict[Variable, Variable] = {}
        """For each quantised tensor that leads to a loss, the floats that carry its gradient."""
        originals = values_of(source)
        everything = Needs(set(originals), set(source.top.walk()))
        place = _Place(_on_float_paths(source.losses))
        copier = Transplant(source, everything, partial(self._rewrite, place))
        self.program = copier.program
        conversion = Conversion(self.program)
        with conversion.running(), self.program.hiding():
            leaves = {value: copier[value] for value in originals if value.kind != "output"}
            self._note_leaves(leaves, conversion)
            copier.copy(source.top)
            self.program.losses = tuple(self._scalar_loss(one, copier) for one in source.losses)
        self.values = sorted({*leaves.values(), *values_of(self.program)}, key=attrgetter("serial"))

    def _note_leaves(self, leaves: dict[Variable, Variable], conversion: Conversion) -> None:
        self.program.frozen = {leaves[one]: "not trained" for one in leaves if not one.trainable}
        changing = (leaf for value, leaf in leaves.items() if value.kind == "variable")
        conversion.constants.on_weights.update(changing)
        has_weights = any(value.trainable for value in leaves)
        self._varying |= {
            leaf: value.trainable or not has_weights
            for value, leaf in leaves.items()
            if value.trainable or (value.kind == "placeholder" and dtypes.is_float(value.dtype))
        }

    def _scalar_loss(self, loss: Variable, copier: Copier) -> Variable:
        """Sum the loss, because Java treats its gradient as one number, whatever its shape."""
        is_fit = loss.shape == () or loss.node in self._from_java
        return copier[loss] if is_fit else catalogue.math.reduce_sum(copier[loss])

    def _rewrite(self, place: _Place, copier: Copier, node: Node) -> Sequence[Variable] | None:
        start, branch = self.program.serial, _settled_branch(node)
        if branch and not any(self._from_java.intersection(one.walk()) for one in node.blocks):
            copier.copy(branch)
            return self._as_outputs_of([copier[result] for result in branch.results], node, start)
        sources = {self._depends_on_weight(copier[variable]) for variable in node.inputs} - {None}
        job = _Job(place.root or node, bool(sources) and node in place.to_loss, True in sources)
        if isinstance(node.op, While) and node in place.to_loss:
            job = _Job(job.root, True, True)  # Java enters it even if it rests on no weight
        if node in self._from_java:
            return None
        if isinstance(node.op, BuiltIn):
            self._check_built_in(node.op, job)
            return None
        arguments = map_leaves(ops.arguments_of(node.call), copier.__getitem__)
        op, own_class = (
            ops.from_checked_arguments(ops.generated_class(node.call), arguments),
            type(node.op),
        )
        specs = [output.spec for output in node.outputs]
        if ops.overrides(node.op, "do_diff"):
            self._warn_of_training(job, f"it does not know {own_class.__name__}.do_diff")
        if _runs_python(node):
            self._warn(job, f"Java cannot load it, since {own_class.__name__}.compute is Python")
            own = ops.from_checked_arguments(
                own_class, map_leaves(ops.arguments_of(node.op), copier.__getitem__)
            )
            return self._as_outputs_of(self.program.add(own, specs, op).outputs, node, start)
        with contextlib.suppress(OpError):  # a bad option is refused by the run that meets it
            op = with_plain_options(op)
        outputs = empty_results(op, specs) or self._in_form(op, job, place.applied)
        made = self._as_outputs_of(outputs or self._add_unchanged(op, specs, job), node, start)
        if job.is_differentiated and straight_through.has_surrogate(node):
            return self._with_surrogates(made, op, job)
        return made

    def _with_surrogates(self, exact: list[Variable], op: Op, job: _Job) -> list[Variable]:
        """Java's gradient stops at integers, so add a path of floats beside the levels."""
        block, dtype = self.program.block, exact[0].dtype
        wide = dtype if dtype == dtypes.FLOAT64 else dtypes.FLOAT32

        def as_floats(levels: Variable) -> Variable:
            """Their own values, plus a zero whose gradient goes to the surrogate."""
            with self.program.inside(block):  # where the cast is not lowered again
                floats = catalogue.base.cast(levels, wide)
            if (beside := self._surrogates.get(levels)) is not None:
                floats += beside - catalogue.base.stop_gradient(beside)
            return floats

        def build() -> list[Variable]:
            made = straight_through.surrogate(op, dtype, as_floats)
            kept = dtype if dtypes.is_float(dtype) else wide
            return [catalogue.base.cast(one, kept) for one in made]

        surrogates = self._lower_form(build, job, frozenset()) or []
        if dtypes.is_float(dtype):
            return surrogates
        self._surrogates.update(zip(exact, surrogates, strict=True))
        self._varying.update(dict.fromkeys(exact, job.has_weights))
        return exact

    def _depends_on_weight(self, variable: Variable) -> bool | None:
        """True if it depends on a weight, False if only on placeholders, and None if on neither."""
        if variable not in self._varying:
            # Values are asked for in order, so those before it are known.
            holder = variable.node or variable.block.node
            inputs = holder.inputs if holder and dtypes.is_float(variable.dtype) else ()
            found = {self._varying.get(source) for source in inputs} - {None}
            self._varying[variable] = any(found) if found else None
        return self._varying[variable]

    def _warn(self, job: _Job, trouble: str) -> None:
        self.troubles.append(f"node {job.root.name!r}: {trouble}")

    def _warn_of_training(self, job: _Job, cause: str) -> None:
        if job.is_differentiated and job.has_weights:
            self._warn(job, f"Java would train it wrongly, or not at all: {cause}")

    def _check_built_in(self, op: BuiltIn, job: _Job) -> None:
        if isinstance(op, (Cond, While)):
            self._warn_of_training(job, "it has no gradient for a branch or a loop")
        elif not isinstance(op, (Absent, Taken, CheckedGradient)):
            self._warn(job, "Java has no such op: it serves a list, or the gradient of a loop")

    def _in_form(self, op: Op, job: _Job, applied: frozenset[str]) -> list[Variable] | None:
        """The outputs of the op's form, or None if the op is to be written as it is."""
        name, is_known = op.op_name, is_in_nd4j(op)
        applied = frozenset(one for one in applied if one.removeprefix(TRAINING) == name)
        with contextlib.suppress(OpError):  # a bad axis is refused by the run that meets it
            if outputs := self._lower_form(partial(with_spare_axis, op), job, applied):
                return outputs
        is_listed = is_known and TRAINING + name in mappings()
        if job.is_differentiated and is_listed and TRAINING + name not in applied:
            try:
                applied |= {TRAINING + name}
                if outputs := self._lower_form(
                    partial(build_form, TRAINING + name, op), job, applied
                ):
                    return outputs
            except Exception as error:
                self._warn_of_training(job, f"{name}: {error}")
        try:
            has_form = ops.is_from_catalogue(op) and name not in applied
            build = partial(build_form, name, op)
            if has_form and (outputs := self._lower_form(build, job, applied | {name})):
                return outputs
            if outputs := self._lower_form(partial(on_one_rank, op), job, applied | {name}):
                return outputs
            lack, is_underived = unmet_need(op), job.is_differentiated and not is_listed
            if op.descriptor.definition is not None and (lack or is_underived):
                return self._lower_form(partial(expand_definition, op), job, frozenset())
            if lack:
                tools.refuse(lack)
            if is_underived:
                self._warn_of_training(job, f"it has no right gradient for {name}")
        except Exception as error:  # whatever stops a form, the graph is saved
            self._warn(job, f"Java ND4J 1.0.0-M2.1 cannot load or run {name} rightly: {error}")
        return None

    def _lower_form(
        self, build: Callable[[], list[Variable] | None], job: _Job, applied: frozenset[str]
    ) -> list[Variable] | None:
        scratch = self.program.block.scratch()
        with self.program.inside(scratch):
            outputs = build()
        if outputs is None:
            return None
        to_loss = _on_float_paths(outputs, scratch) if job.is_differentiated else set()
        rewrite = partial(self._rewrite, _Place(to_loss, job.root, applied))
        copier = Copier(self.program, needs(outputs, within=scratch), None, rewrite)
        copier.copy(scratch)
        return [copier[output] for output in outputs]

    def _add_unchanged(self, op: Op, specs: list[TensorSpec], job: _Job) -> Sequence[Variable]:
        if not op.descriptor.is_random:
            return self.program.add(op, specs).outputs
        # With a seed, Java would draw the same on every run. So the nodes that repeat a draw
        # in ndops, as a gradient does, share one node there.
        key = op.op_name, op.arguments["seed"]
        op = ops.from_checked_arguments(type(op), op.arguments | {"seed": None})
        if key in self._draws:
            with contextlib.suppress(GraphError):
                if _draws_the_same(self._draws[key], op, specs):
                    return list(map(visible, self._draws[key].outputs))
            self._warn(job, "Java cannot repeat the random draws of another node")
        if self.program.block.loops and not list(variables_in(op.arguments)):
            self._warn(job, "Java would draw once for all the trips of the loop")
        self._draws[key] = self.program.add(op, specs)
        return self._draws[key].outputs

    def _as_outputs_of(self, made: Sequence[Variable], node: Node, start: int) -> list[Variable]:
        """Give each of the node's outputs a new value, with the source's dtype and shape."""
        outputs: list[Variable] = []
        for value, output in zip(made, node.outputs, strict=True):
            self._depends_on_weight(value)
            if value.dtype != output.dtype and output.dtype.kind != "U":
                value = catalogue.base.cast(value, output.dtype)
            elif value.node is None or value.serial <= start or value in outputs:
                value = catalogue.base.identity(value)
            value.spec = with_shape(output.spec, output.shape)
            outputs.append(value)
        return outputs


def _runs_python(node: Node) -> bool:
    """Whether a user's subclass or patch computes the node, so that Java cannot."""
    is_patched = node.op is not node.call and has_own_kernel(node.op.descriptor)
    return is_patched or type(node.op).compute is not ops.generated_class(node.op).compute


def _draws_the_same(node: Node, op: Op, specs: Sequence[TensorSpec]) -> bool:
    """Whether two nodes with one seed draw the same. Their shapes may be different Variables."""
    own, other = (map_leaves(call.arguments | {"shape": None}, id) for call in (node.op, op))
    return repr(own) == repr(other) and [output.spec for output in node.outputs] == specs


def _settled_branch(node: Node) -> Block | None:
    """The block that a Cond always takes, since nobody can change its predicate."""
    if not isinstance(node.op, Cond):
        return None
    predicate: Variable = node.op["predicate"]
    if predicate is predicate.program.training:
        return node.blocks[1]
    if predicate.spec.value is None or predicate.program.is_named(predicate):
        return None
    return node.blocks[0 if predicate.spec.value.item() else 1]


def _on_float_paths(roots: Iterable[Variable], within: Block | None = None) -> set[Node]:
    """The nodes that Java differentiates for these values, if they rest on a weight."""
    found: set[Node] = set()
    waiting = list(roots)
    while waiting:
        variable = waiting.pop()
        node = variable.node
        if node is None or node in found or (within is not None and not within.holds(variable)):
            continue
        if dtypes.is_float(variable.dtype) or straight_through.passes_levels(node):
            found.add(node)
            branch = _settled_branch(node)
            waiting += branch.results if branch else node.inputs
    return found
