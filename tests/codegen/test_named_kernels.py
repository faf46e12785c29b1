"""Ops that name an existing function as their kernel, or share another op's slots."""

import json
import pickle

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

import ndops
from ndops.testing import check_op

BESSEL = """
opList {
  name: "bessel"
  kernel: "scipy.special.jv"
  argDescriptor { name: "order" argType: INPUT_TENSOR dtypes: FLOATS shape: "" gradient: "0" }
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: FLOATS
                  gradient: "grad * (bessel(order - 1, x) - bessel(order + 1, x)) / 2" }
  argDescriptor { name: "output" argType: OUTPUT_TENSOR like: "x" }
}
"""
SHARED = """
kernelModule: "kernels"
opList {
  name: "first" customSlots: true
  argDescriptor { name: "x" argType: INPUT_TENSOR }
  argDescriptor { name: "n" argType: INT64 }
  argDescriptor { name: "output" argType: OUTPUT_TENSOR like: "x" }
}
opList {
  name: "second" customSlots: true slotsLike: "first" kernel: "first"
  argDescriptor { name: "y" argType: INPUT_TENSOR }
  argDescriptor { name: "n" argType: INT64 }
  argDescriptor { name: "output" argType: OUTPUT_TENSOR like: "y" }
}
"""
KERNELS = """
from ndops.kernel_tools import Slots

def first(x, n):
    return x * n

def first_decode(descriptor, slots):
    return dict(zip(descriptor.inputs, slots.inputs), n=-slots.i_args[0])

def first_encode(descriptor, arguments):
    return Slots([arguments[name] for name in descriptor.inputs], [-arguments["n"]])
"""


def test_an_existing_function_is_given_the_arguments_by_position(project):
    package, x = project.load(BESSEL), np.array([0.5, 2.0])
    assert_allclose(package.base.bessel(1, x), scipy.special.jv(1, x))
    graph = ndops.Graph()
    y = package.base.bessel(1, graph.placeholder("x", (None,), "float64")).rename("y")
    assert_allclose(pickle.loads(pickle.dumps(graph)).run({"x": x})["y"], scipy.special.jv(1, x))
    assert_allclose(graph.gradients({"x": x}, y.sum(), ["x"])["x"], scipy.special.jvp(1, x))
    with pytest.raises(ndops.OpError, match="order must have shape"):
        package.base.bessel([1, 2], x)


def test_a_named_kernel_comes_before_the_definition(project):
    schema = BESSEL.replace('like: "x"', 'definition: "x"')
    assert_allclose(project.load(schema).base.bessel(1, 2.0), scipy.special.jv(1, 2))


def test_two_ops_share_a_kernel_and_their_slots(project):
    project.write("kernels.py", KERNELS)
    assert "function" not in project.generate(SHARED)
    package = project.load()
    op = package.ops.Second(np.array([1.0, 2.0]), 3)
    assert op.i_args == (-3,) and ndops.execute(op)[0].tolist() == [3, 6]
    check_op(op)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (BESSEL.replace("scipy.special.jv", "jv"), "kernel must name a function"),
        (BESSEL.replace("special.jv", "special.jv(0)"), "kernel must name a function"),
        (SHARED.replace('slotsLike: "first"', 'slotsLike: "third"'), "slotsLike names no op"),
    ],
)
def test_a_mistake_is_reported(project, schema, message):
    assert message in project.generate(schema, status=2)


def test_a_kernel_that_is_not_there_is_reported(project):
    project.write("kernels.py", KERNELS)
    schema = SHARED.replace('kernel: "first"', 'kernel: "fist"')
    assert "def fist(y: np.ndarray, n: int)" in project.generate(schema)
    with pytest.raises(ndops.MissingKernelError, match="def fist"):
        project.load().base.second([1.0], 2)
    assert "fist, the kernel of base.second, is missing" in project.generate(
        schema, "--strict", status=1
    )
    assert "kernels.py: appended 1 stub: fist" in project.generate(schema, "--stubs", "--strict")


def test_a_package_that_is_not_installed_gets_no_stub(project):
    schema = BESSEL.replace("scipy.special", "not_installed")
    output = project.generate(schema, "--stubs", "--strict", status=1)
    assert "not_installed.jv, the kernel of base.bessel, is not found" in output
    assert not list(project.folder.glob("not_installed*"))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("order", "takes only 1 that way"),
        ("order, *, x", "takes only 1 that way"),
        ("v, z, terms", "also requires terms"),
        ("x, order", "is given order, x by position, but takes x, order"),
    ],
)
def test_a_kernel_must_take_the_arguments_in_order(project, parameters, message):
    schema = BESSEL.replace("scipy.special", "kernels")
    project.write("kernels.py", f"def jv({parameters}): return 0")
    assert message in project.generate(schema, "--strict", status=1)
    project.write("kernels.py", "def jv(v, x, /, terms=9): return 0")
    project.generate(schema, "--strict")


def test_shared_functions_for_slots_must_exist_and_fit(project):
    project.write("kernels.py", "def first(x, n): return x")
    assert "the encoder of base.second, is missing" in project.generate(
        SHARED, "--strict", status=1
    )
    project.write("kernels.py", "def first(x, n): return x\ndef first_encode(x, n): return x")
    assert "the encoder of base.second, requires x" in project.generate(
        SHARED, "--strict", status=1
    )


def test_an_encoder_is_given_an_argument_that_is_named_descriptor(project):
    encoder = "def first_encode(descriptor, n): return Slots([descriptor], [2 * n])"
    project.write("kernels.py", f"from ndops.kernel_tools import Slots\n{encoder}")
    package = project.load(SHARED.replace('"x"', '"descriptor"'))
    assert package.ops.First(np.ones(2), 3).i_args == (6,)


def test_diff_tells_that_slots_are_no_longer_shared(project):
    project.write("old.pbtxt", SHARED)
    project.write("new.pbtxt", SHARED.replace('slotsLike: "first"', ""))
    assert "no longer shares the slots" in project.ndops("diff", "old.pbtxt", "new.pbtxt", status=1)


def test_diff_tells_that_the_kernel_is_another(project):
    project.write("old.pbtxt", BESSEL)
    project.write("new.pbtxt", BESSEL.replace("special.jv", "special.iv"))
    command = "diff", "old.pbtxt", "new.pbtxt", "--format", "json"
    change = next(
        one for one in json.loads(project.ndops(*command, status=1)) if "kernel" in one["message"]
    )
    assert "scipy.special.jv to scipy.special.iv" in change["message"]
    assert change["impact"] == "changes values"


def test_a_ufunc_never_takes_a_surplus_input_for_its_output(project):
    package = project.load(BESSEL.replace("scipy.special.jv", "numpy.sin"))
    order, x = np.array(1.0), np.array([0.5, 2.0])
    for call in (package.base.bessel, lambda *given: ndops.execute(package.ops.Bessel(*given))):
        with pytest.raises(ndops.OpError, match="sin takes 1 inputs, but the op has 2"):
            call(order, x)
    assert x.tolist() == [0.5, 2.0]


def test_a_function_of_a_module_with_no_file_is_not_missed(project):
    project.generate(BESSEL.replace("scipy.special.jv", "builtins.pow"), "--strict")
