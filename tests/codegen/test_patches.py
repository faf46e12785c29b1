"""Adjusting another's schema without editing it: patches, include and exclude."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from tests.support.schemas import OUT, X, arg, op, scraped

THEIRS = "".join(
    [
        scraped("relu", inputs="input", t="cutoff", b="inPlace"),
        scraped("tanh", inputs="input", b="inPlace", d="dataType"),
        scraped("multiply", inputs="input y"),
        scraped("mystery", inputs="input"),
    ]
)
VALUES = np.array([-1.0, 0.25, 2.0])
MATRIX = np.array([[1.0, 2.0], [4.0, 8.0]])


def patch(name, *parts):
    return f'patch {{ name: "{name}" {" ".join(parts)} }}\n'


def change(name, fields):
    return f'argDescriptor {{ name: "{name}" {fields} }}'


def value_and_slope(function):
    graph = ndops.Graph()
    y = function(graph.variable("w", VALUES)).rename("y")
    return graph.run({}, y)["y"], graph.gradients({}, y)["w"]


def test_a_patch_keeps_what_it_does_not_set(project):
    project.write("schema/theirs.pbtxt", THEIRS)
    ours = patch("relu", 'doc: "Ours."', change("cutoff", "doubleValue: 0.5"))
    project.write("schema/a_patch.pbtxt", 'namespace: "unused"' + ours)
    project.ndops("generate", "schema", "-o", "pkg")
    relu = project.load().nn.relu
    assert relu.__doc__.startswith("Ours.")
    assert_array_equal(relu(VALUES), ndops.nn.relu(VALUES, cutoff=0.5))
    assert_array_equal(relu(VALUES, cutoff=0.0), ndops.nn.relu(VALUES))
    assert value_and_slope(relu)[1].tolist() == [0, 0, 1]


@pytest.mark.parametrize("parameters", ["input", "input, in_place, data_type", "input, **rest"])
def test_a_patchs_kernel_runs_with_the_catalogues_shapes_and_gradient(project, parameters):
    project.write("ours.py", f"def tanh({parameters}):\n    return input.clip(-1, 1)\n")
    tanh = project.load(THEIRS + patch("tanh", 'kernelModule: "ours"')).math.tanh
    assert_array_equal(tanh([-2, 0]), [-1.0, 0.0], strict=True)
    value, slope = value_and_slope(tanh)
    assert_array_equal(value, VALUES.clip(-1, 1))
    assert slope[1] == pytest.approx(0.94, abs=0.01)


def test_a_patchs_missing_kernel_says_what_to_write(project):
    assert "def tanh(input: np.ndarray" in project.generate(
        THEIRS + patch("tanh", 'kernelModule: "absent"')
    )
    with pytest.raises(ndops.MissingKernelError, match=r"def tanh\(input, in_place, data_type\)"):
        project.load().math.tanh(VALUES)


def test_a_patch_can_give_rules_and_definitions(project):
    project.write("ours.py", "def relu(input):\n    return input.sum()\n")
    package = project.load(
        THEIRS
        + patch("multiply", change("y", 'gradient: "0"'))
        + patch("tanh", change("outputs", 'definition: "reduce_sum(input * input)"'))
        + patch("mystery", change("outputs", 'definition: "3 * input"'))
        + patch("relu", 'kernelModule: "ours" shapeRule: "reduce" noGradient: "We say so."')
    )
    assert_array_equal(value_and_slope(lambda w: package.math.multiply(w, w))[1], VALUES)
    value, slope = value_and_slope(package.math.tanh)
    assert value == package.math.tanh(VALUES) == VALUES @ VALUES
    assert_allclose(slope, 2 * VALUES)
    assert package.base.mystery(2) == 6
    assert package.ops.Relu(VALUES).output_specs()[0].shape == ()
    with pytest.raises(ndops.MissingGradientError, match="We say so"):
        value_and_slope(package.nn.relu)


@pytest.mark.parametrize(
    "patches, message",
    [
        (patch("rellu", 'doc: "x"'), "no op 'rellu' to patch; did you mean relu?"),
        (patch("relu", change("cutof", "doubleValue: 1")), "no argument 'cutof' to patch"),
        (patch("relu", change("cutoff", 'stringValue: "a"')), "takes one doubleValue"),
        (patch("relu", change("cutoff", 'means: "cut"')), "means names none of its parameters"),
        (patch("relu", 'doc: "a"') + patch("relu", 'doc: "b"'), "doc is already patched at"),
    ],
)
def test_a_bad_patch_is_a_located_error(project, patches, message):
    said = project.generate(patches + THEIRS, status=2)
    assert message in said
    assert said.startswith(("ops.pbtxt:1:", "ops.pbtxt:2:", "ops.pbtxt:6:"))


def test_include_and_exclude_choose_by_schema_name(project):
    broken = op("broken", arg("x", "INPUT_TENSOR", -1))
    project.generate(THEIRS + broken, "--include", "m*", "--include", "tanh", "--exclude", "mys*")
    assert project.load().op_names() == ["multiply", "tanh"]
    assert "did you mean relu" in project.generate(THEIRS, "--include", "rellu", status=2)
    assert "leaves no op" in project.generate(THEIRS, "--exclude", "*", status=2)


def test_a_formula_may_call_an_excluded_op_only_if_the_catalogue_runs_it(project):
    user = op("user", X, arg("y", "OUTPUT_TENSOR", 0, 'definition: "relu(x)"'))
    project.generate(THEIRS + user, "--include", "user")
    assert project.load().base.user(-1.0) == 0
    own = op("relu", 'kernelModule: "ours"', X, OUT)
    said = project.generate(user + own, "--include", "user", status=2)
    assert "ops.pbtxt:4:64: error: user: the definition of y: it needs relu" in said


@pytest.mark.parametrize("name", ["dimension", "axis"])
@pytest.mark.parametrize("axis", [0, -1])
def test_a_patched_default_gives_way_to_any_of_its_names(project, name, axis):
    theirs = scraped("softmax", inputs="input", i="dimension")
    softmax = project.load(
        theirs + patch("softmax", change("dimension", "int64Value: 0"))
    ).nn.softmax
    assert_array_equal(softmax(MATRIX), ndops.nn.softmax(MATRIX, axis=0))
    assert_array_equal(softmax(MATRIX, **{name: axis}), ndops.nn.softmax(MATRIX, axis=axis))


@pytest.mark.parametrize("taken", ["trans_y", "transpose_y"])
def test_a_patchs_kernel_hears_an_option_under_any_name_or_the_call_is_refused(project, taken):
    project.write("ours.py", f"def matmul(x, y, {taken}): return x @ (y.T if {taken} else y)")
    theirs = scraped("matmul", inputs="x y", i="transX transY")
    matmul = project.load(theirs + patch("matmul", 'kernelModule: "ours"')).linalg.matmul
    assert_array_equal(matmul(MATRIX, MATRIX, trans_x=False), MATRIX @ MATRIX)
    for name in ("trans_y", "transpose_y"):
        assert_array_equal(matmul(MATRIX, MATRIX, **{name: True}), MATRIX @ MATRIX.T)
    with pytest.raises(ndops.OpError, match="its kernel does not take alpha"):
        matmul(MATRIX, MATRIX, alpha=2.0)


def test_a_patchs_kernel_hears_a_pair_whole_and_in_its_parts(project):
    kernel = "def upsampling2d(input, factor_h, factor_w, factor):\n"
    kernel += "    assert tuple(factor) == (factor_h, factor_w)\n"
    project.write("ours.py", kernel + "    return input.repeat(factor_h, 1).repeat(factor_w, 2)\n")
    theirs = scraped("upsampling2d", inputs="input", i="factorH factorW")
    ours = patch("upsampling2d", 'kernelModule: "ours"')
    upsample = project.load(theirs + ours).cnn.upsampling2d
    images = MATRIX.reshape(1, 2, 2, 1)
    expected = ndops.cnn.upsampling2d(images, (2, 3))
    assert_array_equal(upsample(images, factor_h=2, factor_w=3), expected)
    assert_array_equal(upsample(images, factor=(2, 3)), expected)
