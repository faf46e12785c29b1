"""Random flat graphs of switches and merges, against their meaning value by value."""

import random

import numpy as np
import pytest

from ndops import Graph, GraphError
from ndops_runtime.formats.switch_merge import FlatNode, build_flat_graph
from ndops_runtime.ir.verifier import verify

TESTS = ["p", "q", "r"]


def flat_graph(draw):
    """Switches and merges in any arrangement, with or without a structure."""
    nodes, keys = [], ["x"]
    for at in range(14):
        first, second = (draw.choice(keys[-5:]) for _ in range(2))
        role = draw.choice(["switch", "merge", "op"])
        if role == "switch":
            nodes.append(FlatNode(role, [first, draw.choice(TESTS)], [f"{at}f", f"{at}t"]))
        elif role == "merge":
            nodes.append(FlatNode(role, [first, second], [f"{at}"]))
        else:
            build = lambda inputs, at=at: [inputs[0] * 2 + inputs[1] + at]  # noqa: E731
            nodes.append(FlatNode(role, [first, second], [f"{at}"], build))
        keys += nodes[-1].outputs
    return nodes


def live_values(nodes, feeds):
    values = dict(feeds)
    for node in nodes:
        live = [values[key] for key in node.inputs if key in values]
        if node.role == "merge" and live:
            values[node.outputs[0]] = live[-1]
        elif node.role == "switch" and len(live) == 2:
            values[node.outputs[live[1]]] = live[0]
        elif node.role == "op" and len(live) == 2:
            (values[node.outputs[0]],) = node.build(live)
    return values


@pytest.mark.parametrize("seed", range(60))
def test_each_value_is_live_when_it_would_be(seed):
    draw, graph = random.Random(seed), Graph()
    nodes = flat_graph(draw)
    leaves = {name: graph.placeholder(name, (), bool) for name in TESTS}
    leaves["x"] = graph.placeholder("x", (), np.float64)
    raised = build_flat_graph(graph.__ndops__, draw.sample(nodes, len(nodes)), leaves)
    verify(graph.__ndops__)
    for bits in range(8):
        feeds = {"x": 1.0} | {name: bool(bits >> at & 1) for at, name in enumerate(TESTS)}
        expected, found = live_values(nodes, feeds), {}
        for key in (node.outputs[0] for node in nodes if node.role != "switch"):
            try:
                (found[key],) = graph.run(feeds, raised[key]).values()
            except GraphError as error:
                assert "did not take" in str(error)
        assert found == {key: expected[key] for key in expected if key[-1].isdigit()}


def test_a_cycle_that_is_no_loop_is_refused():
    nodes = [FlatNode("op", ["b"], ["a"]), FlatNode("op", ["a"], ["b"])]
    with pytest.raises(GraphError, match="cycle"):
        build_flat_graph(Graph().__ndops__, nodes, {})
