"""Sample calls of every op, which the catalogue-wide tests walk.

A family's test module lists them in `samples()`. An op with none there is sampled from
the example in its schema, so no op escapes those tests.
"""

import functools
import importlib
import re
from pathlib import Path

import numpy as np
import pytest

import ndops
from ndops_runtime.testing.comparing import assert_same_results as assert_same_results
from ndops_runtime.testing.examples import run_example
from ndops_runtime.testing.variants import built_with_options, map_tensors
from ndops_runtime.testing.variants import is_random as is_random
from ndops_runtime.testing.variants import with_floats as with_floats
from ndops_runtime.values.dtypes import is_float

KERNEL_TESTS = Path(__file__).parents[1] / "kernels"
_DIFFERING = []
_FAMILIES = {
    name: f"{path.parent.name}/{path.stem}"
    for path in (Path(__file__).parents[2] / "schema" / "ops").glob("*/*.pbtxt")
    for name in re.findall(r'opList \{\s*name: "([^"]+)"', path.read_text())
}


def family_of(name):
    """The schema file that declares the op, such as "base/joining"."""
    return _FAMILIES[ndops.op_class(name).descriptor.name]


def nd4j_op_names():
    """Without the catalogue's extensions, which real ND4J cannot be asked about."""
    return [name for name in ndops.op_names() if not ndops.op_class(name).descriptor.is_extension]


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
    return any(op is differing for differing in _DIFFERING)


@functools.cache
def _listed(family):
    module = _test_module(family)
    return list(module.samples()) if hasattr(module, "samples") else []


@functools.cache
def samples_of(name):
    own = [op for op in _listed(family_of(name)) if op.op_name == name]
    own = own or run_example(ndops.op_class(name)).calls
    # ND4J turns a number beside booleans into a boolean, so such ops differ.
    parameters = own[0].descriptor.parameters
    has_number = any(parameter.kind in ("real", "scalar") for parameter in parameters)
    return [*own, on_booleans(own[0])] if takes_booleans(own[0]) and not has_number else own


def is_data(array, parameter):
    """Whether a tensor is floats that the op computes with, so that it may have a gradient."""
    return is_float(array.dtype) and parameter.dtypes not in ("indices", "booleans")


def takes_booleans(op):
    return any(parameter.dtypes == "numbers_or_booleans" for parameter in op.descriptor.parameters)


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


def rebuilt(op, package=ndops, name=None, inputs=None):
    """The op built from its slots, with another package, name or inputs if they are given."""
    builder = package.DynamicCustomOp.builder(name or op.op_name)
    return built_with_options(op, builder.add_inputs(*(op.inputs if inputs is None else inputs)))
