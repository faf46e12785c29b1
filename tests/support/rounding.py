"""How far rounding may move each element of a graph's results.

The graph is computed in float64, several times, while each op's inputs and outputs are shaken by a
few hundred units in their last place. An element then moves in step with the terms that it is made
of. It does not move at all for a large value that it never reads, or if all its terms are 0.
"""

import numpy as np

from ndops import execute
from ndops_runtime.ir.nodes import upstream
from ndops_runtime.ir.variable import map_leaves

UNITS = 256
DRAWS = 6


def _computed(outputs, feeds, shake):
    values, needed = {}, upstream(outputs)

    def value_of(variable):
        if variable.node is not None:
            return values[variable]
        array = feeds[variable.name] if variable.kind == "placeholder" else variable.value
        return array.astype(float) if array.dtype.kind == "f" else array

    for node in filter(needed.__contains__, outputs[0].program.top.nodes):
        call = node.call
        arguments = map_leaves(call.arguments, lambda variable: shake(value_of(variable)))
        if call.op_name.lower() == "pow":  # a negative number has only whole powers
            arguments["y"] = arguments["y"].round(2)
        results = execute(call.replace(**arguments))
        values.update(zip(node.outputs, map(shake, results), strict=True))
    return [value_of(output) for output in outputs]


def _shaker(seed, size):
    random = np.random.default_rng(seed)

    def shake(array):
        is_float = array.dtype.kind == "f"
        return (
            np.asarray(array * (1 + size * random.normal(size=array.shape))) if is_float else array
        )

    return shake


def tolerances(outputs, feeds):
    """An array for each output. Each draw has both signs, to find a step on either side."""
    limits = np.finfo(outputs[0].dtype)
    exact = _computed(outputs, feeds, lambda array: array)
    found = [np.full(value.shape, float(limits.tiny) / float(limits.eps)) for value in exact]
    for seed in range(DRAWS):
        for sign in (1, -1):
            shaken = _computed(outputs, feeds, _shaker(seed, sign * UNITS * float(limits.eps)))
            for most, value, other in zip(found, exact, shaken, strict=True):
                np.fmax(most, abs(other - value), out=most)
    return found


def assert_within(plain, optimized, tolerance, name):
    """What is not finite must lie in the same places."""
    assert (optimized.shape, optimized.dtype) == (plain.shape, plain.dtype), name
    is_finite = np.isfinite(plain)
    np.testing.assert_array_equal(np.isfinite(optimized), is_finite, name)
    is_off = is_finite & ~(abs(optimized - plain) <= tolerance)
    assert not is_off.any(), (
        f"{name}: {is_off.sum()} of {is_off.size} are off, such as {optimized[is_off][0]} "
        f"for {plain[is_off][0]} ± {tolerance[is_off][0]}"
    )
