"""ndops gives the answers that real ND4J gave. No JVM is needed."""

import pytest

import ndops
from tests.support.samples import assert_same_results, each_op, is_random, notes, samples_of

from .calls import agreed, array_from, op_from, recordings

TOLERANCE = 1e-4  # ND4J works some float64 functions and constants out in float32


def assert_agrees(call, results):
    assert_same_results(results, [array_from(each) for each in call["outputs"]], TOLERANCE)


@each_op()
def test_recorded_calls_agree(name):
    for call in agreed(name):
        op = op_from(call)
        try:
            assert_agrees(call, ndops.execute(op))
        except AssertionError as error:
            raise AssertionError(f"{op!r} is not what ND4J gave: {error}") from None
    if not (is_random(samples_of(name)[0]) or ndops.op_class(name).descriptor.is_extension):
        has_reason = name in notes("ND4J_CANNOT_RUN")
        assert (len(agreed(name)) >= 3) != has_reason, "record three calls, or else say why not"


@each_op()
def test_calls_that_are_said_to_differ_do_and_are_explained(name):
    for call in recordings().get(name, ()):
        if call.get("differs"):
            assert name in notes("DIFFERENCES")
        if call.get("differs") and "outputs" in call:
            results = ndops.execute(op_from(call))
            with pytest.raises(AssertionError):
                assert_agrees(call, results)
