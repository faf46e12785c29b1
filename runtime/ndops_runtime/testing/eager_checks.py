"""What must hold of a call on arrays."""

from __future__ import annotations

import traceback
import warnings
from collections.abc import Sequence

import numpy as np

from ..errors import NoShapeRule, OpError
from ..formulas.expansion import expand_definition
from ..ops.catalogue import catalogue
from ..ops.eager_execution import compute_outputs, execute, is_plain_definition, specs_or_none
from ..ops.linking.patches import as_received
from ..ops.op import Op, generated_class, is_from_catalogue
from ..signature.descriptor import Parameter
from ..values.arrays import read_only
from ..values.dtypes import is_float
from ..values.specs import TensorSpec
from ..values.types import Array
from . import variants
from .comparing import (
    Gap,
    as_results,
    assert_same_results,
    assert_specs_fit,
    failures_prefixed,
    require,
)
from .variants import map_tensors, tensors_of, with_copied_tensors, with_fixed_seed


def specs_of(op: Op) -> tuple[TensorSpec, ...]:
    try:
        return op.output_specs()
    except NoShapeRule:
        raise Gap("it has no shape rule, so it runs only eagerly") from None


def _kernel_results(op: Op, specs: Sequence[TensorSpec] | None) -> tuple[Array, ...]:
    """A user's kernel may compute on 16-bit floats in float32, and leave the rounding to ndops."""
    is_rounded = not is_from_catalogue(op) and any(spec.dtype.itemsize == 2 for spec in specs or ())
    return compute_outputs(op, specs if is_rounded else None)


def inputs_are_not_written(op: Op) -> None:
    used = with_copied_tensors(op)
    compute_outputs(used)
    for (after, parameter), (before, _) in zip(tensors_of(used), tensors_of(op), strict=True):
        require(after.tobytes() == before.tobytes(), f"it writes to its input {parameter.name}")


def function_class_and_slots_agree(op: Op) -> None:
    op = with_fixed_seed(op)
    if variants.is_random(op) and "seed" not in op.arguments:
        return  # a foreign schema gave the seed another name, so no two runs need agree
    expected = execute(op)
    with failures_prefixed("run a second time"):
        assert_same_results(execute(op), expected)
    if type(op) is not generated_class(op):
        return  # the function and the builder know nothing of a subclass
    with failures_prefixed("called as a function"):
        assert_same_results(as_results(variants.call_function(op)), expected)
    if not variants.has_slots(op):
        return
    with failures_prefixed("built from its slots"):
        again = with_fixed_seed(variants.from_slots(op))
        require(type(again) is type(op), f"it is a {type(again).__name__}")
        assert_same_results(execute(again), expected)


def specs_match_results(op: Op, *, strict: bool) -> None:
    """Check the kernel's raw results against the shape rule. `execute` would hide a wrong dtype."""
    op = with_fixed_seed(op)
    # A user's rule may leave open what only the values tell.
    exactly = strict and is_from_catalogue(op)
    specs = specs_of(op)
    assert_specs_fit(specs, _kernel_results(op, specs), exactly=exactly)
    if not any(is_float(array.dtype) for array, _ in tensors_of(op)):
        return
    for dtype in (np.float32, np.float64):
        other = variants.with_floats(op, dtype)
        try:
            specs = other.output_specs()
        except OpError:
            continue  # the rule itself refuses this dtype
        with failures_prefixed(f"on {dtype.__name__} inputs"):
            assert_specs_fit(specs, compute_outputs(other), exactly=exactly)


def strides_do_not_matter(op: Op) -> None:
    def strided(array: Array, _: Parameter) -> Array:
        return read_only(np.stack([np.zeros_like(array.T), array.T], axis=-1)[..., 1].T)

    op = with_fixed_seed(op)
    expected = execute(op)
    with failures_prefixed("on strided, read-only views of the same inputs"):
        assert_same_results(execute(map_tensors(op, strided)), expected)
    with failures_prefixed("on the same inputs in Fortran's order"):
        assert_same_results(execute(map_tensors(op, lambda array, _: array.copy("F"))), expected)


def empty_inputs_work_or_are_refused(op: Op) -> None:
    """Take all rows from the first tensor, and from the others of its rank and length.

    The op may refuse that with a ValueError, as a maximum of nothing must. But where the shape
    rule says that a batch of no rows leaves nothing to compute, only a `raise` in the kernel
    counts as a refusal; an error from inside NumPy is an accident.
    """
    first = next((array for array, _ in tensors_of(op) if array.ndim), None)
    if first is None:
        return

    def emptied(array: Array, _: Parameter) -> Array:
        return array[:0] if array.ndim == first.ndim and len(array) == len(first) else array

    empty = map_tensors(with_fixed_seed(op), emptied)
    try:
        specs = specs_or_none(empty)
    except OpError:
        return
    is_batch = first.ndim > 1 and specs and all(spec.size == 0 for spec in specs)
    with failures_prefixed(f"as {empty!r}"), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)  # such as NumPy's "Mean of empty slice"
        try:
            results = _kernel_results(empty, specs)
        except OpError as refusal:
            cause = refusal.__cause__ or refusal
            statement = traceback.extract_tb(cause.__traceback__)[-1].line or ""
            is_meant = statement.startswith("raise")
            is_accident = not isinstance(cause, ValueError) or (is_batch and not is_meant)
            if is_accident and not is_plain_definition(op):  # a formula has no `raise`
                raise AssertionError(
                    f"it fails, though no shape rule refuses the call: {refusal}"
                ) from refusal
        else:
            if specs is not None:
                assert_specs_fit(specs, results, exactly=False)


def kernel_matches_definition(op: Op) -> None:
    descriptor = op.descriptor
    if descriptor.definition is None or variants.is_random(op) or is_plain_definition(op):
        return
    with failures_prefixed("computed by its definition, and not by its kernel"):
        graph = catalogue.Graph(seed=0)
        constants = map_tensors(op, lambda array, _: graph.__ndops__.as_variable(array))
        arguments = as_received(constants) if descriptor.links_to else None
        outputs = [
            one.rename(str(at))
            for at, one in enumerate(
                map(
                    catalogue.base.identity,
                    expand_definition(constants, arguments, graph.__ndops__),
                )
            )
        ]
        results, expected = list(graph.run({}, outputs).values()), execute(op)
        assert_same_results(
            results, expected, 1e-4, 1 if is_from_catalogue(op) else _scale_of(expected)
        )


def _scale_of(results: tuple[Array, ...]) -> float:
    """Tiny results must agree in their leading digits too, if they have the digits of float64."""
    floats = [x for x in results if isinstance(x, np.ndarray) and is_float(x.dtype)]
    if any(result.dtype != np.float64 for result in floats):
        return 1
    largest = max((np.abs(x[np.isfinite(x)]).max(initial=0) for x in floats), default=1)
    return float(np.clip(largest, 1e-9, 1))
