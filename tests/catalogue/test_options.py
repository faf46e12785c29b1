"""An argument is honoured or refused, never ignored.

Each option and each optional input is varied on the samples, under each value of the op's flags
and choices. It is ignored in such a mode if the op accepts several values there, and no sample's
result follows them. A family's test module lists the exceptions in `CHANGES_NOTHING`, by
"op.parameter", each with its reason. An entry that is no longer needed fails.
"""

import collections
import contextlib
import io

import numpy as np
import pytest

import ndops
from ndops_runtime.signature.descriptor import REQUIRED
from ndops_runtime.testing.variants import with_fixed_seed
from tests.support.samples import each_op, notes, samples_of

pytestmark = pytest.mark.filterwarnings("ignore")


def changed(op, name, value):
    """The op with another argument, or None if it refuses that at once."""
    try:
        return op.replace(**{name: value})
    except ndops.OpError:
        return None


def fingerprint(value):
    if isinstance(value, ndops.TensorList):
        return value.dtype, *map(fingerprint, value.elements)
    if isinstance(value, np.dtype):
        return value.name  # float64 itself equals None
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return tuple(map(fingerprint, value)) if isinstance(value, (tuple, list)) else value


def outcome(op):
    """Something that is equal for equal results, or None if the op refuses."""
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            return fingerprint(ndops.execute(op)), printed.getvalue()
    except ndops.OpError:
        return None


def is_switch(parameter):
    return bool(parameter.choices) or (parameter.kind == "boolean" and not parameter.many)


def other_tensors(array):
    if array.dtype == bool:
        return [~array]
    return [array + 1, array * 0, array - 1, array * 8] if array.dtype.kind in "fiu" else []


def other_elements(parameter, value):
    if parameter.choices:
        return list(filter(None, parameter.choices))
    match parameter.kind:
        case "boolean":
            return [False, True]
        case "integer" | "seed":
            return [1, 2, 0] if value is None else [value + 1, value - 1, 0, 1, 2 * value + 3]
        case "real" | "scalar":
            return [0.5, 2, 0] if value is None else [value / 2, value + 1, 0.01, 50, -50]
        case "dtype":
            return [np.float32, np.float64, np.int32, np.int64]
        case "tensor" if value is not None:
            return other_tensors(value)
        case "text":
            return [f"{value}x"]
    return []


def nearby_values(parameter, value):
    if not isinstance(value, tuple):
        yield from other_elements(parameter, value)
        return
    for at, element in enumerate(value):
        for other in other_elements(parameter, element):
            yield (*value[:at], other, *value[at + 1 :])
    yield from (value[1:], value + value[-1:])


def sound_values(name, parameter):
    """Those that some call may have. To refuse one shows that the op reads the argument."""
    yield from other_elements(parameter, None) if is_switch(parameter) else ()
    if parameter.kind != "tensor":  # another sample's would be refused for its shape alone
        yield from (sample.arguments[parameter.name] for sample in samples_of(name))
        yield from () if parameter.default is REQUIRED else [parameter.default]


def calls(name):
    """Each sample, and each with one switch set otherwise or one optional argument left out."""
    for sample in map(with_fixed_seed, samples_of(name)):
        yield sample
        for parameter in sample.descriptor.parameters:
            own = sample.arguments[parameter.name]
            values = other_elements(parameter, own) if is_switch(parameter) else []
            if parameter.default is None and own is not None and parameter.kind != "seed":
                values.append(None)
            others = (value for value in values if value is None or value != own)
            yield from filter(None, (changed(sample, parameter.name, value) for value in others))


def modes(op, varied):
    """In words, each setting of the op's other parameters that might switch one off."""
    yield "at all"
    for parameter in op.descriptor.parameters:
        value = op.arguments[parameter.name]
        if parameter is not varied and is_switch(parameter):
            yield f"with {parameter.name}={value!r}"
        elif parameter is not varied and parameter.default is None:
            yield f"{'without' if value is None else 'with'} {parameter.name}"


def outcomes(op, parameter, values):
    """One for each of the values that is not the op's own."""
    own = fingerprint(op.arguments[parameter.name])
    for other in (changed(op, parameter.name, value) for value in values):
        if other and fingerprint(other.arguments[parameter.name]) != own:
            yield outcome(other)


def follows(op, parameter, result):
    """Whether the outcome follows the argument. None if no other value could be tried."""
    verdict = None
    for found in outcomes(op, parameter, sound_values(op.op_name, parameter)):
        if found != result:
            return True
        verdict = False
    nearby = nearby_values(parameter, op.arguments[parameter.name])
    for found in filter(None, outcomes(op, parameter, nearby)):
        if found != result:
            return True
        verdict = False
    return verdict


def ignored(name):
    """By parameter, the modes in which it changes nothing."""
    honoured, accepted = collections.defaultdict(set), collections.defaultdict(set)
    for op in calls(name):
        result = outcome(op)
        for parameter in op.descriptor.parameters if result is not None else ():
            is_required_input = "tensor" in parameter.kind and parameter.default is REQUIRED
            settings = set(modes(op, parameter))
            if not is_required_input and not settings <= honoured[parameter.name]:
                verdict = follows(op, parameter, result)
                if verdict is not None:
                    (honoured if verdict else accepted)[parameter.name] |= settings
    found = {key: sorted(settings - honoured[key]) for key, settings in accepted.items()}
    return {f"{name}.{key}": settings for key, settings in found.items() if settings}


@each_op()
def test_each_argument_is_honoured_or_refused(name):
    found = ignored(name)
    listed = {key for key in notes("CHANGES_NOTHING") if key.partition(".")[0] == name}
    unlisted = {key: settings for key, settings in found.items() if key not in listed}
    assert not unlisted, f"ignored: {unlisted}; mend it, or give the reason in CHANGES_NOTHING"
    assert listed <= found.keys(), f"{listed - found.keys()} no longer belong in CHANGES_NOTHING"
