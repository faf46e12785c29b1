"""Check gradients against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.op import Op
from ..core.stock import stock
from ..core.variable import Variable
from ..graph.graph import Graph
from ..values import convert, dtypes
from ..values.types import Array

_MOST_ELEMENTS = 40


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
    gradient is checked.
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
        outputs: Any = graph.apply(target.replace(**_op_arguments(target, wrt, symbolic)))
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
        terms = [
            stock.math.reduce_sum(
                stock.base.cast(output, np.float64) * random.normal(size=values[output.name].shape)
            )
            for output in floats
        ]
        loss = sum(terms[1:], terms[0])
        gradients = graph.gradient_variables(loss, list(feeds))
        outputs = list(gradients.values())

    computed = run(outputs)
    for name, array in feeds.items():
        gradient = computed[gradients[name].name]
        if gradient.shape != array.shape:
            raise AssertionError(
                f"the gradient of {name} has shape {gradient.shape}, not {array.shape}"
            )
        for flat in np.sort(random.permutation(array.size)[:_MOST_ELEMENTS]):
            at = tuple(map(int, np.unravel_index(flat, array.shape)))
            middle, ends = array[at], []
            for sign in (1, -1):
                array[at] = middle + sign * step
                ends.append(run(loss)[loss.name])
            array[at] = middle
            expected = (ends[0] - ends[1]) / (2 * step)
            if not abs(gradient[at] - expected) <= tolerance * max(1, abs(expected)):
                subject = target if isinstance(target, Op) else getattr(target, "__name__", target)
                raise AssertionError(
                    f"{subject}: the gradient of {name} at {at} is {gradient[at]:.8g}, "
                    f"but central differences give {expected:.8g}"
                )


def _op_arguments(
    op: Op, wrt: Iterable[str] | None, symbolic: Callable[[str, Any], Variable]
) -> dict[str, Any]:
    chosen = None if wrt is None else {wrt} if isinstance(wrt, str) else set(wrt)
    for name in (chosen or set()) - op.arguments.keys():
        raise ValueError(f"{op.op_name} has no parameter {name!r}")
    arguments: dict[str, Any] = {}
    for parameter in op.descriptor.parameters:
        name, value = parameter.name, op.arguments.get(parameter.name)
        is_data = parameter.kind == "tensor" and parameter.dtypes not in ("indices", "booleans")
        is_data = is_data or (parameter.kind == "raw" and isinstance(value, np.ndarray))
        is_varied = is_data if chosen is None else name in chosen
        if value is None or not (is_data or is_varied):
            continue
        members = value if parameter.is_tensors else [value if is_data else np.float64(value)]
        labels = [f"{name}[{at}]" for at in range(len(members))] if parameter.is_tensors else [name]
        changed = list(map(symbolic, labels, members) if is_varied else map(_widened, members))
        arguments[name] = changed if parameter.is_tensors else changed[0]
    return arguments


def _widened(array: Any) -> Any:
    return array.astype(np.float64) if dtypes.is_float(array.dtype) else array
