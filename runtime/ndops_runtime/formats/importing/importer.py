"""Build a graph from foreign nodes, which a format's reader hands over one by one."""

from __future__ import annotations

import collections
import contextlib
import importlib.util
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ...errors import BAD_CALL, GraphError
from ...ir.program import Program
from ...ir.variable import Variable
from ...ir.verifier import verify
from ...ops import registry
from ...values import dtypes
from ...values.specs import TensorSpec
from ...values.types import Array
from ..conversion import node_records, tools
from ..conversion.constants import Constants
from ..conversion.foreign_nodes import DTypeReader, ForeignNode, arguments_for
from ..conversion.mapping import Mapping, mappings_in
from ..model import Leftovers, Model
from . import names_and_pruning, users_ops
from .context import NodeImport
from .trainable_patterns import frozen_after_picking, patterns_of
from .weight_detection import frozen_tensors
from .weight_hints import WeightHints

_MOST_OPTIONS = 64
"""Integers up to this many are taken for sizes, axes and the like, not for data."""


class NodeRefused(GraphError):
    """An error whose message already names the node, so that outer nodes pass it on unchanged."""

    def __reduce__(self) -> tuple[object, ...]:
        return GraphError, self.args, vars(self)  # a pickle names only public classes


@contextlib.contextmanager
def naming_node(op_type: str, name: str) -> Iterator[None]:
    """A reader converts each node in this context, so that an error names the node."""
    try:
        yield
    except NodeRefused:
        raise
    except BAD_CALL as error:
        raise NodeRefused(f"{op_type} node {name!r}: {error}") from error


def mappings_of(title: str) -> dict[str, list[Mapping]]:
    """A format's mappings by op name. Those of users' packages come before the catalogue's."""
    own = [f"{package}._own_{title.lower()}" for package in registry.users_packages()]
    return mappings_in(*filter(importlib.util.find_spec, own), f"ndops._{title.lower()}")


class Importer:
    """Builds one graph. Values have no names until `finish`, so the model's names cannot clash."""

    def __init__(
        self, title: str, read_dtype: DTypeReader, trainable: bool | str | Sequence[str]
    ) -> None:
        """`title` is `ONNX` or `TensorFlow`. In lower case, it names the folder of the mappings."""
        self.program = Program()
        self.program.imported_from = self._title = title
        self._read_dtype, self._picks = read_dtype, patterns_of(trainable)
        self.hints = WeightHints(is_training=self._picks is not None or bool(trainable))
        self._constants = Constants()
        self._mappings = mappings_of(title)

    @contextlib.contextmanager
    def building(self) -> Iterator[None]:
        """The reader makes all values and nodes in this context, where it may use `tools`."""
        with (
            self.program.hiding(),
            self.program.with_origin(None),
            self._converting(ForeignNode("", "", {})),
        ):
            yield

    def _converting(self, node: ForeignNode) -> contextlib.AbstractContextManager[None]:
        count = node.output_count or 0
        return NodeImport(
            self.program, self._constants, node.name, count, node=node, hints=self.hints
        ).running()

    def placeholder(self, name: str, spec: TensorSpec) -> Variable:
        return self.program.value("placeholder", name, spec, self.program.top)

    def weight(
        self, name: str, array: Array, was_trained: bool | None = None, is_literal: bool = False
    ) -> Variable:
        """Add an array that the model stores. It is not copied, so it must not change afterwards.

        `was_trained` is what the file says about it, if anything. `is_literal` hints a number that
        is written among the nodes. Such a number stays a constant, which plans can fold, unless its
        use shows that it is a weight.
        """
        is_float = dtypes.is_float(array.dtype)
        may_train = (was_trained is not False and not is_literal) or name in (self._picks or ())
        is_variable = is_float and may_train and self.hints.is_training
        leaf = self.program.leaf("variable" if is_variable else "constant", name, array)
        if is_float:
            self.hints.stored[leaf] = was_trained
        if is_float or array.size > _MOST_OPTIONS:
            self._constants.on_weights.add(leaf)
        return leaf

    def mapping_for(self, op_type: str, version: int = 0) -> Mapping | None:
        mappings = self._mappings.get(op_type, ())
        found = next((mapping for mapping in mappings if mapping.holds_for(version)), None)
        return found or users_ops.mapping_for(self._title, op_type)

    def refuse_missing(self, used: Iterable[tuple[str, int]]) -> None:
        """Given the type and version of every node, refuse all that have no mapping at once."""
        title = self._title
        missing = [
            f"{op_type}{f' at version {version}' if op_type in self._mappings else ''} "
            f"({count} node{'' if count == 1 else 's'})"
            for (op_type, version), count in sorted(collections.Counter(used).items())
            if self.mapping_for(op_type, version) is None
        ]
        if missing:
            raise GraphError(
                f"the model has {title} ops that ndops lacks: {', '.join(missing)}. To add one, "
                f"write a mapping ({title.lower()}Mapping), or an op with its {title.lower()}Name, "
                "in a schema of your own, and import that package first; see docs/mappings.md."
            )

    def convert(self, node: ForeignNode, inputs: Sequence[object]) -> list[Any]:
        """Add the nodes for `node`, and return its outputs. None stands for an absent input or
        output.

        A value that is neither a tensor nor a number, such as an ONNX sequence, passes through
        unchanged.
        """
        mapping = self.mapping_for(node.op_type, node.version)
        if mapping is None:
            self.refuse_missing([(node.op_type, node.version)])
        assert mapping is not None
        block, start = self.program.block, len(self.program.block.nodes)
        position = block.end()
        with self._converting(node), np.errstate(all="ignore"):
            found = mapping.converted(**arguments_for(mapping, node, inputs, self._read_dtype))
            listed = found if isinstance(found, (list, tuple)) else [found]
            outputs = list(map(self._as_variable_or_constant, listed))
            if mapping.is_recorded:
                node_records.record(node, inputs, outputs, position, self._constants)
        for made in block.nodes[start:]:
            for output in made.outputs:
                output.label = f"{node.name}/{output.label.rpartition('/')[2]}"
        return outputs

    def _as_variable_or_constant(self, value: object) -> object:
        if isinstance(value, (np.ndarray, np.generic, int, float, list)):
            return tools.tensor(value)
        return tools.folded(value) if isinstance(value, Variable) else value

    def finish(self, values: Iterable[tuple[str, object]], outputs: Collection[str]) -> Model:
        """Name the values, and drop what the outputs and the ops with effects do not need.

        Call it after `building`. `values` holds the inputs and the outputs, and may hold any
        value of the top block, and any weight.
        """
        named = {name: value for name, value in values if isinstance(value, Variable)}
        program, frozen = self.program, {}
        if self.hints.is_training:
            # Prune first, so that nodes which no output needs do not count as uses.
            names_and_pruning.prune(program.top, [named[name] for name in outputs])
            frozen = frozen_tensors(program, self.hints)
        names_and_pruning.name_and_prune(program, named, outputs, self._constants.on_weights)
        frozen = {leaf: reason for leaf, reason in frozen.items() if program.is_named(leaf)}
        if self._picks is not None:
            frozen = frozen_after_picking(program, self.hints, frozen, self._picks)
        program.frozen = frozen
        self.mark_folded(named)
        verify(self.program)
        return Model(self.program, Leftovers())

    def mark_folded(self, values: dict[str, Variable]) -> None:
        """Forbid setting or feeding the values that the import has built into nodes.

        A new value would have no effect there. Weights are left out, since they may still be
        trained.
        """
        folded = [name for name, value in values.items() if value in self._constants.folded]
        named = (self.program.names[name] for name in folded if name in self.program.names)
        self.program.folded.update(one for one in named if one.kind != "variable")
