"""The graph as its users see it."""

from __future__ import annotations

import copy
import os
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..errors import BAD_CALL, GraphError
from ..execution.profiling import Profile
from ..execution.runner import Feeds, Runner, Values
from ..formats.model import Leftovers, Model
from ..ir import control_flow, edits
from ..ir.program import Program, Ref, Refs
from ..ir.variable import Variable, Variables
from ..ops.op import Op
from ..public_paths import public
from ..training import fitting, weights
from ..training.optimizers import Optimizer
from ..transforms import replacing, subgraphs
from ..transforms.gradients import add_gradients
from ..values import convert
from ..values.arrays import frozen_copy
from ..values.specs import Shape, TensorSpec
from ..values.types import Array
from . import display, pickling

if typing.TYPE_CHECKING:
    import onnx

_Built = TypeVar("_Built")


@public("ndops")
class Graph:
    """A computation that is built once and run many times, like ND4J's SameDiff.

    Make its inputs with `placeholder`, `variable` and `constant`, and pass them to any op's
    function. `seed` decides what its random nodes draw.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._take(Model(Program(None if seed is None else convert.integer(seed)), Leftovers()))

    def _take(self, model: Model) -> None:
        self._model = model
        # The rest of the runtime reaches the program through `__ndops__`.
        self._program = self.__ndops__ = model.program
        self._runner = Runner(model.program)
        model.program.graph = self

    @staticmethod
    def _of(model: Model) -> Graph:
        graph = Graph.__new__(Graph)
        Graph._take(graph, model)
        return graph

    # Building

    def placeholder(
        self,
        name: str,
        shape: Sequence[int | str | None] | None = None,
        dtype: DTypeLike = np.float32,
    ) -> Variable:
        """An input that each run feeds. A size of None or -1 is free; so is a shape of None.

        A string is the name of a free size. In a run, all sizes of one name must be equal.
        """
        try:
            spec = TensorSpec(None if shape is None else _sizes(shape), convert.dtype(dtype))
        except BAD_CALL as error:
            raise GraphError(f"placeholder {name!r}: {error}") from None
        placeholder = self._program.value("placeholder", name, spec, self._program.top)
        names = () if shape is None else [size if isinstance(size, str) else None for size in shape]
        if any(names):
            self._program.size_names[placeholder] = tuple(names)
            self._program.size_checked += (placeholder,)
        return placeholder

    def variable(self, name: str, value: ArrayLike) -> Variable:
        """A weight that `fit` trains, starting from a copy of `value`."""
        return self._program.leaf("variable", name, frozen_copy(value, f"variable {name!r}"))

    def constant(self, name: str, value: ArrayLike) -> Variable:
        """A copy of `value` that training leaves alone."""
        return self._program.leaf("constant", name, frozen_copy(value, f"constant {name!r}"))

    def apply(self, op: Op) -> tuple[Variable, ...]:
        """Add a node for `op`, unless it has one here, and return its outputs."""
        if not isinstance(op, Op):
            raise TypeError(f"apply takes an op, such as ops.Roll(x, 2), not {type(op).__name__}")
        return self._program.apply(op)

    def cond(
        self,
        pred: ArrayLike | Variable,
        if_true: Callable[[], _Built],
        if_false: Callable[[], _Built],
    ) -> _Built:
        """What `if_true()` builds where `pred` holds, and else what `if_false()` builds.

        Each returns a Variable or a tuple of them. A run computes only the branch it takes.
        """
        return cast(_Built, control_flow.cond(self._program, pred, if_true, if_false))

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

    def while_loop(
        self, cond: Callable[..., object], body: Callable[..., object], initial: object
    ) -> Variable | tuple[Variable, ...]:
        """Replace the loop variables by `body(*variables)` while `cond(*variables)` holds.

        `initial` is one value, or a list or tuple of them. Each keeps its shape and dtype.
        """
        return control_flow.while_loop(self._program, cond, body, initial)

    # Editing

    def replace_op(self, old: type[Op] | Ref, new: Callable[..., Op]) -> int:
        """Give every node of the class `old`, or the node of that name, another op.

        `new` is an op class, or a function that returns an op. It is called with each node's
        arguments, by name. Names and Variables stay. Returns the number of nodes.
        """
        with self._program.lock:
            if isinstance(old, type):
                nodes = [node for node in self._program.top.walk() if type(node.op) is old]
            else:
                output = self._program.variable_for(old)
                if output.node is None:
                    raise GraphError(f"{output!r} is the output of no op; use replace")
                nodes = [output.node]
            replacing.replace_ops(self._program, nodes, new)
        return len(nodes)

    def replace(self, old: Ref, new: Ref | ArrayLike) -> None:
        """Have whatever used `old` use `new`, which may itself be computed from `old`."""
        before = self._program.variable_for(old)
        edits.replace(before, self._program.variable_for(new) if isinstance(new, str) else new)

    def subgraph(self, outputs: Refs, inputs: Refs = (), *, training: bool | None = None) -> Graph:
        """An independent graph of only what `outputs` need, with no optimizer state.

        `inputs` become placeholders. `training=False` gives a graph for serving: the branches on
        `g.training` are decided, and there are no updates.
        """
        with self._program.lock:
            wanted, fed = self._program.resolve(outputs), self._program.resolve(inputs)
            part = subgraphs.extract_subgraph(self._program, wanted, fed, training)
        leftovers = self._model.leftovers.copy()
        leftovers.pop("trainingConfig", None)
        return self._of(Model(part, leftovers))

    def __assign__(self, variable: Variable, value: ArrayLike) -> None:
        """What setting `variable.value` calls."""
        edits.assign(variable, value)

    def __thaw__(self, variable: Variable, is_trainable: bool) -> None:
        """What setting `variable.trainable` calls."""
        weights.set_trainable(variable, is_trainable)

    # Looking

    def __getitem__(self, name: str) -> Variable:
        if name not in self._program.names:
            raise KeyError(self._program.unknown(name))
        return self._program.names[name]

    def __contains__(self, name: object) -> bool:
        if isinstance(name, Variable):
            return name.program is self._program
        return name in self._program.names

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._program.named())

    @property
    def placeholders(self) -> Variables:
        return self._program.of_kind("placeholder")

    @property
    def variables(self) -> Variables:
        return self._program.of_kind("variable")

    @property
    def constants(self) -> Variables:
        return self._program.of_kind("constant")

    @property
    def outputs(self) -> Variables:
        """An imported model's outputs, and those that no op uses, outside branches and loops."""
        return Variables(value for value in self._program.unused() if not value.block.depth)

    @property
    def loss_variables(self) -> Variables:
        """What `fit` and `gradients` use when given no loss. Assign names or Variables."""
        return Variables(self._program.losses)

    @loss_variables.setter
    def loss_variables(self, losses: Refs) -> None:
        self._program.losses = self._program.resolve(losses)

    @property
    def missing_ops(self) -> list[str]:
        """The ops in a loaded file that ndops cannot run."""
        return display.missing_ops(self._program)

    def summary(self) -> str:
        """A table of the graph's Variables."""
        return display.summary(self._program)

    def to_dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        return display.dot(self._program)

    def _repr_svg_(self) -> str | None:
        return display.svg(self._program)

    def __repr__(self) -> str:
        return f"<Graph of {display.headline(self._program)}>"

    # Running

    def run(
        self, feeds: Feeds | None = None, outputs: Refs | None = None, *, training: bool = False
    ) -> dict[str, Array]:
        """Compute `outputs`, and only what they need.

        By default they are all that nothing uses: the graph's own, and those in taken branches.
        """
        wanted = None if outputs is None else self._program.resolve(outputs)
        return self._runner.run(feeds, wanted, training)

    def gradients(
        self,
        feeds: Feeds | None = None,
        loss: Refs | None = None,
        wrt: Refs | None = None,
        *,
        training: bool = False,
    ) -> dict[str, Array]:
        """The gradient of the sum of `loss` for each of `wrt`, by default all that is trainable."""
        return self._runner.gradients(feeds, *self._gradient_request(loss, wrt), training)

    def gradient_variables(
        self, loss: Refs | None = None, wrt: Refs | None = None
    ) -> dict[str, Variable]:
        """Add the gradients to the graph, to compute with or to differentiate again."""
        losses, targets = self._gradient_request(loss, wrt)
        found = add_gradients(losses, targets)
        return {target.name: grad for target, grad in zip(targets, found, strict=True)}

    def _losses(self, loss: Refs | None) -> Values:
        losses = self._program.losses if loss is None else self._program.resolve(loss)
        if not losses:
            raise GraphError("name a loss, or set the graph's loss_variables")
        return losses

    def _gradient_request(self, loss: Refs | None, wrt: Refs | None) -> tuple[Values, Values]:
        if wrt is None:
            return self._losses(loss), tuple(value for value in self if value.trainable)
        return self._losses(loss), self._program.resolve(wrt)

    @property
    def optimize(self) -> bool:
        """Whether runs on large tensors fold, fuse and reorder their work. Assign to change it."""
        return self._program.optimizes

    @optimize.setter
    def optimize(self, optimizes: bool) -> None:
        with self._program.lock:
            self._program.optimizes = convert.boolean(optimizes)
            self._program.version += 1

    def profile(
        self, feeds: Feeds | None = None, outputs: Refs | None = None, *, training: bool = False
    ) -> Profile:
        """Run the graph once, and give the time and the memory of each node."""
        wanted = None if outputs is None else self._program.resolve(outputs)
        return self._runner.profile(feeds, wanted, training)

    # Training

    @property
    def training(self) -> Variable:
        """A boolean that is True in the steps of `fit`, and in a run that says `training=True`."""
        return self._program.training_flag()

    def update(self, target: Ref, value: ArrayLike | Variable) -> None:
        """Have each training step set a variable or constant, as for running statistics.

        `value` is computed with the step's loss. In a branch, it is set only if that is taken.
        """
        weights.add_update(self._program.variable_for(target), value)

    def fit(
        self,
        batches: Iterable[Feeds],
        *,
        loss: Refs | None = None,
        optimizer: Optimizer | None = None,
        epochs: int = 1,
        validation: Iterable[Feeds] | None = None,
        clip_norm: float | Literal["last"] | None = "last",
        callbacks: Sequence[fitting.Callback] = (),
        resume: bool | None = None,
        progress: bool | None = None,
    ) -> fitting.History:
        """Train the variables, with one step for each feed dict in `batches`.

        After each epoch, the loss is taken on `validation`, and each of `callbacks` is given the
        graph and the history; one that returns True stops training. `clip_norm` bounds the norm
        of all gradients together. A progress bar shows on a terminal, unless `progress` says.

        A later call with no optimizer, or an equal one, goes on as if training had never stopped:
        with its schedule, its state and its `clip_norm`. Another optimizer starts afresh, unless
        it is of the same class and `resume` is True. With `resume=False`, any does.
        """
        losses = self._losses(loss)
        fitting.check_arguments(batches, epochs, validation, clip_norm, callbacks)
        fit = fitting.Fitting(self._program, self._runner, losses, optimizer, clip_norm, resume)
        return fit.run(batches, epochs, validation, callbacks, progress)

    # Copying and storing

    def save(
        self, path: str | os.PathLike[str], *, java: Literal["warn", "strict", "ignore"] = "warn"
    ) -> None:
        """Write a SameDiff file, in forms that Java ND4J computes rightly.

        It warns of any node for which there is no such form. With `java="strict"` it raises
        instead, and writes nothing. With `java="ignore"` it writes each node as it is, in silence.
        """
        from ..formats.samediff.saving import save

        save(self._model, path, java)

    @staticmethod
    @public("ndops")
    def load(
        path: str | os.PathLike[str],
        *,
        custom_ops: Mapping[str, type[Op]] | None = None,
        stock_fallback: bool = False,
    ) -> Graph:
        """Read a SameDiff file that ndops or ND4J wrote. No code that it names is imported.

        A custom op's class must be defined already, or given in `custom_ops` by its id.
        With `stock_fallback`, an unknown one with no `compute` of its own becomes its base op.
        """
        from ..formats.samediff.loading import CustomOps, load

        return Graph._of(load(path, CustomOps(custom_ops or {}, stock_fallback)))

    @staticmethod
    @public("ndops")
    def from_onnx(
        model: str | os.PathLike[str] | onnx.ModelProto, *, trainable: bool | Sequence[str] = False
    ) -> Graph:
        """Import an ONNX model. `trainable=True` makes weights of what its author trained.

        A list of names and globs picks among those. `summary` says why the rest is frozen.
        """
        from ..formats.onnx.importing.model import read

        return Graph._of(read(model, trainable))

    @staticmethod
    @public("ndops")
    def from_tensorflow(
        path: str | os.PathLike[str],
        *,
        trainable: bool | Sequence[str] = False,
        signature: str | None = None,
        outputs: str | Sequence[str] | None = None,
    ) -> Graph:
        """Import a GraphDef, binary or text, or a signature of a SavedModel's folder.

        `trainable` is as for `from_onnx`. With `outputs`, the nodes that
        those do not need are left out, and so need no mapping.
        """
        from ..formats.tensorflow.model import read

        return Graph._of(read(path, trainable, signature, outputs))

    def to_onnx(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        outputs: Refs | None = None,
        opset: int | None = None,
    ) -> onnx.ModelProto:
        """The graph as an ONNX model for serving, which is also written to `path` if one is given.

        It holds only what `outputs` need, by default the graph's own. `g.training` is False there.
        The opset is 21 unless another is given. Without `outputs`, an imported ONNX model also
        keeps the inputs that it never needed.
        """
        from ..formats.onnx.exporting.model import export

        wanted = self.outputs if outputs is None else self._program.resolve(outputs)
        return export(self._program, wanted, path, opset, is_whole=outputs is None)

    def copy(self) -> Graph:
        """An independent graph, in which every op keeps its class."""
        return copy.deepcopy(self)

    __copy__ = copy

    def copy_weights_from(self, other: Graph) -> None:
        """Set each variable to the value of that name in `other`, or else change nothing."""
        weights.copy_weights(self._program, other.__ndops__)

    def __getstate__(self) -> dict[str, Any]:
        return pickling.to_flat_lists(self._model)

    def __setstate__(self, flat: dict[str, Any]) -> None:
        self._take(pickling.from_flat_lists(flat))


def _sizes(shape: Sequence[int | str | None]) -> Shape:
    if isinstance(shape, (int, str)):
        raise TypeError(f"shape must be a sequence, such as ({shape!r},)")
    sizes = tuple(
        None if size is None or isinstance(size, str) or size == -1 else convert.integer(size)
        for size in shape
    )
    if any(size is not None and size < 0 for size in sizes):
        raise ValueError(f"shape {sizes} has a negative size")
    return sizes
