"""Edits of a graph, one for each of its layers, at ten times the layers."""

import gc
import time
from collections.abc import Callable

import numpy as np

from ndops import Graph, Variable, math, ops

from .measure import Row

_LAYERS = 1000
_ONE = np.ones(2, np.float32)


class Network:
    """A chain of layers, each with a constant `c<n>`, a weight `w<n>` and a result `y<n>`."""

    def __init__(self, layers: int, is_in_branch: bool = False) -> None:
        self.graph = Graph()
        self.layers = range(layers)
        x = self.graph.placeholder("x", (2,))
        if is_in_branch:
            self.output = self.graph.cond(x[0] > 0, lambda: self._chain(x), lambda: x)
        else:
            self.output = self._chain(x)

    def _chain(self, x: Variable) -> Variable:
        shared = self.graph.constant("shared", _ONE)
        for at in self.layers:
            x = x * self.graph.constant(f"c{at}", _ONE) + self.graph.variable(f"w{at}", _ONE)
            x = math.maximum(x, shared).rename(f"y{at}")
        return x


def _with_helper(x: Variable, y: Variable) -> ops.Minimum:
    return ops.Minimum(-x, y)


def set_constants(net: Network) -> None:
    for at in net.layers:
        net.graph[f"c{at}"].value = 2 * _ONE


def set_constants_in_branch(net: Network) -> None:
    set_constants(net)


def set_weights(net: Network) -> None:
    for at in net.layers:
        net.graph.variables[f"w{at}"].value = 2 * _ONE


def thaw_and_freeze(net: Network) -> None:
    for at in net.layers:
        net.graph[f"c{at}"].trainable = True
        net.graph[f"w{at}"].trainable = False


def add_updates(net: Network) -> None:
    for at in net.layers:
        net.graph.update(f"c{at}", net.graph[f"y{at}"])


def cut_with_updates(net: Network) -> None:
    add_updates(net)
    net.graph.subgraph(net.output)


def replace_all_ops(net: Network) -> None:
    net.graph.replace_op(ops.Maximum, _with_helper)


def replace_each_op(net: Network) -> None:
    for at in net.layers:
        net.graph.replace_op(f"y{at}", _with_helper)


def replace_values(net: Network) -> None:
    for at in net.layers[:-1]:
        net.graph.replace(f"y{at}", net.graph[f"y{at}"] * 2)


EDITS: dict[str, Callable[[Network], None]] = {
    "Setting each constant": set_constants,
    "Setting each constant, within a branch": set_constants_in_branch,
    "Setting each weight, through `g.variables[name]`": set_weights,
    "Thawing each constant and freezing each weight": thaw_and_freeze,
    "An update for each constant": add_updates,
    "Those updates, then `subgraph`": cut_with_updates,
    "`replace_op` of a class, with helper nodes": replace_all_ops,
    "`replace_op` of each node, with helper nodes": replace_each_op,
    "`replace` of each layer's result": replace_values,
}


def network_for(edit: Callable[[Network], None], layers: int) -> Network:
    return Network(layers, is_in_branch=edit is set_constants_in_branch)


def _seconds(edit: Callable[[Network], None], layers: int) -> float:
    """Without the garbage collector, whose rare full passes would fall on one size by chance."""
    net = network_for(edit, layers)
    gc.collect()
    gc.disable()
    start = time.process_time()
    edit(net)
    seconds = time.process_time() - start
    gc.enable()
    return seconds


def rows(rounds: int = 3) -> list[Row]:
    found = []
    for work, edit in EDITS.items():
        runs = [(_seconds(edit, _LAYERS), _seconds(edit, 10 * _LAYERS)) for _ in range(rounds)]
        small, large = map(min, zip(*runs, strict=True))
        rival = f"ten times {_LAYERS:,} layers"
        found.append(Row(f"{work}, {10 * _LAYERS:,} layers", rival, large / small / 10, 1.5))
    return found


if __name__ == "__main__":
    print(*rows(), sep="\n")
