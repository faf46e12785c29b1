"""The last step of an import: give values the model's names, and drop the unused nodes."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...ir.nodes import Block, Node, upstream
from ...ir.program import Program, inputs_of
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...values.specs import TensorListSpec


def name_and_prune(
    program: Program,
    values: Mapping[str, Variable],
    outputs: Collection[str],
    weights: Collection[Variable],
) -> None:
    """Name the values, and drop what the outputs do not need.

    Of the constants, only `weights` get names. Users must not change the others, since shapes and
    folded nodes depend on them.
    """
    owners: dict[Variable, str] = {}
    # An input keeps its name, and an output has the first claim to a node's value.
    for name, variable in sorted(values.items(), key=lambda named: named[0] not in outputs):
        is_own = variable.label == name and (variable.kind == "placeholder" or variable in weights)
        if is_own or variable.node is not None:
            owners.setdefault(variable, name)
    with program.hiding(), program.with_origin(None):
        for name in outputs:
            if owners.get(values[name]) != name:
                owners[_alias(values[name])] = name
    by_name = {name: variable for variable, name in owners.items()}
    results = [by_name[name] for name in outputs]
    program.results = tuple(results)
    prune(program.top, results)
    kept = set(results)
    for node in program.top.nodes:
        kept.update(node.inputs, node.outputs)
    for variable, name in owners.items():
        if variable in kept or variable.kind == "placeholder":
            program.rename(variable, name)
    for leaf in [leaf for leaf in program.state.arrays if not program.is_named(leaf)]:
        if leaf in kept:
            program.rename(leaf, program.fresh_name(leaf.label))
        else:
            del program.state.arrays[leaf]


def _alias(variable: Variable) -> Variable:
    if isinstance(variable.spec, TensorListSpec):
        return catalogue.lists.clone_list(variable)
    return catalogue.base.identity(variable)


def _has_effects(node: Node) -> bool:
    inner = [inner for block in node.blocks for inner in block.walk()]
    return any(part.call.descriptor.has_effects for part in (node, *inner))


def prune(block: Block, results: Collection[Variable]) -> None:
    for node in block.nodes:
        for inner in node.blocks:
            prune(inner, inner.results)
        if node.blocks:
            node.inputs = inputs_of(node)
    effects = [output for node in filter(_has_effects, block.nodes) for output in node.outputs]
    needed = upstream([*results, *effects], block)
    in_nodes = (one for node in block.nodes for one in (*node.inputs, *node.outputs))
    for variable in (*block.parameters, *in_nodes):
        if variable.block is block:
            variable.uses.clear()
    nodes, block.nodes = block.nodes, []
    for node in nodes:
        if node in needed:
            block.insert(node)
