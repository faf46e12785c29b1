"""All the checks of one call."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import NamedTuple

from ..ops.op import Op
from ..public_paths import public
from . import eager_checks, graph_checks
from .comparing import Gap, describe_error
from .variants import with_arrays, with_copied_tensors


class Findings(NamedTuple):
    failures: list[str]
    gaps: list[str]
    """What could not be checked, and why."""
    cause: Exception | None
    """What the first failure raised."""


def _checks(strict: bool, is_drawn: bool = False) -> dict[str, Callable[[Op], None]]:
    return {
        "inputs": eager_checks.inputs_are_not_written,
        "specs": functools.partial(eager_checks.specs_match_results, strict=strict),
        "forms": eager_checks.function_class_and_slots_agree,
        "strides": eager_checks.strides_do_not_matter,
        "empty": eager_checks.empty_inputs_work_or_are_refused,
        "definition": eager_checks.kernel_matches_definition,
        "graph": graph_checks.graphs_agree_whatever_is_known,
        "files": graph_checks.it_is_saved_and_loaded,
        "gradient": functools.partial(
            graph_checks.gradient_is_right, strict=strict and not is_drawn
        ),
    }


CHECKS = tuple(_checks(strict=False))
# If one of these checks fails, all later ones would fail too, so they are skipped.
_FOUNDATIONS = ("inputs", "specs")


def examine(
    op: Op, *, strict: bool = False, skip: Collection[str] = (), is_drawn: bool = False
) -> Findings:
    """Run the checks on one call.

    `is_drawn` says that its inputs are random, so may sit on a kink.
    """
    checks = {name: check for name, check in _checks(strict, is_drawn).items() if name not in skip}
    gaps: dict[str, None] = {}
    errors: dict[str, Exception] = {}
    for name, check in checks.items():
        try:
            check(with_copied_tensors(with_arrays(op)))
        except Gap as gap:
            gaps[str(gap)] = None
        except Exception as error:
            errors[name] = error
            if name in _FOUNDATIONS:
                break
    failures = [f"[{name}] {describe_error(error)}" for name, error in errors.items()]
    cause = next(iter(errors.values()), None)
    return Findings([*failures, *gaps], [], cause) if strict else Findings(failures, [*gaps], cause)


@public("ndops.testing")
def check_op(op: Op, *, strict: bool = False, skip: Collection[str] = ()) -> None:
    """Raise AssertionError unless one call, an op on arrays, passes all of these checks.

    inputs: it runs, and does not write to them.
    forms: the function, the class and the builder give one result, and the same one twice.
    specs: the results are what the shape rule says, also for float32 and float64 inputs.
    strides: the inputs' layout in memory does not matter.
    empty: inputs with no rows give what the shape rule says, or are refused.
    definition: a kernel agrees with the op's definition.
    graph: a graph agrees, with fixed shapes, free sizes, unknown ranks and fed options.
    files: the graph comes back from `save` as it was.
    gradient: it agrees with central differences, and needs no fixed shapes.

    `skip` names checks to leave out. `strict` also demands a shape rule, and either a
    `noGradient` or a gradient that is right at these very inputs; without it, a point nearby may
    stand in for one on a kink.
    """
    if not isinstance(op, Op):
        raise TypeError(f"expected an op, such as ops.Roll(x, 2), not {type(op).__name__}")
    skipped = {skip} if isinstance(skip, str) else set(skip)
    if unknown := skipped.difference(CHECKS):
        raise ValueError(f"there is no check {min(unknown)!r}; there are {', '.join(CHECKS)}")
    findings = examine(op, strict=strict, skip=skipped)
    if findings.failures:
        message = "\n  ".join([f"{op!r} fails:", *findings.failures])
        raise AssertionError(message) from findings.cause
