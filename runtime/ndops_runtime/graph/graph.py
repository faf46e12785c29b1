"""The graph: its names, its nodes, and the ways to run it."""

from __future__ import annotations

import contextlib
import copy
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..core.op import Op
from ..core.variable import Kind, Variable, Variables, ancestors, ops_of
from ..errors import BAD_CALL, GraphError
from ..execution.plan import Plan
from ..signature.binding import is_variable, variables_in
from ..training import fitting as training
from ..transforms import gradients
from ..values import convert, dtypes
from ..values.arrays import conformed, frozen_copy, read_only
from ..values.specs import TensorSpec, spec_of
from ..values.types import Array
from . import display, flow_building, nodes, state
from .flow_ops import Enter
from .kept import KeptOp

if TYPE_CHECKING:
    from ..training.optimizers import Optimizer

_Built = TypeVar("_Built")
Ref: TypeAlias = str | Variable
Refs: TypeAlias = Ref | Iterable[Ref]
Feeds: TypeAlias = Mapping[str, ArrayLike] | Mapping[Variable, ArrayLike]


class Graph:
    """A computation that is built once and run many times, like ND4J's SameDiff.

    Make its inputs with `placeholder`, `variable` and `constant`, and pass them to any op's
    function. `seed` decides what its random nodes draw.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._seed = None if seed is None else convert.integer(seed)
        self._draws = 0
        self._serial = 0
        # Arrays that were passed to ops, and the nodes of `gradients`, have no entry here.
        self._named: dict[str, Variable] = {}
        self._suffixes: dict[str, int] = {}
        self._is_hiding = False
        self._losses: tuple[Variable, ...] = ()
        self._training = training.Progress()
        self._restored: dict[int, Variable] = {}
        self._scopes: list[flow_building.Scope] = []
        # From a file: what ndops does not interpret, and the control dependencies of constants.
        self._kept: dict[str, Any] = {}
        self._after: dict[Variable, tuple[Variable, ...]] = {}
        self._lock = threading.RLock()
        self._plans: dict[tuple[Variable, ...], Plan] = {}
        self._gradients: dict[tuple[tuple[Variable, ...], ...], tuple[Variable, ...]] = {}

    # Building

    def placeholder(
        self, name: str, shape: Sequence[int | None] | None = None, dtype: DTypeLike = np.float32
    ) -> Variable:
        """An input that each run feeds. A size of None or -1 is free; so is a shape of None."""
        try:
            if isinstance(shape, int):
                raise TypeError(f"shape must be a sequence, such as ({shape},)")
            sizes = (
                None
                if shape is None
                else tuple(
                    None if each is None or each == -1 else convert.integer(each) for each in shape
                )
            )
            if any(size is not None and size < 0 for size in sizes or ()):
                raise ValueError(f"shape {sizes} has a negative size")
            spec = TensorSpec(sizes, convert.dtype(dtype))
        except BAD_CALL as error:
            raise GraphError(f"placeholder {name!r}: {error}") from None
        return self._add("placeholder", name, spec)

    def variable(self, name: str, value: ArrayLike) -> Variable:
        """A weight that `fit` trains, starting from a copy of `value`."""
        array = frozen_copy(value, f"variable {name!r}")
        return self._add("variable", name, TensorSpec(array.shape, array.dtype), array)

    def constant(self, name: str, value: ArrayLike) -> Variable:
        """A copy of `value` that training leaves alone."""
        array = frozen_copy(value, f"constant {name!r}")
        return self._add("constant", name, spec_of(array), array)

    def apply(self, op: Op) -> tuple[Variable, ...]:
        """Add a node for `op`, unless it has one here, and return its outputs."""
        if not isinstance(op, Op):
            raise TypeError(f"apply takes an op, such as ops.Roll(x, 2), not {type(op).__name__}")
        with self._lock:
            if op._outputs and op._outputs[0].graph is self:
                return op._outputs
            for variable in variables_in(op._arguments):
                if variable.graph is not self:
                    raise GraphError(f"{op.op_name}: {variable!r} belongs to another graph")
            node = nodes.with_variables(self, op)
            if self._scopes:
                gated = state.mapped(
                    node._arguments, is_variable, lambda each: flow_building.brought_in(self, each)
                )
                node = node._assemble(gated, node._state())
            op._outputs = self._apply(node)
            return op._outputs

    def _apply(self, node: Op) -> tuple[Variable, ...]:
        found: Any = node.output_specs()
        specs = [
            nodes.normalized(each) for each in ([found] if isinstance(found, TensorSpec) else found)
        ]
        name = self._fresh_name(node.function_name)
        node._outputs = tuple(
            self._add("output", f"{name}:{at}" if at else name, spec)
            for at, spec in enumerate(specs)
        )
        for output in node._outputs:
            output._op = node
        return node._outputs

    def cond(
        self,
        pred: ArrayLike | Variable,
        if_true: Callable[[], _Built],
        if_false: Callable[[], _Built],
    ) -> _Built:
        """What `if_true()` builds where `pred` holds, and else what `if_false()` builds.

        Each returns a Variable or a tuple of them. A run computes only the branch it takes.
        """
        built: _Built = flow_building.cond(self, pred, if_true, if_false)
        return built

    @overload
    def while_loop(
        self,
        cond: Callable[[Variable], Variable],
        body: Callable[[Variable], Variable],
        initial: Variable | float | Array,
    ) -> Variable: ...

    @overload
    def while_loop(
        self,
        cond: Callable[..., Variable],
        body: Callable[..., Sequence[Variable] | Variable],
        initial: Sequence[ArrayLike | Variable],
    ) -> tuple[Variable, ...]: ...

    def while_loop(self, cond: Callable[..., Any], body: Callable[..., Any], initial: Any) -> Any:
        """Replace the loop variables by `body(*variables)` while `cond(*variables)` holds.

        `initial` is one value, or a list or tuple of them. Each keeps its shape and dtype.
        """
        return flow_building.while_loop(self, cond, body, initial)

    def _fresh_frame(self) -> str:
        taken = {op._arguments["frame"] for op in ops_of(self) if isinstance(op, Enter)}
        return next(name for count in itertools.count() if (name := f"while_{count}") not in taken)

    def _lifted(self, value: Any) -> Variable:
        if is_variable(value):
            if value.graph is not self:
                raise GraphError(f"{value!r} belongs to another graph")
            return value
        with self._hiding():
            return self.constant("constant", value)

    @contextlib.contextmanager
    def _hiding(self) -> Iterator[None]:
        with self._lock:
            before, self._is_hiding = self._is_hiding, True
            try:
                yield
            finally:
                self._is_hiding = before

    def _add(self, kind: Kind, name: str, spec: TensorSpec, value: Array | None = None) -> Variable:
        with self._lock:
            self._serial += 1
            variable = Variable(self, self._serial, kind, name, spec)
            variable._value = value
            if not self._is_hiding:
                self._check_free(name)
                self._named[name] = variable
            return variable

    def _check_free(self, name: str) -> None:
        if not isinstance(name, str) or not name:
            raise GraphError(f"a name must be a non-empty string, not {convert.describe(name)}")
        if name in self._named:
            raise GraphError(f"the graph already has {self._named[name]!r}")

    def _fresh_name(self, stem: str) -> str:
        if self._is_hiding:
            return f"gradient/{stem}"
        name = stem
        while name in self._named or f"{name}:1" in self._named:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        return name

    def _rename(self, variable: Variable, name: str) -> None:
        with self._lock:
            is_named = self._named.get(variable.name) is variable
            if (is_named or not self._is_hiding) and self._named.get(name) is not variable:
                self._check_free(name)
                if is_named:
                    del self._named[variable.name]
                self._named[name] = variable
            variable._name = name

    def _assign(self, variable: Variable, value: ArrayLike) -> None:
        subject = f"{variable.kind} {variable.name!r}"
        if variable._value is None:
            raise GraphError(f"the {subject} holds no value to set")
        array = frozen_copy(conformed(value, variable.spec, subject), subject)
        if variable.kind == "constant":
            state.check_shapes_hold(self, variable, spec_of(array))
            self._plans.clear()  # they have folded the old value in
            self._gradients.clear()
        variable._value = array

    # Looking

    def __getitem__(self, name: str) -> Variable:
        if name not in self._named:
            raise KeyError(self._unknown(name))
        return self._named[name]

    def __contains__(self, name: object) -> bool:
        return name.graph is self if is_variable(name) else name in self._named

    def __iter__(self) -> Iterator[Variable]:
        return iter(sorted(self._named.values(), key=lambda each: each._serial))

    def _unknown(self, name: object) -> str:
        import difflib

        near = difflib.get_close_matches(str(name), self._named, n=1)
        return f"the graph has nothing named {name!r}" + "".join(
            f"; did you mean {each!r}?" for each in near
        )

    def _resolve(self, refs: Refs) -> tuple[Variable, ...]:
        listed = [refs] if isinstance(refs, (str, Variable)) else list(refs)
        for ref in listed:
            if ref not in self:
                raise GraphError(
                    f"{ref!r} belongs to another graph" if is_variable(ref) else self._unknown(ref)
                )
        return tuple([self._named[ref] if isinstance(ref, str) else ref for ref in listed])

    @property
    def placeholders(self) -> Variables:
        return Variables(each for each in self if each.kind == "placeholder")

    @property
    def variables(self) -> Variables:
        return Variables(each for each in self if each.kind == "variable")

    @property
    def constants(self) -> Variables:
        return Variables(each for each in self if each.kind == "constant")

    @property
    def outputs(self) -> Variables:
        """The outputs of ops that no other op uses."""
        used = {each for op in ops_of(self) for each in variables_in(op._arguments)}
        return Variables(each for each in self if each.kind == "output" and each not in used)

    @property
    def loss_variables(self) -> Variables:
        """What `fit` and `gradients` use when given no loss. Assign names or Variables."""
        return Variables(self._losses)

    @loss_variables.setter
    def loss_variables(self, losses: Refs) -> None:
        self._losses = self._resolve(losses)

    @property
    def missing_ops(self) -> list[str]:
        """The ops in a loaded file that ndops cannot run."""
        kept = (op for op in ops_of(self) if isinstance(op, KeptOp) and op.lack)
        return sorted({op.arguments["name"] for op in kept})

    def summary(self) -> str:
        """A table of the graph's Variables."""
        return display.summary(self)

    def to_dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        return display.dot(self)

    def _repr_svg_(self) -> str | None:
        return display.svg(self)

    def __repr__(self) -> str:
        return f"<Graph of {display.totals(self)}>"

    # Running

    def run(self, feeds: Feeds | None = None, outputs: Refs | None = None) -> dict[str, Array]:
        """Compute `outputs`, and only what they need.

        By default they are the graph's own, less those in a branch that is not taken.
        """
        wanted = self._resolve(self.outputs if outputs is None else outputs)
        results = zip(wanted, self._compute(feeds, wanted, outputs is None), strict=True)
        return {each._name: value for each, value in results if value is not None}

    def _compute(
        self, feeds: Feeds | None, wanted: tuple[Variable, ...], dead_is_none: bool = False
    ) -> list[Array]:
        if feeds is not None and not isinstance(feeds, Mapping):
            raise GraphError(
                f"feeds must be a dict by placeholder name, not {type(feeds).__name__}"
            )
        fed = {}
        for placeholder, value in zip(
            self._resolve(feeds or ()), (feeds or {}).values(), strict=True
        ):
            if placeholder._kind != "placeholder":
                raise GraphError(f"only placeholders can be fed, not {placeholder!r}")
            array = conformed(value, placeholder.spec, f"feed {placeholder._name!r}")
            fed[placeholder] = read_only(array)
        plan = self._plans.get(wanted) or self._plans.setdefault(wanted, Plan(wanted))
        draw = 0
        if plan.is_random:
            with self._lock:
                draw = self._draws = self._draws + 1
        return plan.run(fed, draw, dead_is_none)

    def gradients(
        self, feeds: Feeds | None = None, loss: Refs | None = None, wrt: Refs | None = None
    ) -> dict[str, Array]:
        """The gradient of the sum of `loss` for each of `wrt`, by default the variables."""
        losses, targets = self._gradient_request(loss, wrt)
        values = self._compute(feeds, self._hidden_gradients(losses, targets))
        return dict(zip([each._name for each in targets], values, strict=True))

    def gradient_variables(
        self, loss: Refs | None = None, wrt: Refs | None = None
    ) -> dict[str, Variable]:
        """Add the gradients to the graph, to compute with or to differentiate again."""
        losses, targets = self._gradient_request(loss, wrt)
        with self._lock:
            found = self._hidden_gradients(losses, targets)
            for each in ancestors(found):
                if each.op is not None and self._named.get(each.name) is not each:
                    each.rename(self._fresh_name(each.name))
        return dict(zip([each.name for each in targets], found, strict=True))

    def _gradient_request(
        self, loss: Refs | None, wrt: Refs | None
    ) -> tuple[tuple[Variable, ...], tuple[Variable, ...]]:
        losses = self._losses if loss is None else self._resolve(loss)
        if not losses:
            raise GraphError("name a loss, or set the graph's loss_variables")
        if wrt is None:
            return losses, tuple(each for each in self.variables if dtypes.is_float(each.dtype))
        return losses, self._resolve(wrt)

    def _hidden_gradients(
        self, losses: tuple[Variable, ...], wrt: tuple[Variable, ...]
    ) -> tuple[Variable, ...]:
        if (losses, wrt) not in self._gradients:
            with self._hiding():
                if (losses, wrt) not in self._gradients:
                    self._gradients[losses, wrt] = tuple(gradients.backward(losses, wrt))
        return self._gradients[losses, wrt]

    def fit(
        self,
        batches: Iterable[Feeds],
        *,
        loss: Refs | None = None,
        optimizer: Optimizer | None = None,
        epochs: int = 1,
        progress: bool | None = None,
    ) -> training.History:
        """Train the variables, with one step for each feed dict in `batches`.

        A later call carries on with the same loss, optimizer and optimizer state, unless it
        names others. A progress bar shows on a terminal, unless `progress` says otherwise.
        """
        return training.fit(self, batches, loss, optimizer, epochs, progress)

    # Copying and storing

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a SameDiff file. It warns of any node that Java ND4J cannot take."""
        from ..formats.samediff.saving import save

        save(self, path)

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        custom_ops: Mapping[str, type[Op]] | None = None,
        stock_fallback: bool = False,
    ) -> Graph:
        """Read a SameDiff file that ndops or ND4J wrote. No code that it names is imported.

        A custom op's class must be defined already, or given in `custom_ops` by its id.
        With `stock_fallback`, an unknown one that kept the stock `compute` becomes the stock op.
        """
        from ..formats.samediff.loading import load

        return load(path, custom_ops or {}, stock_fallback)

    def copy(self) -> Graph:
        """An independent graph, in which every op keeps its class."""
        return copy.deepcopy(self)

    def __copy__(self) -> Graph:
        return self.copy()

    def copy_weights_from(self, other: Graph) -> None:
        """Set each variable to the value of that name in `other`, or else change nothing."""
        training.copy_weights(self, other)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return state.flattened(self)

    def __setstate__(self, flat: dict[str, Any]) -> None:
        Graph.__init__(self)
        state.restore(self, flat)
