"""What `ndops test` finds for one op, from its example and from calls that are drawn for it."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..ops.op import Op
from .battery import CHECKS, examine
from .bridge_checks import bridges_agree
from .comparing import describe_error
from .drawn_calls import Draws, drawn_calls, states_its_inputs
from .examples import run_example
from .variants import with_arrays

SKIPPABLE = (*CHECKS, "draws", "bridges")


class Verdict(NamedTuple):
    calls: int
    failures: list[str]
    gaps: list[str]
    frameworks: list[str]
    """Those of torch and JAX through which the op was tried."""


def examine_class(cls: type[Op], *, strict: bool, skip: Collection[str]) -> Verdict | None:
    """None for an op that only hands its call to the catalogue, and has no example of its own."""
    has_example, calls, report = run_example(cls)
    failures = [report] if report else []
    is_only_linked = cls.descriptor.links_to and not cls.descriptor.kernels
    if is_only_linked:  # the rest is the catalogue's, whose own tests check it
        if not (calls or report):
            return None
        skip = {*skip, *SKIPPABLE} - {"inputs", "forms"}
    findings = [(call, examine(call, strict=strict, skip=skip)) for call in calls]
    is_stated = states_its_inputs(cls.descriptor)
    draws = Draws([], [], [])
    if not (report or "draws" in skip or any(found.failures for _, found in findings)):
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if calls or is_stated or not strict:
                draws = drawn_calls(cls, calls)
            for call, unfair in draws.calls:
                found = examine(call, strict=strict, skip={*skip, *unfair}, is_drawn=True)
                findings.append((call, found))
                if found.failures:
                    break  # the other draws would mostly repeat it
    failures += draws.failures
    gaps = [*draws.gaps, *(gap for _, found in findings for gap in found.gaps)]
    lack = "its example never calls it on arrays" if has_example else "it has no example"
    if not (findings or failures):
        remedy = "give it one in the schema" + ("" if is_stated else ", or a shape for each input")
        failures.append("\n".join([f"{lack}, so nothing checks it; {remedy}", *gaps[:1]]))
        gaps = []
    elif draws.calls and not (calls or is_stated):
        gaps.insert(0, f"{lack}, so it was checked only on guesses such as {draws.calls[0].call!r}")
    failures += [
        "\n  ".join([f"{call!r}:", *found.failures]) for call, found in findings if found.failures
    ]
    frameworks = []
    if not (failures or "bridges" in skip):
        call = findings[0][0]
        try:
            with warnings.catch_warnings(action="ignore"):
                frameworks = bridges_agree(with_arrays(call), "gradient" not in skip)
        except Exception as error:
            failures.append(f"{call!r}:\n  [bridges] {describe_error(error)}")
    return Verdict(len(findings), failures, list(dict.fromkeys(gaps)), frameworks)
