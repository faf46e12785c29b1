"""Write a graph's blocks as ONNX's nodes, and collect the nodes that cannot be exported.

A tensor list may have gaps, and an ONNX sequence may not. So a list is written as two values: a
sequence of its elements, and its "marks", a boolean for each position that tells if it is filled.
"""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper

from ....errors import BAD_CALL, GraphError
from ....ir.list_gradient_ops import is_list
from ....ir.nodes import Block, Node, upstream
from ....ir.program import Program
from ....ir.structural_ops import Cond, While
from ....ir.variable import Variable, stored_array
from ....transforms.pruning import head_and_rest, needs
from ....values import dtypes
from ....values.specs import TensorSpec, with_shape
from ....values.types import Array
from ...conversion import node_records, tools
from ...conversion.constants import Constants
from .. import tensors
from ..subgraphs import names_used
from . import forms
from .functions import sequences
from .onnx_ops import IS_IMPORTED, Standard, node_of, stored

_LARGEST_IN_A_NODE = 2**20
"""In bytes. An unnamed constant stays a node, so that an import does not take it for a weight."""
_DEEPEST = 30
"""protobuf reads messages up to a depth of 100, and each graph within another takes three."""
_MARKS = TensorSpec((None,), dtypes.BOOL)


class Writer:
    def __init__(self, program: Program, constants: Constants) -> None:
        self._program, self._constants = program, constants
        self._names: dict[Variable, list[str]] = {}
        self._wanted = {variable: name for name, variable in program.names.items()}
        self._taken = set(program.names)
        self._suffixes = collections.Counter[str]()
        self._nodes: list[onnx.NodeProto] = []
        self._depth = 0
        self._literals: dict[object, onnx.NodeProto] = {}
        self._root: Node | None = None
        """The graph's own node whose form is being written."""
        self._imported = needs(program.results if program.imported_from == "ONNX" else ()).nodes
        self._originals = node_records.originals_in(program.top)
        self.weights: dict[str, Array] = {}
        self.domains: set[str] = set()
        self._refused: dict[Node, str] = {}

    def fresh_name(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._suffixes[stem] += 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._taken.add(name)
        return name

    def take_input(self, placeholder: Variable, is_optional: bool) -> None:
        self._names[placeholder] = [self._wanted.pop(placeholder, placeholder.name)]
        if is_optional:
            self._names[placeholder] = self._add("OptionalGetElement", self._names[placeholder])

    def give_output(self, value: Variable, is_optional: bool) -> str:
        """Reserve and return an output's name. Call it before `write`.

        If the output is an optional, the name goes to the Optional node that wraps the value.
        """
        name = self._wanted.pop(value, None) or self.fresh_name(value.name)
        if not is_optional:
            self._wanted[value] = name
        return name

    def finished(self, outputs: dict[str, Variable], optionals: set[str]) -> list[onnx.NodeProto]:
        """All the nodes that the outputs need."""
        self.write(self._program.top.nodes)
        for name, value in outputs.items():
            own = self._names_of(value)[0]
            if own != name:
                self._add("Optional" if name in optionals else "Identity", [own], [name])
        return _pruned([*self._literals.values(), *self._nodes], outputs)

    def refusals(self, used: set[str]) -> dict[Node, str]:
        """Each refused node with the cause, but not the unused parts of an imported node."""
        return {
            node: cause
            for node, cause in self._refused.items()
            if not isinstance(node.source, dict)
            or any(self._names[output][0] in used for output in node.outputs)
        }

    def write(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if self._root is not None or node.blocks:
                self._write_node(node)
                continue
            self._root, token = node, IS_IMPORTED.set(node in self._imported)
            try:
                self._write_node(node)
            except (*BAD_CALL, RecursionError) as error:
                self._refused[node] = str(error)
                self._new_names(node.outputs)
            finally:
                IS_IMPORTED.reset(token)
            self._root = None

    def _write_node(self, node: Node) -> None:
        op = node.op
        if isinstance(op, Standard):
            inputs = ["" if value is None else self._names_of(value)[0] for value in op["inputs"]]
            outputs = [self._name_for(one, op["op_type"].split("::")[-1]) for one in node.outputs]
            self._names |= {one: [name] for one, name in zip(node.outputs, outputs, strict=True)}
            self._append(node_of(op, inputs, outputs))
        elif isinstance(op, sequences.Marked):
            parts = [self._names_of(op[part])[0] for part in ("sequence", "marks")]
            self._bind(node.outputs[0], parts)
        elif isinstance(op, sequences.Marks) and len(self._names_of(op["items"])) > 1:
            self._bind(node.outputs[0], self._names[op["items"]][1:])
        elif isinstance(op, Cond):
            self._write_cond(node, op["predicate"])
        elif isinstance(op, While):
            self._write_loop(node, op["initial"])
        elif not all(one in self._names or self._is_fixed(one) for one in node.outputs):
            self._write_form(node)

    def _write_form(self, node: Node) -> None:
        """If the node ends an imported one, that is written, which may give further outputs too."""
        with self._scratch(node.block) as scratch:
            results = self._as_imported(node)
            results = results or dict(zip(node.outputs, forms.built(node), strict=True))
        for output, result in results.items():
            is_own = result.block is scratch and result not in self._wanted
            if is_own and output in self._wanted:
                self._wanted[result] = self._wanted[output]
        self.write(_leading_to(results.values(), scratch))
        for output, result in results.items():
            self._bind(output, self._names_of(result))

    def _as_imported(self, node: Node) -> dict[Variable, Variable]:
        if (original := self._originals.get(node)) is None:
            return {}
        unwritten = {one: at for one, at in original.outputs.items() if one not in self._names}
        return forms.as_imported(original._replace(outputs=unwritten))

    @contextlib.contextmanager
    def _scratch(self, block: Block) -> Iterator[Block]:
        scratch = block.scratch()
        with self._program.inside(scratch):
            yield scratch

    # Names

    def _is_fixed(self, value: Variable) -> bool:
        is_known = not is_list(value) and tools.known_array(value) is not None
        return is_known and value not in self._constants.on_weights

    def _names_of(self, value: Variable) -> list[str]:
        """A constant is written when it is first used."""
        if value not in self._names:
            array = stored_array(value) if value.node is None else tools.known_array(value)
            assert array is not None
            is_weight = value.node is None and value in self._wanted
            if is_weight or array.nbytes > _LARGEST_IN_A_NODE:
                self._names[value] = [self._name_for(value, "constant")]
                self.weights[self._names[value][0]] = array
            else:
                self._names[value] = [self._literal(array, self._wanted.get(value))]
        return self._names[value]

    def _literal(self, array: Array, name: str | None = None) -> str:
        key = name or (array.dtype, array.shape, array.tobytes())
        if key not in self._literals:
            name = name or self.fresh_name("constant")
            self._literals[key] = helper.make_node("Constant", [], [name], value=stored(array))
        return self._literals[key].output[0]

    def _name_for(self, value: Variable, stem: str) -> str:
        prefix = f"{self._root.name}/" if self._root else ""
        return self._wanted.get(value) or self.fresh_name(prefix + stem)

    def _new_names(self, values: Iterable[Variable]) -> list[str]:
        names = []
        for value in values:
            name = self._name_for(value, "value")
            marks = [self.fresh_name(f"{name}/marks")] if is_list(value) else []
            self._names[value] = [name, *marks]
            names += self._names[value]
        return names

    def _bind(self, value: Variable, names: Sequence[str]) -> None:
        """Let `value` refer to what is already written under `names`.

        It keeps a name of its own.
        """
        wanted = self._wanted.get(value, names[0])
        if wanted != names[0]:
            self._add("Identity", names[:1], [wanted])
        self._names[value] = [wanted, *names[1:]]

    def _carried(
        self, block: Block, values: Iterable[Variable], likes: Iterable[Variable]
    ) -> list[str]:
        """The names of values that enter or leave a block as `likes`, with each list's marks."""
        with self._scratch(block) as scratch:
            pairs = zip(values, likes, strict=True)
            whole = [
                sequences.of_dtype(one, like.dtype) if is_list(one) else one for one, like in pairs
            ]
        self.write(scratch.nodes)
        return [name for value in whole for name in self._names_of(value)]

    # Nodes

    def _append(self, node: onnx.NodeProto) -> None:
        node.name = node.output[0]
        self.domains.add(node.domain)
        self._nodes.append(node)

    def _add(
        self,
        op_type: str,
        inputs: Sequence[str],
        outputs: Sequence[str] = (),
        **graphs: Any,
    ) -> list[str]:
        node = helper.make_node(op_type, inputs, outputs or [self.fresh_name(op_type)], **graphs)
        self._append(node)
        return list(node.output)

    @contextlib.contextmanager
    def _subgraph(self, specs: Sequence[TensorSpec]) -> Iterator[tuple[onnx.GraphProto, list[str]]]:
        """Write nodes into a graph of their own, and add the names of its results to the list."""
        if self._depth == _DEEPEST:
            raise GraphError(f"ONNX holds only {_DEEPEST} levels of branches, and a loop takes two")
        graph, outer = onnx.GraphProto(name=self.fresh_name("block")), self._nodes
        results: list[str] = []
        self._nodes, self._depth = [], self._depth + 1
        try:
            yield graph, results
            made = {name for node in self._nodes for name in node.output}
            for name, spec in zip(results, specs, strict=True):
                (own,) = [name] if name in made else self._add("Identity", [name])
                made.discard(own)
                graph.output.append(_declared(own, with_shape(spec, None)))
            graph.node.extend(_pruned(self._nodes, [output.name for output in graph.output]))
        finally:
            self._nodes, self._depth = outer, self._depth - 1

    def _write_cond(self, node: Node, predicate: Variable) -> None:
        branches = {}
        for side, block in zip(("then_branch", "else_branch"), node.blocks, strict=True):
            with self._subgraph(_specs_of(node.outputs)) as (branches[side], results):
                self.write(_leading_to(block.results, block))
                results += self._carried(block, block.results, node.outputs)
        self._add("If", self._names_of(predicate), self._new_names(node.outputs), **branches)

    def _write_loop(self, node: Node, initial: Sequence[Variable]) -> None:
        """ONNX tests after a trip, and ndops before. So each trip tests, and then branches."""
        (block,), flag = node.blocks, TensorSpec((), dtypes.BOOL)
        head, rest = head_and_rest(_leading_to(block.results, block), block)
        starts = self._carried(node.block, initial, block.parameters)
        specs = _specs_of(block.parameters)
        with self._subgraph([flag, *specs]) as (body, results):
            before = self._new_names(block.parameters)
            body.input.append(_declared(self.fresh_name("trip"), TensorSpec((), dtypes.INT64)))
            body.input.append(_declared(self.fresh_name("goes_on"), flag))
            body.input.extend(map(_declared, before, specs))
            self.write(head)
            no_axes = self._literal(np.zeros(0, np.int64))
            test = self._add("Reshape", [*self._names_of(block.results[0]), no_axes])
            with self._subgraph(specs) as (onward, following):
                self.write(rest)
                following += self._carried(block, block.results[1:], block.parameters)
            with self._subgraph(specs) as (ending, unchanged):
                unchanged += before
            after = [self.fresh_name(f"{name}/next") for name in before]
            results += test + self._add("If", test, after, then_branch=onward, else_branch=ending)
        inputs = ["", self._literal(np.array(True)), *starts]
        self._add("Loop", inputs, self._new_names(node.outputs), body=body)


def _leading_to(results: Iterable[Variable], block: Block) -> list[Node]:
    needed = upstream(results, block)
    return [node for node in block.nodes if node in needed]


def _specs_of(values: Iterable[Variable]) -> list[TensorSpec]:
    """A spec for each name. A list gets no shape, because its elements may differ in shape."""
    return [
        spec
        for value in values
        for spec in ([with_shape(value.spec, None), _MARKS] if is_list(value) else [value.spec])
    ]


def _declared(name: str, spec: TensorSpec) -> onnx.ValueInfoProto:
    return helper.make_value_info(name, tensors.type_of_spec(spec))


def _pruned(nodes: Sequence[onnx.NodeProto], outputs: Iterable[str]) -> list[onnx.NodeProto]:
    """Drop the unused nodes, such as those that computed an option which is now a constant."""
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.output):
            needed.update(names_used(node))
            kept.append(node)
    return kept[::-1]
