"""`ndops test --strict` with no example: it passes right ops, and fails wrong ones."""

import numpy as np
import pytest

import ndops
from ndops.testing import check_op
from ndops_runtime.testing.verdicts import examine_class
from tests.support.schemas import op, unnumbered


def tensor(name, shape, gradient="", more="dtypes: FLOATS"):
    slope = f'gradient: "{gradient}"' if gradient else ""
    return unnumbered(name, "INPUT_TENSOR", f'shape: "{shape}" {slope} {more}')


def output(shape=None, formula="", more="", name="out"):
    stated = "" if shape is None else f'shape: "{shape}"'
    definition = f'definition: "{formula}"' if formula else ""
    return unnumbered(name, "OUTPUT_TENSOR", f"{stated} {definition} {more}")


X, MATRIX, SAME = tensor("x", "... d"), tensor("x", "n m"), output("... d")
NO_GRADIENT = 'noGradient: "None."'
OPTIONAL, LIST = "argOptional: true", "isArray: true"
KEEP = tensor("keep", "d", more="dtypes: BOOLEANS")
MODE = unnumbered("mode", "STRING", 'choice: ["a", "b"] stringValue: "a"')
FLAG = unnumbered("flag", "BOOL", "boolValue: false")
SCALE = unnumbered("scale", "DOUBLE", OPTIONAL)
BIAS = tensor("bias", "d", more=OPTIONAL)
WINDOW = (
    unnumbered("size", "INT64") + unnumbered("hop", "INT64") + 'require: "0 < hop <= size <= t"'
)

# Each has its schema, and then its kernel's signature and result, if it has a kernel.
RIGHT = {
    "logarithm": [X + output("... d", "log(x)")],
    "above one": [X + output("... d", "acosh(x)")],
    "definite": [tensor("x", "n n") + output("n n", "cholesky((x + x.T) / 2)")],
    "indices": [MATRIX + tensor("at", "k", more="dtypes: INDICES") + output("k m", "x[at]")],
    "undeclared indices": [
        MATRIX + tensor("at", "k", more="") + NO_GRADIENT + output("k m"),
        "x, at: x[at]",
    ],
    "large size": [X + 'require: "d % 64 == 0"' + output("... d//64", "x[..., ::64]")],
    "tied sizes": [
        MATRIX + tensor("y", "k") + 'require: "k == n * m"' + output("k", "x.reshape(-1) * y")
    ],
    "arithmetic": [X + tensor("y", "2*d+1") + output("... d", "x * y[1::2]")],
    "windows": [
        tensor("x", "t") + WINDOW + NO_GRADIENT + output("(t-size)//hop+1 size"),
        "x, size, hop: np.lib.stride_tricks.sliding_window_view(x, size)[::hop].copy()",
    ],
    "long window": [
        tensor("x", "t")
        + unnumbered("size", "INT64", "int64Value: 4000")
        + 'require: "0 < size <= t"'
        + output("size", "x[:size]")
    ],
    "unstated least size": [X + output("...", "x[..., 20]")],
    "spread": [X + output("...", "sqrt(((x - x.mean(axis=-1, keepdims=True)) ** 2).sum(axis=-1))")],
    "far options": [
        X
        + unnumbered("eps", "DOUBLE")
        + unnumbered("rate", "INT64")
        + 'require: "0 < eps < 0.01; rate >= 8000"'
        + output("... d", "x * eps * rate")
    ],
    "axis": [MATRIX + unnumbered("axis", "INT64") + output("n m", "cumsum(x, axis=axis)")],
    "rate": [
        X + unnumbered("rate", "DOUBLE", "doubleValue: 0.5") + output("... d", "dropout(x, rate)")
    ],
    "noise": [X + output("... d", "x * normal(x.shape).astype(x.dtype)")],
    "none default": [X + SCALE + output("... d", "x if scale is None else x * scale")],
    "values tell": [tensor("x", "n") + NO_GRADIENT + output("?"), "x: x[x > 0]"],
    "mask": [X + KEEP + output("... d", "select(keep, x, -inf)")],
    "added mask": [X + KEEP + output("... d", "x + select(keep, 0 * x, -1e9)")],
    "known rank": [tensor("x", "*b d") + output("*b d", "x * x.ndim + x.reshape([*b, d])")],
    "fixed size": [tensor("x", "n n") + output("n n", "x * tri(n).astype(x.dtype)")],
    "tiny": [tensor("x", "... d", "grad * 2e-9 * x") + SAME, "x: 1e-9 * x * x"],
    "huge": [X + output("... d", "exp(20 * x)")],
    "flat": [X + output("... d", "tanh(40 * x) + (x - x.mean(axis=-1, keepdims=True)).sum()")],
    "scalar": [tensor("x", "") + output("", "x * x")],
    "no inputs": [unnumbered("n", "INT64") + output("n", "range(0, n) / n")],
    "last sample": [tensor("x", "... t") + NO_GRADIENT + output("..."), "x: x[..., -1]"],
    "lists": [
        tensor("bias", "n", more=OPTIONAL)
        + tensor("ps", "n", more=LIST)
        + tensor("gs", "n", more=LIST)
        + output("n", "ps[0] if bias is None else ps[0] + bias", name="first")
        + output("n", "[p * g for p, g in zip(ps, gs)]", LIST)
    ],
    "list option": [
        tensor("x", "... 3") + unnumbered("mean", "DOUBLE", LIST) + output("... 3", "x - mean")
    ],
}
WRONG = {
    "transposed": [MATRIX + NO_GRADIENT + output("n m"), "x: x.T"],
    "transposed formula": [MATRIX + output("n m", "x.T")],
    "only square": [MATRIX + NO_GRADIENT + output("n m"), "x: x + x.T"],
    "odd sizes": [X + output("... d//2", "x[..., ::2]")],
    "one choice": [tensor("x", "... d", "grad") + MODE + SAME, "x, mode: x * (1 + (mode == 'b'))"],
    "two switches": [
        X + MODE + FLAG + output("... d", "x"),
        "x, mode, flag: x * (1 + (flag and mode == 'b'))",
    ],
    "input ignored": [
        X + BIAS + output("... d", "x if bias is None else x + bias"),
        "x, bias: x + 0",
    ],
    "input needed": [X + BIAS + NO_GRADIENT + SAME, "x, bias: x + bias"],
    "option needed": [X + SCALE + NO_GRADIENT + SAME, "x, scale: x * scale"],
    "option ignored": [
        tensor("x", "... d", "grad") + unnumbered("a", "DOUBLE", "doubleValue: 1") + SAME,
        "x, a: a * x",
    ],
    "one batch axis": [X + NO_GRADIENT + SAME, "x: x - x.mean(axis=1)[:, None]"],
    "no broadcast": [
        X + tensor("y", "... d") + NO_GRADIENT + SAME,
        "x, y: np.stack([x, y]).sum(0)",
    ],
    "squeezed": [MATRIX + NO_GRADIENT + output("n"), "x: x.sum(1, keepdims=True).squeeze()"],
    "negative values": [tensor("x", "... d", "grad") + SAME, "x: abs(x)"],
    "large values": [tensor("x", "... d", "grad") + SAME, "x: np.minimum(x, 6)"],
    "tiny gradient": [tensor("x", "... d", "grad * 1e-9 * x") + SAME, "x: 1e-9 * x * x"],
    "huge gradient": [tensor("x", "... d", "grad * 1e9 * x") + SAME, "x: 1e9 * x * x"],
    "zero gradient": [tensor("x", "... d", "0") + SAME, "x: 1e-7 * x"],
    "tiny values": [X + output("... d", "x * 1e-7"), "x: x * 2e-7"],
    "masked gradient": [
        tensor("x", "... d", "select(keep, 2 * grad, 0)") + KEEP + SAME,
        "x, keep: np.where(keep, x, -np.inf)",
    ],
}


def class_of(project, schema, kernel=""):
    project.write("k.py", f"import numpy as np\nf = lambda {kernel}\n" if kernel else "")
    return project.load('kernelModule: "k"\n' + op("f", schema)).ops.F


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_op_passes(project, name):
    verdict = examine_class(class_of(project, *RIGHT[name]), strict=True, skip=())
    assert verdict.failures == [] and verdict.calls > 1


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_op_fails(project, name):
    (failure,) = examine_class(class_of(project, *WRONG[name]), strict=True, skip=()).failures
    assert "nothing checks it" not in failure


def test_what_no_draw_reaches_is_told_and_is_no_failure(project):
    kernel = (
        "def f(x, mode):\n  if mode == 'b' and x.any():\n    raise ValueError('not 0')\n  return x"
    )
    project.write("k.py", kernel)
    cls = project.load('kernelModule: "k"\n' + op("f", X, MODE, NO_GRADIENT, SAME)).ops.F
    verdict = examine_class(cls, strict=True, skip=())
    assert not verdict.failures and "not checked with mode='b'" in verdict.gaps[0]


def test_an_example_does_not_stand_in_for_the_draws(project):
    example = 'example: [">>> f(np.eye(2)).shape", "(2, 2)"]'
    cls = class_of(project, example + WRONG["only square"][0], WRONG["only square"][1])
    assert "[draws]" in examine_class(cls, strict=True, skip=["empty"]).failures[0]
    assert not examine_class(cls, strict=True, skip=["empty", "draws"]).failures


@pytest.mark.parametrize("x", [[1, 2], [1e-8, 3e-8], [1e8, 1.0], np.float16([0.5, 3])])
def test_the_gradient_is_judged_at_any_example(project, x):
    kernel = "x: np.sqrt(x.astype(np.result_type(x, np.float32))).astype(np.result_type(x, 1.0))"
    rule = 'shapeRule: "same"' + unnumbered("out", "OUTPUT_TENSOR")

    def call(by):
        slope = tensor("x", "n", f"grad / ({by} * out)", "dtypes: REALS")
        return class_of(project, slope + rule, kernel)(x)

    check_op(call(2), strict=True)
    with pytest.raises(AssertionError, match="central differences"):
        check_op(call(3))


def test_a_kernel_may_leave_the_rounding_of_16_bit_floats_to_ndops(project):
    kernel = "x: 2 * x.astype(np.promote_types(x.dtype, np.float32))"
    cls = class_of(project, tensor("x", "... d", "2 * grad") + SAME, kernel)
    check_op(cls(np.float16([[1.5, -2], [4, 0.01]])), strict=True)


def test_an_example_is_not_varied_beyond_the_conditions(project):
    example = 'example: [">>> f([1.0]).shape", "(1,)"] require: "not (flag and mode == \'b\')"'
    schema = example + unnumbered("x", "INPUT_TENSOR") + MODE + FLAG + output(None, "x * 2")
    verdict = examine_class(class_of(project, schema), strict=True, skip=())
    assert verdict == (3, [], [], [])


def test_saving_says_nothing_of_a_users_slots(project):
    graph, schema = ndops.Graph(), X + BIAS + tensor("gain", "d", more=OPTIONAL) + SAME
    x = graph.placeholder("x", (3,))
    graph.apply(class_of(project, schema, "x, bias, gain: x")(x, gain=x))
    with pytest.warns(UserWarning) as warnings:
        graph.save("graph.fb", java="warn")
    assert ["none of ND4J's ops" in str(one.message) for one in warnings] == [True]
