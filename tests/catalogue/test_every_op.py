"""What must hold for every op of the catalogue, checked on its samples."""

import doctest

import ml_dtypes
import numpy as np
import pytest

import ndops
from ndops_runtime.api.testing import check_op
from ndops_runtime.signature.descriptor import REQUIRED
from ndops_runtime.testing.comparing import assert_specs_fit
from ndops_runtime.testing.variants import with_fixed_seed
from ndops_runtime.values.dtypes import is_float
from tests.support.samples import (
    each_op,
    function_of,
    is_random,
    map_tensors,
    notes,
    on_booleans,
    samples_of,
    takes_booleans,
    with_floats,
)


@each_op()
def test_example_runs(name):
    function = function_of(ndops.op_class(name))
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, name, None, 0)
    assert any(
        f".{function.__name__}(" in step.source and not step.exc_msg for step in example.examples
    )
    assert any(step.want for step in example.examples)
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(
        example, out=report.append
    )
    assert not outcome.failed, "".join(report)


@each_op()
def test_battery(name):
    assert samples_of(name)
    for op in samples_of(name):
        check_op(op, strict=True, skip=["gradient"] * (name in notes("SURROGATE_GRADIENTS")))


@each_op()
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_narrow_floats(name, dtype):
    """The first sample runs in each float type, and is near its float64 result."""
    op = with_floats(with_fixed_seed(samples_of(name)[0]), dtype)
    results = ndops.execute(op)
    assert_specs_fit(op.output_specs(), results)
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
    assert_specs_fit(op.output_specs(), results)
    for result, expected in zip(results, ndops.execute(counted), strict=True):
        np.testing.assert_array_equal(result, expected.astype(result.dtype))


def test_none_is_refused_for_a_required_tensor():
    for op in (samples_of(name)[0] for name in ndops.op_names()):
        given = {name: value for name, value in op.arguments.items() if name != "more_inputs"}
        for parameter in op.descriptor.parameters:
            if parameter.kind == "tensor" and parameter.default is REQUIRED:
                with pytest.raises(ndops.OpError):
                    function_of(op)(**given | {parameter.name: None})
