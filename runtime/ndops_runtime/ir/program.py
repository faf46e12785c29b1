"""All that a graph holds, and the one way to add a node to it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FrameType
from typing import NamedTuple, TypeAlias

import numpy as np

from ..errors import GraphError
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..ops.op import Op
from ..signature.deprecation import is_ours
from ..signature.known_values import CallOnSpecs, with_known_elements
from ..values import convert, seeds
from ..values.arrays import frozen_copy
from ..values.specs import TensorSpec, spec_of
from ..values.types import Array
from . import branch_values
from .current_trace import current_trace
from .nodes import Block, Node, Origin
from .variable import Kind, Variable, Variables, map_leaves, variables_in

Ref: TypeAlias = str | Variable
Refs: TypeAlias = Ref | Iterable[Ref]


class State(NamedTuple):
    """All that training changes. It is replaced whole, so no run sees half of a step."""

    arrays: dict[Variable, Array]
    progress: object = None
    """The training layer's record of the optimizer and its steps."""


class Program:
    """The data behind a `Graph`: its top block, the names of its values, and its weights.

    A value is hidden if it has no entry in `names`, so that users do not see it.
    """

    graph: catalogue.Graph

    def __init__(self, seed: int | None = None) -> None:
        self.top = Block()
        self.names: dict[str, Variable] = {}
        """The values that users can see. Arrays that were passed straight to ops are hidden."""
        self.by_kind: dict[Kind, Variables] = {}
        """The cache of `of_kind`."""
        self.losses: tuple[Variable, ...] = ()
        self.results: tuple[Variable, ...] = ()
        """The outputs that an imported model declares. They stay outputs when a node uses them."""
        self.training: Variable | None = None
        """The hidden constant behind `g.training`. It is False, except in a training step."""
        self.frozen: dict[Variable, str] = {}
        """The tensors that a user or an import has frozen, each with the reason."""
        self.folded: set[Variable] = set()
        """The constants whose values an import built into other nodes.

        They cannot be set or fed.
        """
        self.updates = ()
        self.size_names: dict[Variable, tuple[str | None, ...]] = {}
        """A name for some of a value's free sizes."""
        self.size_checked: tuple[Variable, ...] = ()
        """The placeholders whose named sizes a run checks: sizes of one name must be equal.

        Imported placeholders are not checked, since exporters give one name to sizes that differ.
        """
        self.imported_from = ""
        """`ONNX` or `TensorFlow`. Such a graph runs as it does there, so NumPy does not warn."""
        self.idle_inputs: tuple[Variable, ...] = ()
        """The inputs that an ONNX model declares, and that none of its outputs needed."""
        self.onnx_metadata = ""
        self.state = State({})
        self.seed = seed
        self.varying_seeds: set[int] | None = None
        """The seeds whose nodes draw afresh in each run. None stands for all, as in a `Graph`.

        In a traced function, a node that the user gave a seed draws as it does on arrays.
        """
        self.draws = 0
        """The number of runs that drew random numbers."""
        self.generation = seeds.generation()
        self.serial = 0
        """The number of the latest value."""
        self.suffixes: dict[str, int] = {}
        self.version = 0
        """Each edit increments it, so that plans are compiled again. Adding a node does not."""
        self.optimizes = True
        self.divides_integers = False
        """Whether a `/` has met two integers, which earlier formats truncated."""
        self.restored: dict[int, Variable] = {}
        """The values of an unpickled graph by serial. A pickled Variable finds itself here."""
        self.lock = threading.RLock()
        self._undos: list[Callable[[], None]] = []
        """Functions that undo the work in progress. A forked child calls them to recover."""
        _programs.add(self)
        # Where and how the thread that holds the lock is adding nodes.
        self.block = self.top
        self.is_hiding = False
        self.fixed_origin: Sequence[Origin | None] = ()
        """Empty if new nodes record the calling line. Otherwise it holds the origin to record."""

    @property
    def state(self) -> State:
        """A snapshot of the weights and the training progress. Later changes do not affect it."""
        self._is_state_shared = True
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        self._is_state_shared = True
        self._state = state

    def array_of(self, variable: Variable) -> Array | None:
        return self._state.arrays.get(variable, variable.spec.value)

    def set_array(self, variable: Variable, array: Array) -> None:
        """Set one weight. The dict of arrays is copied first if a snapshot of it was handed out."""
        with self.lock:
            if self._is_state_shared:
                self._state = self._state._replace(arrays=self._state.arrays | {variable: array})
                self._is_state_shared = False
            else:
                self._state.arrays[variable] = array

    @property
    def updates(self) -> tuple[tuple[Variable, Variable], ...]:
        """Variables and constants that each training step sets, with their next values."""
        return tuple(self._updates)

    @updates.setter
    def updates(self, updates: Iterable[tuple[Variable, Variable]]) -> None:
        self._updates = list(updates)
        self.updated = {target for target, _ in self._updates}

    def add_update(self, target: Variable, value: Variable) -> None:
        self._updates.append((target, value))
        self.updated.add(target)

    def recover_from_fork(self) -> None:
        """In a forked child, undo the unfinished work of a parent's thread that held the lock."""
        if self.lock.acquire(blocking=False):
            self.lock.release()
            return
        self.lock = threading.RLock()
        while self._undos:
            self._undos.pop()()

    @contextlib.contextmanager
    def _setting(self, field: str, value: object) -> Iterator[None]:
        with self.lock:
            restore = functools.partial(setattr, self, field, getattr(self, field))
            count = len(self._undos)
            try:
                self._undos.append(restore)
                setattr(self, field, value)
                yield
            finally:
                restore()
                del self._undos[count:]

    def inside(self, block: Block) -> contextlib.AbstractContextManager[None]:
        """Add nodes to `block`."""
        return self._setting("block", block)

    def hiding(self) -> contextlib.AbstractContextManager[None]:
        """Hide the new values from users, by giving them no entry in `names`."""
        return self._setting("is_hiding", True)

    def with_origin(self, origin: Origin | None) -> contextlib.AbstractContextManager[None]:
        """Give new nodes this origin, in place of the calling line."""
        return self._setting("fixed_origin", [origin])

    @contextlib.contextmanager
    def all_or_nothing(self, undo: Callable[[], None] = lambda: None) -> Iterator[None]:
        """On an error, call `undo`, and forget the current block's new nodes and the new names."""
        with self.lock:
            block, serial, depth = self.block, self.serial, len(self._undos)
            nodes, updates = len(block.nodes), len(self._updates)

            def roll_back() -> None:
                undo()
                self.names = {
                    name: kept for name, kept in self.names.items() if kept.serial <= serial
                }
                self.by_kind.clear()
                self.updates = self.updates[:updates]
                given_up = block.scratch()
                for node in block.nodes[nodes:]:
                    for variable in node.inputs:
                        variable.uses.discard(node)
                    for output in node.outputs:
                        output.block = node.block = given_up
                del block.nodes[nodes:]

            try:
                self._undos.append(roll_back)
                yield
            except BaseException:
                roll_back()
                raise
            finally:
                del self._undos[depth:]

    # Values

    def value(self, kind: Kind, name: str, spec: TensorSpec, block: Block) -> Variable:
        with self.lock:
            if not self.is_hiding:
                self._check_free(name)
            self.serial += 1
            variable = Variable(self, self.serial, kind, name, spec, block)
            if not self.is_hiding:
                self.names[name] = variable
                self.by_kind.pop(kind, None)
            return variable

    def leaf(self, kind: Kind, name: str, array: Array, may_change: bool = False) -> Variable:
        """Add a variable or a constant that holds `array`, which becomes read-only.

        Shape rules and plans may rely on a constant's value, unless `may_change` is True.
        """
        array.flags.writeable = False
        if kind == "constant" and not may_change:
            return self.value(kind, name, spec_of(array), self.top)
        with self.lock:
            variable = self.value(kind, name, TensorSpec(array.shape, array.dtype), self.top)
            self._state.arrays[variable] = array  # which nothing reads yet
            return variable

    def training_flag(self) -> Variable:
        with self.hiding():
            if self.training is None:
                self.training = self.leaf("constant", "training", np.array(False), may_change=True)
            return self.training

    def as_variable(self, value: object) -> Variable:
        """Make a hidden constant of an array or a number.

        A Variable of this graph is returned as it is.
        """
        if isinstance(value, Variable):
            if value.program is not self:
                raise GraphError(f"{value!r} belongs to another graph")
            return value.materialize()
        with self.hiding():
            return self.leaf("constant", "constant", frozen_copy(value, "constant 'constant'"))

    def is_named(self, variable: Variable) -> bool:
        return self.names.get(variable.name) is variable

    def named(self) -> list[Variable]:
        """In the order of their making."""
        return sorted(self.names.values(), key=lambda variable: variable.serial)

    def of_kind(self, kind: Kind) -> Variables:
        if (found := self.by_kind.get(kind)) is None:
            with self.lock:
                found = Variables(variable for variable in self.named() if variable.kind == kind)
                self.by_kind[kind] = found
        return found

    def unused(self) -> list[Variable]:
        """The named outputs that no node uses, no block gives as a result, and no update takes.

        The declared `results` come first.
        """
        ends = {variable for variable in self.names.values() if variable.node and not variable.uses}
        given = (block.results for block in {end.block for end in ends})
        ends.difference_update(self.results, *given, (value for _, value in self.updates))
        return [*self.results, *sorted(ends, key=lambda variable: variable.serial)]

    def resolve(self, refs: Refs) -> tuple[Variable, ...]:
        """The Variables that a user's names or Variables stand for."""
        return tuple(map(self.variable_for, [refs] if isinstance(refs, (str, Variable)) else refs))

    def variable_for(self, ref: Ref) -> Variable:
        if isinstance(ref, Variable):
            return self.as_variable(ref)
        if ref not in self.names:
            raise GraphError(self.unknown(ref))
        return self.names[ref]

    def unknown(self, name: object) -> str:
        import difflib

        near = difflib.get_close_matches(str(name), self.names, n=1)
        hint = f"; did you mean {near[0]!r}?" if near else ""
        return f"the graph has nothing named {name!r}{hint}"

    def rename(self, variable: Variable, name: str) -> None:
        with self.lock:
            is_named = self.is_named(variable)
            if (is_named or not self.is_hiding) and self.names.get(name) is not variable:
                self._check_free(name)
                if is_named:
                    del self.names[variable.name]
                else:
                    self.by_kind.pop(variable.kind, None)
                self.names[name] = variable
            variable.label = name

    def _check_free(self, name: str) -> None:
        if not isinstance(name, str) or not name:
            raise GraphError(f"a name must be a non-empty string, not {convert.describe(name)}")
        if name in self.names:
            raise GraphError(f"the graph already has {self.names[name]!r}")

    def fresh_name(self, stem: str) -> str:
        if self.is_hiding:
            return f"gradient/{stem}"
        name = stem
        while name in self.names or f"{name}:1" in self.names:
            self.suffixes[stem] = self.suffixes.get(stem, 0) + 1
            name = f"{stem}_{self.suffixes[stem]}"
        return name

    # Nodes

    def apply(self, op: Op) -> tuple[Variable, ...]:
        """Add a node for `op`, unless it has one here, and return its outputs."""
        with self.lock:
            outputs = op.__ndops__.outputs
            if outputs and outputs[0].program is self:
                return outputs
            inputs = list(variables_in(ops.arguments_of(op)))
            for variable in inputs:
                if variable.program is not self:
                    raise GraphError(f"{op.op_name}: {variable!r} belongs to another graph")
            home = branch_values.home_of(self, inputs)
            if home is self.block:
                outputs = self._add_op(op)
            else:
                with self.inside(home):
                    outputs = self._add_op(op)
                for block in home.outward():
                    block.sort()
            op.__ndops__.outputs = outputs
            return outputs

    def _add_op(self, op: Op) -> tuple[Variable, ...]:
        op = self._on_variables(op)
        call = ops.underlying_op(op)
        call = op if call is op else self._on_variables(call)
        specs = specs_of(op, call)
        return self.add(op, specs, call).outputs if specs else ()

    def add(
        self,
        op: Op,
        specs: Iterable[TensorSpec],
        call: Op | None = None,
        blocks: tuple[Block, ...] = (),
    ) -> Node:
        """A node at the end of the current block, for an op whose Variables that block sees."""
        node = Node(op, call or op, self.block, blocks)
        name = self.fresh_name(op.function_name)
        node.outputs = tuple(
            self.value("output", f"{name}:{at}" if at else name, spec, self.block)
            for at, spec in enumerate(specs)
        )
        for output in node.outputs:
            output.node = node
        for block in blocks:
            block.node = node
        op.__ndops__.outputs = node.call.__ndops__.outputs = node.outputs
        node.inputs = inputs_of(node)
        node.origin = self.fixed_origin[0] if self.fixed_origin else _calling_line()
        self.block.insert(node)
        return node

    def _on_variables(self, op: Op) -> Op:
        """The op as a node stores it, with a private constant for each array and a fixed seed.

        The caller can then change its arrays without changing the graph.
        """
        before = ops.arguments_of(op)
        arguments = dict(before)
        for parameter in op.descriptor.parameters:
            name, value = parameter.name, before.get(parameter.name)
            if isinstance(value, Variable):
                arguments[name] = branch_values.visible(value)
            elif parameter.kind == "seed" and not isinstance(value, int):
                arguments[name] = self.new_seed(op, value)
            elif name == "training" and value is None and _drops_in_training(op):
                arguments[name] = self.training_flag()
            elif parameter.kind == "tensor" and isinstance(value, np.ndarray):
                arguments[name] = self.as_variable(value)
            elif parameter.is_tensors and value is not None:
                members = tuple(branch_values.visible(self.as_variable(member)) for member in value)
                if any(new is not old for new, old in zip(members, value, strict=True)):
                    arguments[name] = members
            elif parameter.kind == "raw" and isinstance(value, (tuple, np.ndarray)):
                arguments[name] = map_leaves(value, _as_raw_input, (Variable, np.ndarray))
        is_same = all(value is before[name] for name, value in arguments.items())
        if is_same and not op.__ndops__.outputs:
            return op
        return ops.from_checked_arguments(type(op), arguments, ops.state_of(op))

    def new_seed(self, op: Op, generator: np.random.Generator | None) -> int:
        trace = current_trace()
        if generator is None and trace and trace.program is self and trace.seed is not None:
            seed = trace.next_seed(is_defined=op.descriptor.definition is not None)
            if not self.draws_afresh(trace.seed):
                return seed
        else:
            if generator is None:
                if self.seed is None:
                    self.seed = seeds.fresh()
                generator = np.random.default_rng([self.seed % 2**64, self.serial])
            seed = int(generator.integers(2**63))
        if self.varying_seeds is not None:
            self.varying_seeds.add(seed)
        return seed

    def draws_afresh(self, seed: object) -> bool:
        return self.varying_seeds is None or seed in self.varying_seeds


def _drops_in_training(op: Op) -> bool:
    """Whether it is a layer of the catalogue that draws a dropout mask while it is trained."""
    return (
        ops.is_from_catalogue(op) and op.descriptor.is_random and bool(op.arguments.get("dropout"))
    )


_programs = weakref.WeakSet[Program]()


def _recover_from_fork() -> None:
    for program in list(_programs):
        program.recover_from_fork()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_recover_from_fork)


def inputs_of(node: Node) -> tuple[Variable, ...]:
    """The Variables among a node's arguments, and then those that its blocks use, each once."""
    calls = [node.op] if node.op is node.call else [node.call, node.op]
    inputs = [variable for op in calls for variable in variables_in(ops.arguments_of(op))]
    inputs += [variable for block in node.blocks for variable in block.captures()]
    return tuple(dict.fromkeys(inputs))


def specs_of(op: Op, call: Op) -> list[TensorSpec]:
    specs = ops.as_specs(
        (op if op is call or ops.overrides(op, "output_specs") else call).output_specs()
    )
    is_followed = op.descriptor.elements_from and specs and specs[0].dtype.kind in "iub"
    if is_followed and not ops.overrides(op, "compute"):
        return with_known_elements(_call_on_specs(op), specs)
    return specs


def _call_on_specs(op: Op) -> CallOnSpecs:
    def lasting_spec(variable: Variable) -> TensorSpec:
        may_be_set = variable.spec.value is not None and variable.program.is_named(variable)
        return TensorSpec(variable.shape, variable.dtype) if may_be_set else variable.spec

    def compute(arguments: dict[str, object]) -> object:
        call = op.replace(**arguments)
        return call.compute(**call.__convention__.for_kernel(call))

    return CallOnSpecs(op.descriptor, map_leaves(dict(ops.arguments_of(op)), lasting_spec), compute)


def _as_raw_input(x: Variable | Array) -> Variable | Array:
    return branch_values.visible(x) if isinstance(x, Variable) else frozen_copy(x, "input")


def _calling_line() -> Origin | None:
    frame: FrameType | None = inspect.currentframe()
    while frame is not None and is_ours(frame):
        frame = frame.f_back
    return None if frame is None else Origin(frame.f_code.co_filename, frame.f_lineno)
