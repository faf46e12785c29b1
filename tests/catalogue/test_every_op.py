"""What must hold for every op of the catalogue, checked on its samples."""

import doctest

import ml_dtypes
import numpy as np
import pytest

import ndops
from ndops_runtime.values.dtypes import is_float
from tests.support.samples import (
    assert_same_results,
    each_op,
    function_of,
    is_random,
    map_tensors,
    on_booleans,
    rebuilt,
    samples_of,
    takes_booleans,
    with_floats,
)


def seeded(op):
    return op.replace(seed=7) if is_random(op) else op


def assert_specs_fit(op, results):
    specs = op.output_specs()
    assert len(specs) == len(results), op
    for spec, result in zip(specs, results, strict=True):
        assert spec.dtype == result.dtype or spec.dtype.kind == result.dtype.kind == "U", op
        if isinstance(result, np.ndarray):
            assert spec.shape == result.shape, op


@each_op()
def test_example_runs(name):
    function = function_of(ndops.op_class(name))
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, name, None, 0)
    assert any(
        f".{function.__name__}(" in each.source and not each.exc_msg for each in example.examples
    )
    assert any(each.want for each in example.examples)
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(
        example, out=report.append
    )
    assert not outcome.failed, "".join(report)


@each_op()
def test_function_class_and_slots_agree(name):
    assert samples_of(name)
    for op in map(seeded, samples_of(name)):
        expected = ndops.execute(op)
        result = function_of(op)(**op.arguments)
        listed = result if isinstance(result, (tuple, list)) else [result]
        assert_same_results([each for each in listed if each is not None], expected)
        again = seeded(rebuilt(op))
        assert type(again) is type(op)
        assert_same_results(ndops.execute(again), expected)


@each_op()
def test_specs_match_results(name):
    for op in map(seeded, samples_of(name)):
        assert_specs_fit(op, ndops.execute(op))


@each_op()
def test_strides_do_not_matter_and_inputs_are_not_written(name):
    def strided(array, _):
        view = np.stack([np.zeros_like(array.T), array.T], axis=-1)[..., 1].T
        view.flags.writeable = False
        return view

    for op in map(seeded, samples_of(name)):
        assert_same_results(ndops.execute(map_tensors(op, strided)), ndops.execute(op))


@each_op()
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_narrow_floats(name, dtype):
    """The first sample runs in each float type, and is near its float64 result."""
    op = with_floats(seeded(samples_of(name)[0]), dtype)
    results = ndops.execute(op)
    assert_specs_fit(op, results)
    if is_random(op) or name in ("bitcast", "hashcode"):  # these depend on the bits
        return
    for narrow, wide in zip(results, ndops.execute(with_floats(op, np.float64)), strict=True):
        if isinstance(narrow, np.ndarray) and is_float(narrow.dtype):
            scale = max(1.0, float(np.abs(wide[np.isfinite(wide)]).max(initial=0)))
            slack = 1e-3 if dtype is np.float32 else 5e-2
            np.testing.assert_allclose(narrow.astype(float), wide.astype(float), atol=slack * scale)


@pytest.mark.parametrize(
    "name", [name for name in ndops.op_names() if takes_booleans(ndops.op_class(name))]
)
def test_booleans_count_as_0_and_1(name):
    op = on_booleans(samples_of(name)[0])
    counted = map_tensors(op, lambda array, _: array.astype(int) if array.dtype == bool else array)
    results = ndops.execute(op)
    assert_specs_fit(op, results)
    for result, expected in zip(results, ndops.execute(counted), strict=True):
        np.testing.assert_array_equal(result, expected.astype(result.dtype))
