"""A recurrent network written with `while_loop`, at ten times the trips."""

import numpy as np

import ndops
from ndops import base, lists, math, ops

from .measure import Row, race

_BATCH, _WIDTH, _TRIPS = 16, 32, 200


def _network() -> tuple[ndops.Graph, ndops.Variable]:
    """It reads rows of a computed tensor and collects its states, which could each be quadratic."""
    random, graph = np.random.default_rng(0), ndops.Graph()
    into, across = (
        graph.variable(name, random.normal(0, 0.1, (_WIDTH, _WIDTH)).astype(np.float32))
        for name in ("into", "across")
    )
    inputs = graph.placeholder("xs", (None, _BATCH, _WIDTH)) @ into

    def step(t, state, states):
        state = math.tanh(inputs[t] + state @ across)
        return t + 1, state, lists.write_list(states, state, t)

    trips, (empty,) = base.shape_of(inputs)[0], graph.apply(ops.CreateList())
    start = np.zeros((_BATCH, _WIDTH), np.float32)
    *_, states = graph.while_loop(lambda t, *_: t < trips, step, (0, start, empty))
    return graph, math.square(lists.stack_list(states)).mean()


def rows() -> list[Row]:
    graph, loss = _network()
    short, long = (
        {"xs": np.ones((trips, _BATCH, _WIDTH), np.float32)} for trips in (_TRIPS, 10 * _TRIPS)
    )
    best = race(
        {
            "short": lambda: graph.gradients(short, loss),
            "long": lambda: graph.gradients(long, loss),
            "forward": lambda: graph.run(long, loss),
        }
    )
    work = f"An RNN's gradients over {10 * _TRIPS:,} trips"
    return [
        Row(work, f"ten times {_TRIPS} trips", best["long"] / best["short"] / 10, 1.25),
        Row(work, "its forward pass", best["long"] / best["forward"]),
    ]
