"""Check gradients against finite differences."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import OpError
from ..graph.graph import Graph
from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from ..ops.op import Op
from ..public_paths import public
from ..values import convert, dtypes
from ..values.types import Array
from .comparing import require
from .variants import tensors_of, with_floats

_MOST_ELEMENTS = 40
_UNSEEN = 1e-9
"""A slope this small may leave no trace in the outputs, as where tanh is saturated."""
_ROUNDING = 1e-15


@public("ndops.testing")
def check_gradient(
    target: Op | Callable[..., Any],
    *inputs: ArrayLike,
    wrt: Iterable[str] | None = None,
    order: int = 1,
    step: float = 1e-6,
    tolerance: float = 1e-5,
) -> None:
    """Raise AssertionError unless a gradient agrees with central differences, in float64.

    `target` is an op on arrays, or a function that is given a Variable for each of `inputs`
    and returns Variables. Every float tensor is varied, or only the op's parameters in
    `wrt`; of a large one, a seeded sample of elements. Each output is weighted at random,
    so a rule that ignores its incoming gradient fails. With `order=2`, the gradient's own
    gradient is checked. `tolerance` is relative to the gradient's size, however small that is.
    Infinite inputs and outputs, as in a mask, are left out.
    """
    graph, random = Graph(seed=0), np.random.default_rng(0)
    feeds: dict[str, Array] = {}

    def symbolic(name: str, value: Any) -> Variable:
        array = convert.tensor(value)
        if not dtypes.is_float(array.dtype):
            return graph.constant(name, array)
        feeds[name] = array.astype(np.float64)
        return graph.placeholder(name, array.shape, np.float64)

    if isinstance(target, Op):
        if inputs:
            raise TypeError("an op holds its own inputs")
        outputs: Any = graph.apply(_with_variables(target, wrt, symbolic))
    else:
        outputs = target(*(symbolic(f"input {at}", value) for at, value in enumerate(inputs)))

    def run(wanted: Any) -> dict[str, Array]:
        graph.__ndops__.draws = 0  # every run must see the same random numbers
        return graph.run(feeds, wanted)

    for _ in range(order):
        listed = outputs if isinstance(outputs, (tuple, list)) else [outputs]
        floats = [
            output
            for output in listed
            if isinstance(output, Variable) and dtypes.is_float(output.dtype)
        ]
        if not floats or not feeds:
            raise ValueError(
                "there is no gradient to check without a float input and a float output"
            )
        values = run(floats)
        weights = [(output.name, _weights_for(values[output.name], random)) for output in floats]
        terms = [
            catalogue.math.reduce_sum(catalogue.base.cast(graph[name], np.float64) * weight)
            for name, weight in weights
        ]
        gradients = graph.gradient_variables(sum(terms[1:], terms[0]), list(feeds))
        outputs = list(gradients.values())

    def slope(array: Array, at: tuple[int, ...], step: float) -> float:
        middle, ends = array[at], []
        try:
            for sign in (1, -1):
                array[at] = middle + sign * step
                with np.errstate(all="ignore"):
                    ends.append({key: end.astype(np.float64) for key, end in run(floats).items()})
        except OpError:
            return np.nan  # the step has left the op's domain
        finally:
            array[at] = middle
        rises = (_rise(ends[0][name], ends[1][name], weight) for name, weight in weights)
        return sum(rises) / (2 * step)

    is_finite = all(np.isfinite(value).all() for value in values.values())
    with np.errstate(invalid=None if is_finite else "ignore"):
        computed = run(outputs)
    for name, array in feeds.items():
        gradient = computed[gradients[name].name]
        require(
            gradient.shape == array.shape,
            f"the gradient of {name} has shape {gradient.shape}, not {array.shape}",
        )
        scale = min(1.0, np.abs(gradient).max(initial=0))
        for flat in np.sort(random.permutation(array.size)[:_MOST_ELEMENTS]):
            at = tuple(map(int, np.unravel_index(flat, array.shape)))
            slope_by = functools.cache(functools.partial(slope, array, at))
            if np.isfinite(array[at]) and not _agrees(
                gradient[at], slope_by, abs(array[at]), step, tolerance, scale
            ):
                subject = target if isinstance(target, Op) else getattr(target, "__name__", target)
                raise AssertionError(
                    f"{subject}: the gradient of {name} at {at} is {gradient[at]:.8g}, "
                    f"but central differences give {slope_by(step):.8g}"
                )


def _weights_for(output: Array, random: np.random.Generator) -> Array:
    """Random weights for an output. Huge elements get less, lest their rounding drown the rest."""
    sizes = np.abs(output.astype(np.float64))
    return np.asarray(np.nan_to_num(random.normal(size=output.shape) / np.maximum(1, sizes / 1e3)))


def _rise(upper: Array, lower: Array, weights: Array) -> float:
    if not upper.shape == lower.shape == weights.shape:
        return np.nan  # the step has changed a size that depends on the values
    counts = weights != 0
    with np.errstate(invalid="ignore"):
        return float(np.sum((upper[counts] - lower[counts]) * weights[counts]))


def _agrees(
    gradient: float,
    slope_by: Callable[[float], float],
    size: float,
    step: float,
    tolerance: float,
    scale: float,
) -> bool:
    """Whether one element of a gradient agrees with central differences.

    `size` is the magnitude of the input's element, and `scale` that of the whole gradient.
    """

    def is_near(slope: float, least: float = scale) -> bool:
        return bool(abs(gradient - slope) <= tolerance * max(least, abs(slope)) < np.inf)

    slope = slope_by(step)
    # A tiny or a huge element needs a step in proportion.
    if is_near(slope) or (size and not 0.01 < size < 100 and is_near(slope_by(step * size))):
        return True
    if not is_near(slope, least=1):
        return False
    # The gap is small, but so is the gradient. A longer step shows how much of it is rounding.
    longer = slope_by(100 * step)
    noise = 4 * abs(longer - slope) if longer or slope else _UNSEEN
    return is_near(longer) or not abs(gradient - longer) > noise + _ROUNDING


def _with_variables(
    op: Op, wrt: Iterable[str] | None, symbolic: Callable[[str, Any], Variable]
) -> Op:
    """The op on float64, with `symbolic(name, array)` for each tensor or option that is varied."""
    data = {one.name for _, one in tensors_of(op) if one.dtypes not in ("indices", "booleans")}
    chosen = data if wrt is None else {wrt} if isinstance(wrt, str) else set(wrt)
    if unknown := chosen - op.arguments.keys():
        raise ValueError(f"{op.op_name} has no parameter {min(unknown)!r}")
    op, changes = with_floats(op, np.float64), dict[str, object]()
    for parameter in op.descriptor.parameters:
        name, value = parameter.name, op.arguments.get(parameter.name)
        if name in chosen and value is not None:
            changes[name] = (
                [symbolic(f"{name}[{at}]", member) for at, member in enumerate(value)]
                if parameter.is_tensors
                else symbolic(name, value if name in data else np.float64(value))
            )
    return op.replace(**changes)
