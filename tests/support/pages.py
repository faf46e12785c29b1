"""Write docs/coverage.md and docs/differences.md from the tests' own tables.

Run it with `make pages`.
"""

import textwrap

import ndops
from ndops_runtime.values.dtypes import is_float
from tests.oracle.calls import agreed
from tests.oracle.graphs import single_ops
from tests.support.exports import EXPORT_LIMITS, is_exported
from tests.support.samples import is_random, nd4j_op_names, notes, samples_of
from tests.support.schemas import ROOT

# The names in ND4J's schema of August 2024 that `op_class` does not find.
LEFT_OUT = {
    "Control flow, which [graphs](graphs.md#control-flow) hold as nodes of their own.": (
        "Switch switch enter exit loop_cond merge next_iteration"
    ),
    "Parts of libnd4j's own graph executor, with no kernel.": "Conditional Return Scope While",
    "Parts of SameDiff's machinery, not computations.": (
        "ExternalErrorsFn gradientbackwards invoke placeholder"
    ),
    "TensorFlow's checkpoint ops, which ND4J has no kernel for.": "restorev2 savev2",
    "Abstract Java classes.": (
        "grid_free meta_postulate meta_predicate meta_predicate_inverted meta_reduce "
        "pooling3dpool3dnew_bp somepoolingpool2d somepoolingpool2d_bp"
    ),
    "A Java class with no kernel behind it.": "maxout",
    "Test and debugging ops of libnd4j.": (
        "noop print_affinity testcustom testop2i2o testreduction"
    ),
}
# What `ndops scan` finds that the C++ reads, and the catalogue does not declare.
SLOTS_LEFT_OUT = {
    "`create_list` input 1": "ND4J reads it into a variable that it never uses.",
    "`strided_slice` dArg 0": "It converts the slice to another dtype; use `base.cast`.",
    "`cbow` bArg 1, `skipgram` bArgs 0 and 1": "ND4J reads them, and never uses them.",
}
GENERAL_DIFFERENCES = """\
ndops gives ND4J's results, except where ND4J has a plain bug. Each difference has a test of the
right value. These hold for every op:

- Indices are always checked, where ND4J reads or writes out of bounds.
- An integer array and a float array give floats, where ND4J truncates. So do integers alone in a
  function of real numbers, such as `math.atan2` or a loss.
- Integers of mixed dtypes are compared by value. A Python integer that does not fit the result's
  dtype raises `OpError`, and so does the absolute value of the lowest integer. Neither wraps round.
- A call by name has [NumPy's dtypes](calling-ops.md#dtypes), and slots keep ND4J's. So operands
  take the widest dtype, integer sums widen to 64 bits, means and norms of integers are float64,
  `range` and `linspace` widen where they must, and a fractional option beside integers is refused.
- Long float32 sums do not drift, and a norm, mean, spread or cosine that fits its dtype does not
  overflow on the way. A cosine stays within -1 and 1.
- In a graph, tied extremes of a segment share its gradient, and an infinite gradient stops at an
  inactive unit. The `_bp` ops of segments still give each tie all of it, as ND4J's do.
- An updater leaves a wider state wide beside a 16-bit gradient.
- A NaN shows in `math.percentile`, and on either side of the `amax` and `amin` ops of `legacy`.
- An integer division by zero raises `OpError`. So does one by False.
- In arithmetic, booleans count as 0 and 1. ND4J also turns numbers beside them into booleans, as in
  `legacy.add_scalar`, and steps on the way, as in `math.percentile`; ndops does not.
- Booleans are not indices. ND4J's `onehot` takes them.
- ND4J's empty array of rank 0 does not exist in NumPy. Its place is taken by shape `(0,)`.
- By name, an empty `axis` is no axis, and `shared_axes=-1` is the last. In slots, as in ND4J, the
  first is all axes, and the second is the last but one.
- Reductions obey `keepdims` over all axes too. ND4J gives a scalar for `math.argmax` and its kin,
  and for a vector.
- A mean or variance of no elements is NaN. ND4J gives 0 for some.
- A call by name honours or refuses what ND4J passes over, and a call by slots does not. That holds
  for padding beside `"same"`, attention's scale of 0, the statistics and a small epsilon of
  `fused_batch_norm`, `l2` in the slow `lstsq`, `max_steps`, peepholes and projections with no flag,
  the epsilon of `adamax`, sizes that stop short in a split, lengths that are too large for CTC, and
  options that a mode does not read.
"""


def _path(name):
    cls = ndops.op_class(name)
    return f"{cls.namespace}.{cls.function_name}"


def _link(name):
    namespace, function = _path(name).split(".")
    return f"[`{namespace}.{function}`](reference/{namespace}.md#{function})"


def _gradient(name):
    cls = ndops.op_class(name)
    outputs = (spec for op in samples_of(name) for spec in op.output_specs())
    if cls.descriptor.definition and not any(is_float(spec.dtype) for spec in outputs):
        return "not needed"
    if cls.do_diff is not ndops.Op.do_diff:
        return "yes"
    return "no" if cls.descriptor.no_gradient else "not needed"


def _definition(name):
    return "yes" if ndops.op_class(name).descriptor.definition else "no"


def _check(name):
    if is_random(samples_of(name)[0]):
        return "random; tested by distribution"
    reason = notes("ND4J_CANNOT_RUN").get(name, "")
    return f"{len(agreed(name))} calls agree" + f". {reason}".replace("|", r"\|") * bool(reason)


def _in_onnx(name):
    names = ", ".join(f"`{foreign}`" for foreign in ndops.op_class(name).onnx_names)
    return f"{names} | {EXPORT_LIMITS.get(name, 'yes') if is_exported(name) else 'no'}"


def _in_java(letters):
    return "yes" if set(letters) == {"a"} else "some calls" if "a" in letters else "no"


def coverage():
    names = sorted(nd4j_op_names(), key=_path)
    own = sorted(set(ndops.op_names()) - set(names), key=_path)
    trips = {name: _in_java(letters) for name, letters in single_ops.recorded_outcomes().items()}
    fixed = [name for name in names if not is_random(samples_of(name)[0])]
    checked = [name for name in fixed if len(agreed(name)) >= 3]
    left_out = sum(len(op_names.split()) for op_names in LEFT_OUT.values())
    calls = sum(len(agreed(name)) for name in names)
    figures = (
        f"The catalogue has {len(own)} ops of its own, and {len(names)} of ND4J's. With their "
        f"aliases, those answer to {718 - left_out} "
        f"of the 718 names in ND4J's schema of August 2024. Of the {len(fixed)} that are not "
        f"random, {len(checked)} agree with at least three calls recorded on ND4J 1.0.0-M2.1 "
        f"({calls:,} calls in all). {sum(_gradient(name) == 'yes' for name in names)} have a "
        f"gradient, checked by central differences. {list(trips.values()).count('yes')} give "
        "the same result in Java when ndops saves each sample call of them in a graph. "
        f"Of all the ops, {sum(map(is_exported, ndops.op_names()))} can be exported to ONNX."
    )
    in_java = dict.fromkeys(names, "not recorded") | trips
    rows = [
        f"| {_link(name)} | `{name}` | {_gradient(name)} | {_check(name)} | {in_java[name]} "
        f"| {_in_onnx(name)} |"
        for name in names
    ]
    omissions = [
        f"| {', '.join(f'`{name}`' for name in op_names.split())} | {reason} |"
        for reason, op_names in LEFT_OUT.items()
    ]
    return [
        "# Coverage",
        "",
        textwrap.fill(figures, 100),
        "",
        "## Left out",
        "",
        "| ND4J's names or slots | Why |",
        "|---|---|",
        *omissions,
        *(f"| {slots} | {reason} |" for slots, reason in SLOTS_LEFT_OUT.items()),
        "",
        "## The catalogue",
        "",
        'The reference says why an op has no gradient. One that is "not needed" has no float',
        "input or no float output. The last two columns give the ops of [ONNX](onnx.md) that come",
        "closest, and whether `to_onnx` takes the op.",
        "",
        "| Function | ND4J's name | Gradient | Real ND4J | Runs in Java from a file "
        "| From ONNX | To ONNX |",
        "|---|---|---|---|---|---|---|",
        *rows,
        "",
        "## ndops' own ops",
        "",
        "ND4J lacks these. A file for Java holds an op's definition in its place.",
        "",
        "| Function | Gradient | Definition | From ONNX | To ONNX |",
        "|---|---|---|---|---|",
        *(
            f"| {_link(name)} | {_gradient(name)} | {_definition(name)} | {_in_onnx(name)} |"
            for name in own
        ),
    ]


def differences():
    by_text = {}
    for name in sorted(notes("DIFFERENCES"), key=_path):
        by_text.setdefault(notes("DIFFERENCES")[name], []).append(_link(name))
    rows = [
        f"| {', '.join(links)} | {text.replace('|', chr(92) + '|')} |"
        for text, links in by_text.items()
    ]
    return [
        "# Differences from ND4J",
        "",
        GENERAL_DIFFERENCES,
        "| Op | Difference |",
        "|---|---|",
        *rows,
    ]


def pages():
    notice = "<!-- Written by `make pages`; do not edit. -->"
    return {
        ROOT / f"docs/{page.__name__}.md": "\n".join([notice, *page(), ""])
        for page in (coverage, differences)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
