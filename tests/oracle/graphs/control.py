"""Recipes with branches, loops, and gradients that are nodes of the graph."""

import numpy as np

from ndops import base, lists, math, nn, ops

from .recipes import recipe


def _test(s, x):
    return s.pick(s.fed(np.array(s.flip())), math.reduce_sum(s.untied(x)) > 0)


def _branches(s, x, depth=0):
    weights, test = s.beside(x), _test(s, x)
    options = [
        lambda: math.tanh(x * weights),
        lambda: x,
        lambda: x + 1,
        lambda: base.zeros_like(x),
        lambda: s.uniform(shape),
        lambda: _repeated(s, x, weights, 2),
    ]
    shape = s.shape(x)
    if depth:
        options[3:] = [lambda: s.graph.cond(inner, options[0], options[1])] * 3
        inner = _test(s, x)
    return s.graph.cond(test, s.pick(*options), s.pick(*options[:3]))


def _repeated(s, x, weights, trips, depth=0):
    def body(count, value):
        if depth:
            value = _repeated(s, value, weights, count + 1 if depth == 1 else 2)
        return count + 1, math.tanh(value * weights + x)

    return s.graph.while_loop(lambda count, _: count < trips, body, (0, x))[1]


@recipe(weight=3)
def cond(s, x):
    return _branches(s, x, s.between(0, 1))


@recipe(weight=3)
def loop(s, x):
    trips = s.pick(0, 3, s.fed(np.array(2)))
    return _repeated(s, x, s.beside(x), trips, s.pick(0, 0, 1, 2))


@recipe(weight=2)
def cond_in_loop(s, x):
    weights, test = s.beside(x), _test(s, x)
    is_captured = s.flip()

    def body(count, value, last):
        chosen = s.graph.cond(
            test if is_captured else count < 1, lambda: value * weights, lambda: x
        )
        return count + 1, chosen + math.exp(weights), s.pick(x, value, last)

    return s.graph.while_loop(lambda count, *_: count < 3, body, (0, x, x * 2))[1:]


@recipe()
def list_in_loop(s, x):
    def body(count, items):
        return count + 1, lists.write_list(items, x * 2, count)

    start = s.graph.apply(ops.CreateList(dtype=x.dtype))[0]
    return lists.stack_list(s.graph.while_loop(lambda count, _: count < 2, body, (0, start))[1])


@recipe()
def dropout_in_training(s, x):
    return s.graph.cond(s.graph.training, lambda: nn.dropout(x, 0.5), lambda: x)


def _with_gradient(s, x, build):
    x = base.identity(x)
    return s.graph.gradient_variables(math.reduce_sum(math.square(build(x))), [x])[x.name]


@recipe(weight=2)
def gradient_of_cond(s, x):
    return _with_gradient(s, x, lambda x: _branches(s, x, s.between(0, 1)))


@recipe()
def gradient_of_loop(s, x):
    return _with_gradient(s, x, lambda x: _repeated(s, x, s.beside(x), 2))
