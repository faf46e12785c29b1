"""Run each op's samples on real ND4J, in graphs: `python -m tests.oracle.record_single_ops`.

Given the names of ops, it records only those again.
"""

import json
import sys

import ndops
from tests.support.samples import samples_of

from .graphs import journeys, single_ops
from .record_graphs import report, travelled

_LETTERS = {"agrees": "a", "warned": "w", "warned needlessly": "w", "SILENT": "S"}


def _letters(name, cases, made):
    """One for each sample, and then an S for each silent failure in another form."""
    outcomes = [
        "".join(_LETTERS[outcome] for _, outcome, _ in journeys.outcomes(case, *journey))
        for case, journey in zip(cases, made, strict=True)
    ]
    count = len(samples_of(name))
    return "".join(outcomes[:count]) + "S" * "".join(outcomes[count:]).count("S")


def record(names):
    by_name = {name: list(single_ops.cases_of(name)) for name in names or ndops.op_names()}
    cases = [case for own in by_name.values() for case in own]
    made = travelled(cases)
    report(cases, made)
    recorded, remaining = single_ops.recorded_outcomes() if names else {}, iter(made)
    for name, own in by_name.items():
        recorded[name] = _letters(name, own, [next(remaining) for _ in own])
    text = json.dumps(recorded, indent=0, sort_keys=True)
    single_ops.RECORDING.write_text(text + "\n", newline="\n")


if __name__ == "__main__":
    record(sys.argv[1:])
