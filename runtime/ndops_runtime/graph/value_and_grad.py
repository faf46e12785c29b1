"""A function's value together with its gradient."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import BAD_CALL, OpError
from ..ir.variable import Variable
from ..public_paths import public
from ..transforms.definitions import own_value
from ..transforms.gradients import add_gradients
from ..values import convert
from .nesting import is_tensor, leaves, nested_map
from .traced_functions import TracedFunction

_SCALAR_NEEDED = "value_and_grad needs a function that gives a scalar"


class ValueAndGrad(TracedFunction):
    def __init__(self, f: Callable[..., Any], argnums: int | Sequence[int]) -> None:
        super().__init__(value_and_grad, f, argnums)
        self._is_several = isinstance(argnums, Sequence)
        self._positions = convert.several(convert.integer, argnums)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        given = list(args)
        for at in self._positions:
            if not -len(args) <= at < len(args):
                raise OpError(f"argnums names argument {at}, but {len(args)} are given by position")
            given[at] = _as_inputs(args[at])
        return super().__call__(*given, **kwargs)

    def _on_variables(self, /, *args: Any, **kwargs: Any) -> tuple[Variable, Any]:
        # Each argument gets a new Variable, so that other uses of it in `f`, as through a closure,
        # add nothing to its gradient.
        given = list(args)
        for at in {at % len(args) for at in self._positions}:
            given[at] = nested_map(own_value, args[at])
        asked = [given[at] for at in self._positions]
        wrt = leaves(asked)
        if not wrt:
            raise OpError("argnums names no tensor")
        result = self.function(*given, **kwargs)
        if not (is_tensor(result) or isinstance(result, (float, np.generic))):
            raise OpError(f"{_SCALAR_NEEDED}, not {convert.describe(result)}")
        value = wrt[0].program.as_variable(result)
        if value.shape:
            raise OpError(f"{_SCALAR_NEEDED}, not shape {value.shape}")
        found = iter(add_gradients([value], wrt))
        grads = nested_map(lambda _: next(found), asked)
        return value, tuple(grads) if self._is_several else grads[0]


def _as_inputs(argument: Any) -> Any:
    """Python's numbers, alone or in lists, are one array of floats."""
    if is_tensor(argument):
        return argument
    if isinstance(argument, dict):
        return {key: _as_inputs(item) for key, item in argument.items()}
    if any(map(is_tensor, leaves(argument))):
        return nested_map(_as_inputs, argument)
    try:
        return convert.tensor(argument, "floats")
    except BAD_CALL as error:
        raise OpError(f"an argument that argnums names: {error}") from None


@public("ndops")
def value_and_grad(
    f: Callable[..., Any], argnums: int | Sequence[int] = 0
) -> Callable[..., tuple[Any, Any]]:
    """A function that gives the scalar `f(...)`, and its gradient for the argument at `argnums`.

    A tuple of `argnums` gives a tuple of gradients, and a list of arrays a list of them. It is
    traced as by `function`. Given Variables it adds nodes, so it can be differentiated in turn.
    """
    return ValueAndGrad(f, argnums)
