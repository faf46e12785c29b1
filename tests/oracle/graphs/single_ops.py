"""Each op's sample calls as graphs, those on which ND4J is known to differ too."""

import contextlib
import functools
import itertools
import json
from pathlib import Path

import numpy as np

import ndops
from ndops import base
from ndops_runtime.formats.conversion.op_calls import is_in_nd4j
from ndops_runtime.testing import variants
from tests.support.samples import samples_of

from .generating import Case, add_loss
from .sampler import Sampler

RECORDING = Path(__file__).parent / "single_ops.json"
FORMS = ("fixed shapes", "all axes free", "options as tensors", "weights")


def recorded_outcomes():
    """For each op, a letter for each sample: whether it agrees in Java, or was warned of."""
    return json.loads(RECORDING.read_text())


def _with_weights(op, sampler):
    def declared(array, _):
        is_weight = array.dtype in (np.float32, np.float64) and np.isfinite(array).all()
        declare = sampler.graph.variable if is_weight else sampler.graph.constant
        return declare(sampler.new_name(), array)

    return variants.map_tensors(op, declared)


def case_of(label, op, form="fixed shapes"):
    s = Sampler(label)
    if form == "weights":
        op = _with_weights(op, s)
    elif form == "options as tensors":
        s.graph, s.feeds, op = variants.on_placeholders(op, options=True)
    else:
        s.graph, s.feeds, op = variants.on_placeholders(op, form)
    outputs = s.graph.apply(op)
    if variants.is_random(op):  # Java draws other numbers
        outputs = [base.zeros_like(x) if x.dtype.kind != "U" else x for x in outputs]
    values = s.graph.run(s.feeds, outputs)
    is_trained = form == "weights" and not variants.is_random(op)
    return Case(label, s.graph, s.feeds, values, add_loss(s, outputs, values) if is_trained else {})


def _suits(op, form):
    if form == "all axes free":  # save cannot know that a feed will be empty
        is_filled = all(array.size for array, _ in variants.tensors_of(op))
        return is_filled and not any(output.many for output in op.descriptor.outputs)
    if form == "weights":
        return not any(output.is_tensor_list for output in op.descriptor.outputs)
    return form == "fixed shapes" or variants.tensor_options(op)


def _in_dtype(op, dtype):
    """The op with that dtype for its floats, if it then computes in it."""

    def converted(array, _):
        numbers = array if dtype == "float16" else np.abs(array) * 2 + (dtype != "bool")
        return np.asarray(numbers > 1 if dtype == "bool" else numbers).astype(dtype)

    with contextlib.suppress(ndops.OpError), np.errstate(all="ignore"):
        other = variants.map_tensors(
            op, lambda array, _: converted(array, _) if array.dtype.kind == "f" else array
        )
        kinds = {result.dtype.kind for result in ndops.execute(other)}
        has_floats = any(array.dtype.kind == "f" for array, _ in variants.tensors_of(op))
        return other if has_floats and (dtype == "float16" or "f" not in kinds) else None


def _enlarged(op):
    """Values at which an `exp` of float32 overflows."""
    return variants.map_tensors(
        op,
        lambda array, _: np.asarray(array * 128, np.float32) if array.dtype.kind == "f" else array,
    )


def _narrowed(op, size):
    """With 1 for that size, and so with 3 for three times that size, as a layer's gates have."""

    def cut(array, _):
        kept = [slice(own if own % size else own // size) for own in array.shape]
        return array[(*kept, ...)].copy()

    return variants.map_tensors(op, cut)


def _is_ordinary(result):
    """Only a run can tell that a result is empty or not finite, so `save` cannot warn of that."""
    return result.size and (result.dtype.kind != "f" or np.isfinite(result).all())


def extreme_cases_of(name):
    """The first sample with large values, and with each size as 1, where ndops takes that."""
    op = samples_of(name)[0]
    if not is_in_nd4j(op) or not _suits(op, "weights") or variants.is_random(op):
        return []
    sizes = {size for array, _ in variants.tensors_of(op) for size in array.shape if size > 1}
    changes = {f"1 for {size}": functools.partial(_narrowed, size=size) for size in sorted(sizes)}
    if any(array.dtype.kind == "f" for array, _ in variants.tensors_of(op)):
        changes["large"] = _enlarged
    cases = []
    for (label, change), form in itertools.product(changes.items(), ("fixed shapes", "weights")):
        with contextlib.suppress(ndops.OpError), np.errstate(all="ignore"):
            case = case_of(f"{name} 0, {label}, {form}", change(op), form)
            if all(map(_is_ordinary, case.outputs.values())) and (
                case.gradients or form != "weights"
            ):
                cases.append(case)
    return cases


def cases_of(name):
    """The first are one for each sample, with fixed shapes."""
    samples = samples_of(name)
    for form in FORMS:
        for number, op in enumerate(samples):
            if _suits(op, form):
                yield case_of(f"{name} {number}, {form}", op, form)
    if not any(output.is_tensor_list for output in samples[0].descriptor.outputs):
        for dtype in ("int64", "uint8", "bool", "float16"):
            if op := _in_dtype(samples[0], dtype):
                yield case_of(f"{name} 0, {dtype}", op)
    yield from extreme_cases_of(name)
