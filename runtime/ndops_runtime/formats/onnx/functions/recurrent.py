"""RNN, GRU and LSTM. A plain LSTM is ND4J's layer, and the others are loops over the steps."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....core.stock import stock
from ....core.variable import Variable
from ...importing import tools
from ...importing.loops import repeated

Activation = Callable[[Variable], Variable]
Cell = Callable[[Variable, Sequence[Variable]], Sequence[Variable]]
"""From a step's weighted input and the states to the next states. The first is the output."""

# Each function of x, alpha and beta, with the defaults of those that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Variable], tuple[float, ...]]] = {
    "relu": (lambda x: stock.nn.relu(x), ()),
    "tanh": (lambda x: stock.math.tanh(x), ()),
    "sigmoid": (lambda x: stock.nn.sigmoid(x), ()),
    "softsign": (lambda x: stock.nn.softsign(x), ()),
    "softplus": (lambda x: stock.nn.softplus(x), ()),
    "leakyrelu": (lambda a, x: stock.nn.leaky_relu(x, alpha=a), (0.01,)),
    "thresholdedrelu": (lambda a, x: stock.nn.thresholded_relu(x, threshold=a), (1.0,)),
    "elu": (lambda a, x: stock.nn.elu(x, alpha=a), (1.0,)),
    "affine": (lambda a, b, x: x * a + b, (1.0, 0.0)),
    "scaledtanh": (lambda a, b, x: stock.math.tanh(x * b) * a, (1.0, 1.0)),
    "hardsigmoid": (lambda a, b, x: stock.math.clip_by_value(x * a + b, 0, 1), (0.2, 0.5)),
}


class Pass(NamedTuple):
    """One direction of a layer, with its steps in the order in which it reads them."""

    at: int
    x: Variable
    weights: Variable
    recurrent: Variable
    bias: Variable | None
    recurrent_bias: Variable | None
    states: list[Variable | None]
    activations: list[Activation]


@dataclass(frozen=True)
class Layer:
    """The inputs and attributes that the three ops share."""

    X: Variable
    W: Variable
    R: Variable
    B: Variable | None
    lengths: Variable | None
    initial_h: Variable | None
    activations: list[str] | None
    activation_alpha: list[float]
    activation_beta: list[float]
    clip: float | None
    direction: str
    hidden_size: int | None
    layout: int

    def outputs(
        self,
        run: Callable[[Pass], Sequence[Variable]],
        defaults: list[str],
        *more_states: Variable | None,
    ) -> list[Variable]:
        """`run` gives all the steps' outputs of one direction, then its last states."""
        base, count = stock.base, 2 if self.direction == "bidirectional" else 1
        units = (self.R.shape or (None,))[-1]
        if None not in (units, self.hidden_size) and units != self.hidden_size:
            tools.refuse(f"hidden_size is {self.hidden_size}, but R has shape {self.R.shape}")
        functions = list(self._functions(self.activations or defaults * count))
        if len(functions) < len(defaults) * count:
            tools.refuse(f"it needs {len(defaults) * count} activations")
        x = tools.moved_axis(self.X, self.layout, 0)
        states = [
            None if state is None else tools.moved_axis(state, self.layout, 0)
            for state in (self.initial_h, *more_states)
        ]
        passes = []
        for at in range(count):
            is_backward = at == 1 or self.direction == "reverse"
            bias, recurrent_bias = (None, None) if self.B is None else base.split(self.B[at], 2)
            steps, *last = run(
                Pass(
                    at,
                    self._reversed(x) if is_backward else x,
                    self.W[at],
                    self.R[at],
                    bias,
                    recurrent_bias,
                    [None if state is None else state[at] for state in states],
                    functions[at * len(defaults) :][: len(defaults)],
                )
            )
            passes.append([self._reversed(steps) if is_backward else steps, *last])
        all_steps, *all_last = zip(*passes, strict=True)
        return [
            tools.moved_axis(base.stack(all_steps, axis=1), 2 * self.layout, 0),
            *(base.stack(state, axis=self.layout) for state in all_last),
        ]

    def _functions(self, names: list[str]) -> Iterator[Activation]:
        """Each takes the next alpha and beta, if it has a use for them."""
        settings = iter(self.activation_alpha), iter(self.activation_beta)
        for name in names:
            if name.lower() not in _ACTIVATIONS:
                tools.refuse(f"the activation {name} is not supported")
            function, defaults = _ACTIVATIONS[name.lower()]
            yield functools.partial(function, *map(next, settings, defaults))

    def _reversed(self, x: Variable) -> Variable:
        if self.lengths is None:
            return stock.base.reverse(x, 0)
        return stock.base.reverse_sequence(x, self.lengths, seq_axis=0, batch_axis=1)

    def clipped(self, x: Variable) -> Variable:
        return x if self.clip is None else stock.math.clip_by_value(x, -self.clip, self.clip)

    def looped(self, one: Pass, cell: Cell) -> list[Variable]:
        base, lengths = stock.base, self.lengths
        weighted = _weighted(one.x, one.weights, one.bias)
        shape = tools.option([base.size_at(one.x, 1), base.size_at(one.recurrent, 1)])
        zeros = tools.built(stock.ops.Create(shape, dtype=one.x.dtype))

        def step(trip: Variable, states: Sequence[Variable]) -> list[Variable]:
            following = cell(base.gather(weighted, trip), states)
            if lengths is None:
                return [*following, following[0]]
            is_active = (trip < lengths)[:, None]
            pairs = zip(following, states, strict=True)
            kept = [tools.where(is_active, new, old) for new, old in pairs]
            return [*kept, base.select(is_active, following[0], 0)]

        starts = [zeros if state is None else state for state in one.states]
        *last, steps = repeated(base.size_at(one.x, 0), starts, step, 1)
        if lengths is not None:
            last = [base.select((lengths > 0)[:, None], state, 0) for state in last]
        return [steps, *last]


def _weighted(x: Variable, weights: Variable, bias: Variable | None) -> Variable:
    product = stock.linalg.matmul(x, weights, transpose_y=True)
    return product if bias is None else product + bias


def rnn(**shared: Any) -> list[Variable]:
    layer = Layer(**shared)

    def run(one: Pass) -> list[Variable]:
        def cell(weighted: Variable, states: Sequence[Variable]) -> list[Variable]:
            total = weighted + _weighted(states[0], one.recurrent, one.recurrent_bias)
            return [one.activations[0](layer.clipped(total))]

        return layer.looped(one, cell)

    return layer.outputs(run, ["Tanh"])


def gru(linear_before_reset: bool, **shared: Any) -> list[Variable]:
    layer, split = Layer(**shared), stock.base.split

    def run(one: Pass) -> list[Variable]:
        gate, candidate = one.activations
        weights = split(one.recurrent, 3)
        biases = [None] * 3 if one.recurrent_bias is None else split(one.recurrent_bias, 3)

        def cell(weighted: Variable, states: Sequence[Variable]) -> list[Variable]:
            (h,), (z, r, n) = states, split(weighted, 3, 1)
            update = gate(layer.clipped(z + _weighted(h, weights[0], biases[0])))
            reset = gate(layer.clipped(r + _weighted(h, weights[1], biases[1])))
            if linear_before_reset:
                recalled = reset * _weighted(h, weights[2], biases[2])
            else:
                recalled = _weighted(reset * h, weights[2], biases[2])
            return [(1 - update) * candidate(layer.clipped(n + recalled)) + update * h]

        return layer.looped(one, cell)

    return layer.outputs(run, ["Sigmoid", "Tanh"])


def lstm(
    initial_c: Variable | None, P: Variable | None, input_forget: bool, **shared: Any
) -> list[Variable]:
    layer, split = Layer(**shared), stock.base.split
    defaults = ["Sigmoid", "Tanh", "Tanh"]

    def reordered(gates: Variable, order: Sequence[int]) -> Variable:
        """ONNX has the input, output and forget gates and the candidate; ND4J i, f, c, o."""
        parts = split(gates, len(order))
        return stock.base.concat([parts[at] for at in order])

    def as_layer(one: Pass) -> list[Variable]:
        order = (0, 2, 3, 1)
        bias = (
            None
            if one.bias is None or one.recurrent_bias is None
            else one.bias + one.recurrent_bias
        )
        results = stock.rnn.lstm_layer(
            one.x,
            reordered(one.weights, order).T,
            reordered(one.recurrent, order).T,
            None if bias is None else reordered(bias, order),
            layer.lengths,
            one.states[0],
            one.states[1],
            None if P is None else reordered(P[one.at], (0, 2, 1)),
        )
        return [result for result in results if result is not None]

    def as_loop(one: Pass) -> list[Variable]:
        gate, candidate, output = one.activations
        peepholes = None if P is None else split(P[one.at], 3)

        def opened(total: Variable, c: Variable, at: int) -> Variable:
            return gate(layer.clipped(total if peepholes is None else total + peepholes[at] * c))

        def cell(weighted: Variable, states: Sequence[Variable]) -> list[Variable]:
            h, c = states
            i, o, f, g = split(weighted + _weighted(h, one.recurrent, one.recurrent_bias), 4, 1)
            taken = opened(i, c, 0)
            kept = 1 - taken if input_forget else opened(f, c, 2)
            c = kept * c + taken * candidate(layer.clipped(g))
            return [opened(o, c, 1) * output(c), c]

        return layer.looped(one, cell)

    is_plain = layer.activations in (None, defaults, defaults * 2) and layer.clip is None
    return layer.outputs(
        as_layer if is_plain and not input_forget else as_loop, defaults, initial_c
    )
