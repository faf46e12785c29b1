"""Every op on data as people really have it: long, extreme, of mixed integers, or with a NaN.

The calls are made from the samples. A family's test module lists the exceptions, each with its
reason, in the table that a test names. An entry that is no longer needed fails.
"""

import contextlib
import functools
import itertools
import subprocess
import sys

import numpy as np
import pytest

import ndops
from ndops_runtime.values.dtypes import is_float
from tests.support.samples import (
    each_op,
    is_data,
    is_random,
    map_tensors,
    notes,
    samples_of,
    with_floats,
)
from tests.support.schemas import ROOT

pytestmark = pytest.mark.filterwarnings("ignore")

LENGTH = 20_000
MOST_ELEMENTS = 400_000
TOLERANCES = {np.float32: 2e-5, np.float16: 1e-2}
SCALES = {np.float32: (1e20, 1e-25), np.float16: (300, 1e-4)}  # their squares leave the range


def holds_unless_listed(table):
    """Make a test of every op from a function that yields one op's faults."""

    def decorate(find_faults):
        @each_op()
        @functools.wraps(find_faults)
        def test(name):
            fault = next(find_faults(name), None)
            if name in notes(table):
                assert fault, f"{name} no longer belongs in {table}"
            else:
                assert not fault, f"{fault}; mend it, or give the reason in {table}"

        return test

    return decorate


def fixed_samples(name):
    return [op for op in samples_of(name) if not is_random(op)]


def tensors_of(op):
    found = []
    map_tensors(op, lambda array, parameter: found.append((array, parameter)) or array)
    return found


def with_one_tensor(op, position, changed):
    arrays = [array for array, _ in tensors_of(op)]
    arrays[position] = changed
    return map_tensors(op, lambda *_: arrays.pop(0))


def outcome(op):
    """The arrays that the op gives, or None if it refuses."""
    try:
        return [result for result in ndops.execute(op) if isinstance(result, np.ndarray)]
    except ndops.OpError:
        return None


def slopes(op):
    """The gradients of a weighted sum of the op's results, or None if it has none."""
    graph, names = ndops.Graph(), []

    def weight(array, parameter):
        if not is_data(array, parameter):
            return array
        names.append(f"input {len(names)}")
        return graph.variable(names[-1], array)

    with contextlib.suppress(ndops.OpError):
        outputs = [output for output in graph.apply(map_tensors(op, weight)) if is_loss(output)]
        losses = [
            output * np.resize([1, -0.625, 0.375], output.shape).tolist() for output in outputs
        ]
        return list(graph.gradients({}, losses, names).values()) if losses and names else None
    return None


def is_loss(output):
    return is_float(output.dtype) and output.spec.size


def precision_faults(op, dtype, compute=outcome):
    """Where the call in `dtype` strays from the same call in float64, though the result fits."""
    narrow = with_floats(op, dtype)
    wide = compute(with_floats(narrow, np.float64))
    found = compute(narrow) if wide else None
    limits = np.finfo(dtype)
    for got, wanted in zip(found or (), wide or (), strict=bool(found)):
        if got.dtype != dtype or got.shape != wanted.shape:
            continue
        size = np.abs(wanted).max(initial=0)
        error = np.abs(got.astype(np.float64) - wanted).max(initial=0)
        slack = TOLERANCES[dtype] * size + 8 * float(limits.smallest_subnormal)
        if size < limits.max and not error <= slack:
            yield f"{narrow} is off by {error:.3g} in results of up to {size:.3g}"


def lengthened(op, size, copies):
    """The op with each place repeated, along every tensor's first axis of that size."""

    def repeated(array, parameter):
        # A window that grew with its image would make the work quadratic.
        is_window = array.ndim > 2 and "weights" in parameter.name
        grows = size in array.shape and not is_window
        return array.repeat(copies, array.shape.index(size)) if grows else array

    return map_tensors(op, repeated)


def long_calls(op):
    """One for each axis that the op lets grow, with no more than linear growth of its results."""
    tensors = tensors_of(op)
    for size in sorted(
        {n for tensor in tensors if is_data(*tensor) for n in tensor[0].shape} - {0}
    ):
        probes = [lengthened(op, size, copies) for copies in (2, 4)]
        results = [outcome(probe) for probe in probes]
        if not all(results) or len(results[0]) != len(results[1]):
            continue
        small, large = (sum(result.size for result in listed) for listed in results)
        elements = large + sum(array.size for array, _ in tensors_of(probes[1]))
        if large <= 2.5 * small:
            yield lengthened(op, size, min(LENGTH // size, 4 * MOST_ELEMENTS // elements))


@each_op()
def test_long_inputs(name):
    """Those in `NOT_CHECKED_WHEN_LONG` are not run: they take long, or BLAS decides their error."""
    for sample in () if name in notes("NOT_CHECKED_WHEN_LONG") else fixed_samples(name)[:3]:
        for op, dtype in itertools.product(long_calls(sample), TOLERANCES):
            assert not list(precision_faults(op, dtype))


def fits(results, dtype):
    sizes = [np.abs(result).max(initial=0) for result in results if is_float(result.dtype)]
    return all(size == 0 or np.finfo(dtype).tiny < size < np.finfo(dtype).max for size in sizes)


def extreme_calls(op):
    """With each tensor scaled, and with both of a pair, as long as all results fit."""
    positions = [at for at, tensor in enumerate(tensors_of(op)) if is_data(*tensor)]
    choices = [[at] for at in positions] + ([positions] if len(positions) == 2 else [])
    for chosen, dtype in itertools.product(choices, SCALES):
        for scale in SCALES[dtype]:
            call = with_floats(op, np.float64)
            for at in chosen:
                call = with_one_tensor(call, at, np.asarray(tensors_of(call)[at][0] * scale))
            if fits(outcome(call) or (), dtype):
                yield call, dtype


@holds_unless_listed("WRONG_WHEN_EXTREME")
def test_extreme_inputs(name):
    for sample in fixed_samples(name)[:2]:
        for op, dtype in extreme_calls(sample):
            yield from precision_faults(op, dtype)


@holds_unless_listed("GRADIENT_WRONG_WHEN_EXTREME")
def test_gradients_at_extreme_inputs(name):
    for sample in fixed_samples(name)[:1]:
        if sample.namespace != "grad" and not sample.descriptor.no_gradient:
            for op, dtype in extreme_calls(sample):
                yield from precision_faults(op, dtype, slopes)


@holds_unless_listed("HIDES_NAN")
def test_a_nan_shows(name):
    """If the results follow an element, and are floats, they cannot be numbers when it is NaN."""
    for op in fixed_samples(name)[:3]:
        for position, (array, parameter) in enumerate(tensors_of(op)):
            # A gradient op need not repeat what its forward op shows.
            is_forward = op.namespace == "grad" and not parameter.name.startswith("grad_")
            if is_forward or not is_data(array, parameter) or not array.size:
                continue
            results = []
            for value in (np.nan, -9, 0.25, 9):
                changed = array.copy()
                changed.flat[0] = value
                found = outcome(with_one_tensor(op, position, changed))
                results.append(found and [result for result in found if is_float(result.dtype)])
            with_nan, *others = results
            follows = len({str([r.tobytes() for r in found]) for found in others if found}) > 1
            if follows and with_nan and not any(np.isnan(result).any() for result in with_nan):
                yield f"{op} hides a NaN in {parameter.name}"


def in_graph(op):
    graph, feeds = ndops.Graph(), {}

    def placeholder(array, _):
        name = f"input {len(feeds)}"
        feeds[name] = array
        return graph.placeholder(name, array.shape, array.dtype)

    with contextlib.suppress(ndops.OpError):
        return list(graph.run(feeds, graph.apply(map_tensors(op, placeholder))).values())
    return None


def by_function(op):
    with contextlib.suppress(ndops.OpError):
        found = getattr(getattr(ndops, op.namespace), op.function_name)(**op.arguments)
        listed = found if isinstance(found, (tuple, list)) else [found]
        return [result for result in listed if isinstance(result, np.ndarray)]
    return None


def with_integers(op, dtype):
    def change(array, parameter):
        is_number = array.dtype.kind in "fiu" and parameter.dtypes not in ("indices", "booleans")
        return (np.abs(np.nan_to_num(array)) % 3 + 1).astype(dtype) if is_number else array

    return map_tensors(op, change)


def mixed_calls(op):
    """Pairs of one call: in uint8 but for one argument that holds more, and all in int64."""
    narrow, wide = with_integers(op, np.uint8), with_integers(op, np.int64)
    for position, (array, _) in enumerate(tensors_of(narrow)):
        if position and array.dtype == np.uint8:
            beyond = array.astype(np.int64) + 256
            yield tuple(with_one_tensor(call, position, beyond) for call in (narrow, wide))
    for parameter in op.descriptor.parameters:
        if parameter.kind in ("scalar", "real") and not (parameter.many or parameter.width):
            for beyond in (257, np.int64(257)):
                yield tuple(call.replace(**{parameter.name: beyond}) for call in (narrow, wide))


@holds_unless_listed("WRAPS_INTEGERS")
def test_mixed_integers_go_by_value_or_are_refused(name):
    for sample in fixed_samples(name)[:3]:
        with contextlib.suppress(ndops.OpError):  # the op takes no integers
            for mixed, wide in mixed_calls(sample):
                expected = outcome(wide)
                for route in (outcome, by_function, in_graph) if expected else ():
                    found = route(mixed)
                    if found and not all(map(is_same, found, expected)):
                        yield f"{mixed} gives {found} through {route.__name__}, not {expected}"


def is_same(found, expected):
    return found.shape == expected.shape and np.allclose(found, expected, equal_nan=True)


@functools.cache
def absurd_faults():
    """By op name. The process starts anew after each op that ends it."""
    faults, names = {}, list(ndops.op_names())
    while names:
        command = [sys.executable, "-m", "tests.support.absurd", *names]
        run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
        assert run.stdout, run.stderr
        for line in run.stdout.splitlines():
            if not line.startswith("\t"):
                name = names.pop(0)
            else:
                faults.setdefault(name, line.strip())
        if run.returncode:
            faults[name] = f"it hung or died, with status {run.returncode} {run.stderr[-300:]}"
    return faults


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_absurd_options_are_refused_at_once():
    assert not absurd_faults()
