"""Sample calls of every op, which the catalogue-wide tests walk.

A family's test module lists them in `samples()`. An op with none there is sampled from
the example in its schema, so no op escapes those tests.
"""

import contextlib
import doctest
import functools
import importlib
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import ndops
from ndops_runtime.values.dtypes import is_float

KERNEL_TESTS = Path(__file__).parents[1] / "kernels"
_DIFFERING = []


def family_of(name):
    """Such as "base/joining"."""
    module = ndops.op_class(name).descriptor.kernels._ndops_name
    return "/".join(module.split(".")[-2:])


def function_of(op):
    return getattr(getattr(ndops, op.namespace), op.function_name)


def _test_module(family):
    namespace, stem = family.split("/")
    if not (KERNEL_TESTS / namespace / f"test_{stem}.py").exists():
        return None
    return importlib.import_module(f"tests.kernels.{namespace}.test_{stem}")


@functools.cache
def notes(table):
    """The test modules' `DIFFERENCES` or `ND4J_CANNOT_RUN`, merged: a sentence by op name."""
    modules = map(_test_module, sorted({family_of(name) for name in ndops.op_names()}))
    return {name: text for module in modules for name, text in getattr(module, table, {}).items()}


def differs(op):
    """Mark a sample on which ndops gives another result than ND4J, on purpose."""
    _DIFFERING.append(op)
    return op


def is_differing(op):
    return any(op is each for each in _DIFFERING)


@functools.cache
def _listed(family):
    module = _test_module(family)
    return list(module.samples()) if hasattr(module, "samples") else []


def _from_example(name):
    cls, calls = ndops.op_class(name), []
    function = function_of(cls)

    def recording(*args, **kwargs):
        calls.append(cls(*args, **kwargs))
        return function(*args, **kwargs)

    with mock.patch.object(getattr(ndops, cls.namespace), cls.function_name, recording):
        scope = {}
        for example in doctest.DocTestParser().get_examples(function.__doc__):
            with contextlib.suppress(ndops.OpError):
                exec(example.source, scope)
    return calls


@functools.cache
def samples_of(name):
    own = [op for op in _listed(family_of(name)) if op.op_name == name] or _from_example(name)
    # ND4J turns a number beside booleans into a boolean, so such ops differ.
    parameters = own[0].descriptor.parameters
    has_number = any(each.kind in ("real", "scalar") for each in parameters)
    return [*own, on_booleans(own[0])] if takes_booleans(own[0]) and not has_number else own


def takes_booleans(op):
    return any(each.dtypes == "numbers_or_booleans" for each in op.descriptor.parameters)


def on_booleans(op):
    """The op with a mix of booleans for its numbers, or only true ones if it divides by them."""
    draw = np.random.default_rng(0)

    def mixed(array, parameter):
        is_data = parameter.dtypes in ("numbers_or_booleans", "any")
        return np.asarray(draw.random(array.shape) < 0.6) if is_data else array

    op = map_tensors(op, mixed)
    try:
        ndops.execute(op)
    except ndops.OpError:
        return map_tensors(op, lambda array, _: np.ones_like(array))
    return op


def each_op():
    """Test ids that `-k` can pick by namespace, family or op: "base/joining/concat"."""
    names = [pytest.param(name, id=f"{family_of(name)}/{name}") for name in ndops.op_names()]
    return pytest.mark.parametrize("name", names)


def is_random(op):
    return any(parameter.kind == "seed" for parameter in op.descriptor.parameters)


def map_tensors(op, change):
    """The op with `change(array, parameter)` in place of each of its tensors."""
    changes = {}
    for parameter in op.descriptor.parameters:
        value = op.arguments[parameter.name]
        if parameter.kind == "tensor" and value is not None:
            changes[parameter.name] = (
                [change(each, parameter) for each in value]
                if parameter.many
                else change(value, parameter)
            )
    return op.replace(**changes)


def with_floats(op, dtype):
    def converted(array, parameter):
        is_data = is_float(array.dtype) and parameter.dtypes != "indices"
        return array.astype(dtype) if is_data else array

    return map_tensors(op, converted)


def rebuilt(op, package=ndops, name=None, inputs=None):
    """The op, built again from its slots."""
    return (
        package.DynamicCustomOp.builder(name or op.op_name)
        .add_inputs(*(op.inputs if inputs is None else inputs))
        .add_integer_arguments(*op.i_args)
        .add_floating_point_arguments(*op.t_args)
        .add_boolean_arguments(*op.b_args)
        .add_data_type_arguments(*op.d_args)
        .add_string_arguments(*op.s_args)
        .build()
    )


def assert_same_results(actual, expected, tolerance=1e-5):
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, expected, strict=True):
        if isinstance(wanted, ndops.TensorList):
            assert [each is None for each in got.elements] == [
                each is None for each in wanted.elements
            ]
            assert_same_results(
                *([a for a in each.elements if a is not None] for each in (got, wanted))
            )
            continue
        assert type(got) is np.ndarray
        assert got.shape == wanted.shape
        assert got.dtype == wanted.dtype or got.dtype.kind == wanted.dtype.kind == "U"
        if is_float(wanted.dtype):
            slack = max(tolerance, 2e-2 * (wanted.itemsize == 2))
            np.testing.assert_allclose(
                got.astype(float), wanted.astype(float), rtol=slack, atol=slack
            )
        else:
            np.testing.assert_array_equal(got, wanted)
