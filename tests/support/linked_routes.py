"""Hold a linked function to the route by slots, which its op class takes, on drawn calls."""

import re
import warnings

import numpy as np

import ndops
from ndops_runtime.ops.results import call as run_op
from ndops_runtime.signature.binding import ALL_AXES
from ndops_runtime.signature.descriptor import REQUIRED

ODD_VALUES = [
    *(None, False, True, 0, 1, 2, -1, 2.0, 0.5, np.int32(1), np.float64(2), "float32"),
    *(
        np.float16,
        (),
        (1,),
        [0, 1],
        (1, 2),
        (1.0, 2.0),
        (1, 1, 1),
    ),
    *(np.array(1), np.array([0]), np.array([1, 0]), np.array(0.5), np.zeros(0, int)),
]
ODD_AXES = [*ODD_VALUES, ALL_AXES, [ALL_AXES]]
"""As a size, ND4J's code for all axes would fill the memory."""


def relaid(value, rng):
    """Tensors of the same shapes: with other elements, strided, broadcast, or as lists."""
    if isinstance(value, (list, tuple)):
        return [relaid(member, rng) for member in value]
    if not isinstance(value, np.ndarray) or not (value.ndim and value.size):
        return value
    ways = [
        lambda: value,
        lambda: rng.permuted(value),
        lambda: np.repeat(value, 2, axis=-1)[..., ::2],
        lambda: np.broadcast_to(value[:1], value.shape),
        value.tolist,
    ]
    return ways[rng.integers(len(ways))]()


def drawn_call(cls, arguments, rng):
    """Arguments for a call near the one given: some are renamed, left out, or given odd values."""
    parameters = {one.name: one for one in cls.descriptor.parameters}
    given = {name: relaid(value, rng) for name, value in arguments.items() if value is not None}
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3]) if parameters else 0):
        changed = parameters[rng.choice(list(parameters))]
        others = [
            name
            for name in given
            if changed.meaning and (meaning := parameters[name].meaning)
            if meaning[:2] == changed.meaning[:2]
        ]
        taken = [given.pop(name) for name in others if rng.random() < 0.9]
        if taken and rng.random() < 0.5:
            given[changed.name] = taken[0]
        elif rng.random() < 0.85:
            odd = ODD_AXES if changed.meaning and changed.meaning.target == "axis" else ODD_VALUES
            value = odd[rng.integers(len(odd))]
            given[changed.name] = (value,) if changed.name == "more_inputs" else value
    more = given.pop("more_inputs", ())
    inputs = [one for one in parameters.values() if one.input_index is not None]
    inputs = [one.name for one in inputs if one.name != "more_inputs"]
    required = sum(parameters[name].default is REQUIRED for name in inputs)
    count = len(inputs) if more else rng.integers(required, len(inputs) + 1)
    return [*(given.pop(name, None) for name in inputs[:count]), *more], given


def _outline(result, is_random):
    if isinstance(result, (tuple, list)):
        fields = getattr(result, "_fields", isinstance(result, list))
        return fields, [_outline(member, is_random) for member in result]
    if isinstance(result, ndops.TensorList):
        return [(at, _outline(element, is_random)) for at, element in result.entries()]
    if result is None:
        return None
    elements = None if is_random else repr(result.tolist())
    return type(result), result.shape, result.dtype, elements


def _outcome(work, is_random):
    try:
        with warnings.catch_warnings(action="ignore"):
            return _outline(work(), is_random)
    except ndops.OpError as error:
        return error


def _are_alike(found, expected):
    """Two errors must blame the same thing, though one may show a list as a tuple."""
    if not isinstance(expected, Exception) or type(found) is not type(expected):
        return found == expected
    if "expected one of" in str(found):  # of a wrong choice, the slots only say it is no integer
        return True
    first, second = (re.split(r": | \(", str(error))[:2] for error in (found, expected))
    return first == second


def disagreement(package, cls, args, kwargs):
    """How the function and the slots differ on a call, or ""; and whether the slots ran it."""
    namespace = getattr(package, cls.namespace)
    function, target = (
        getattr(namespace, cls.function_name),
        ndops.op_class(cls.descriptor.links_to),
    )
    is_random = target.descriptor.is_random or target.op_name == "create"
    several = len(cls.descriptor.outputs) > 1
    result_type = getattr(namespace, function.__annotations__["return"].partition("[")[0], None)
    expected = _outcome(
        lambda: run_op(cls(*args, **kwargs), result_type if several else None), is_random
    )
    for _ in range(2):  # the second call takes the route that the first has remembered
        found = _outcome(lambda: function(*args, **kwargs), is_random)
        if not _are_alike(found, expected):
            return f"{cls.op_name}(*{args}, **{kwargs}): {found!r}, not {expected!r}", False
    return "", not isinstance(expected, Exception)
