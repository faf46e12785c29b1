"""Seeded graphs over the main namespaces: single layers with varied options, and compositions."""

import math as scalar_math
from typing import NamedTuple

import numpy as np

import ndops
from ndops import base, math

from . import control, extensions, layers, tensors  # noqa: F401 (they fill RECIPES)
from .recipes import RECIPES
from .sampler import Sampler

ROUNDS = ("plain", "plain", "composed", "narrow", "large")
"""One layer; several; one with sizes of 1; one whose input has values that overflow an `exp`."""


class Case(NamedTuple):
    label: str
    graph: ndops.Graph
    feeds: dict
    outputs: dict
    """What ndops computes, by name."""
    gradients: dict
    """Those of the weights that the loss depends on. Without a loss it is empty."""


def _start(s, rank):
    shape = s.sizes(rank) if rank < 5 else tuple(s.between(1, 2) for _ in range(rank))
    if s.flip(0.4):
        return s.weights(*shape)
    x = s.fed(s.uniform(shape))
    if s.flip(0.03):
        s.feeds["any rank"] = s.feeds[x.name]
        x = s.graph.placeholder("any rank", None, s.dtype)
    return x * s.weights(shape[-1], low=0.5, high=1.5) if s.flip(0.8) else x


def _fitted(s, x, ranks):
    """A result as the input of a further recipe: small, moderate floats of a rank that it takes."""
    value = s.graph.run(s.feeds, x)[x.name]
    if x.dtype != s.dtype:
        x = base.cast(x, s.dtype)
    if np.abs(value).max() > 3:
        x = x / float(2 ** scalar_math.ceil(scalar_math.log2(np.abs(value).max())))
    if value.size > 400:
        return base.reshape(base.reshape(x, (-1,))[:24], (1,) * (ranks[-1] - 1) + (24,))
    if value.ndim in ranks:
        return x
    rank = s.pick(*ranks)
    kept = (value.shape + (1,) * rank)[1:rank]
    return base.reshape(x, (-1, *kept))


def _listed(result):
    members = result if isinstance(result, (tuple, list)) else [result]
    return [member for member in members if member is not None]


def add_loss(s, outputs, values):
    """The loss's gradients, if there are any. They weigh every element differently."""
    terms = [
        math.reduce_sum(output * s.uniform(values[output.name].shape).astype(output.dtype))
        for output in outputs
        if output.dtype in (np.float32, np.float64)
    ]
    if not terms or not s.graph.variables:
        return {}
    total = sum(terms[1:], terms[0]).rename("loss")
    try:
        gradients = s.graph.gradients(s.feeds, total, list(s.graph.variables))
    except ndops.OpError:
        return {}
    gradients = {
        name: value
        for name, value in gradients.items()
        if np.any(value) and np.isfinite(value).all()
    }
    if gradients:
        s.graph.loss_variables = total
    return gradients


@np.errstate(all="ignore")  # large values may overflow, in Java too
def generated(seed, number):
    """The recipes take turns to come first. ROUNDS says what each round varies."""
    turn, at = divmod(number, len(RECIPES))
    kind = ROUNDS[turn % len(ROUNDS)]
    s = Sampler(f"{seed} {number}", is_narrow=kind == "narrow")
    chosen = [
        RECIPES[at],
        *(s.pick(*RECIPES) for _ in range(s.between(1, 2) * (kind == "composed"))),
    ]
    if kind == "large":
        s.dtype = np.float64  # in float32, the rounding of such values would hide any fault
    x, outputs = _start(s, s.pick(*chosen[0].ranks)), []
    if kind == "large":
        x = x * s.pick(32, 1024, 4096)
    for position, recipe in enumerate(chosen):
        x, *others = _listed(recipe.build(s, _fitted(s, x, recipe.ranks) if position else x))
        outputs += others
    label = ", ".join(recipe.name for recipe in chosen)
    if s.flip(0.1) and x.dtype.kind == "f":
        x, label = _with_gradient(s, x, outputs), f"gradient of {label}"
    outputs = [output if output.op else base.identity(output) for output in [x, *outputs]]
    values = s.graph.run(s.feeds, outputs)
    is_trained = "gradient of" not in label and s.flip(0.7)
    return Case(
        f"{number} ({kind}) {label}",
        s.graph,
        s.feeds,
        values,
        add_loss(s, outputs, values) if is_trained else {},
    )


def _with_gradient(s, x, outputs):
    """x, after the gradients of its squares have joined the outputs."""
    try:
        total = math.reduce_sum(math.square(x + 0.5))
        outputs += s.graph.gradient_variables(total, list(s.graph.variables)).values()
    except ndops.OpError:
        pass
    return x
