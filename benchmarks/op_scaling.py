"""How each op's time and memory grow with its job, and its time against real ND4J's.

The job is the bytes of inputs and outputs. `python -m benchmarks.op_scaling [OP...]` prints
the details.
"""

import contextlib
import functools
import io
import json
import math
import sys
import tracemalloc
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import ndops
from tests.oracle.calls import agreed, call_json
from tests.support.samples import samples_of

from .enlarging import Growth, growths, job
from .measure import Row, geometric_mean, seconds
from .real_nd4j import nd4j_seconds

BASE_ELEMENTS = 20_000
SLOW_SECONDS = 0.002
"""An op that takes longer at the base size starts from a tenth of it, to keep the run short."""
SCALE = 10
ALLOWANCE = 3.0
"""How much faster than the job a cost may grow, for caches and n log n. A square gives 10."""

# At the large size ND4J takes seconds over the first two kinds, 20 GB over qr, and crashes on
# reversemod.
_NOT_RACED = ("unique", "unsorted_segment_", "qr", "reversemod")


class Cost(NamedTuple):
    job_bytes: int
    seconds: float
    peak_bytes: int


class Scaling(NamedTuple):
    op: ndops.Op
    """The large call."""
    base: Cost
    large: Cost

    @property
    def job_growth(self) -> float:
        return self.large.job_bytes / self.base.job_bytes

    @property
    def time_excess(self) -> float:
        return self.large.seconds / self.base.seconds / self.job_growth

    @property
    def memory_excess(self) -> float:
        return self.large.peak_bytes / self.base.peak_bytes / self.job_growth


class Survey(NamedTuple):
    scalings: list[Scaling]
    over_nd4j: dict[str, float]
    """Our time over ND4J's, by op name, slowest first."""
    not_enlarged: list[str]


def _cost(op: ndops.Op, patience: float) -> Cost:
    run = functools.partial(ndops.execute, op)
    tracemalloc.start()
    results = run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    job_bytes = sum(array.nbytes for array in job(op, results))
    del results
    times = [seconds(run), seconds(run)]
    while sum(times) < patience:
        times.append(seconds(run))
    return Cost(job_bytes, min(times), peak)


def _scaling(growth: Growth) -> Scaling:
    base = growth.reaching(BASE_ELEMENTS)
    if all(seconds(lambda: ndops.execute(base)) > SLOW_SECONDS for _ in range(2)):
        base, large = growth.reaching(BASE_ELEMENTS // SCALE), base
    else:
        large = growth.reaching(BASE_ELEMENTS * SCALE)
    for patience in (0.001, 0.02, 0.1):  # a suspect is measured again, for longer
        scaling = Scaling(large, _cost(base, patience), _cost(large, patience))
        if scaling.time_excess < ALLOWANCE * 2 / 3:
            break
    return scaling


def _nd4j_answers(sample: ndops.Op) -> bool:
    recorded = agreed(sample.op_name)
    call = json.loads(json.dumps(call_json(sample))) if recorded else {}
    return any(call.items() <= answered.items() for answered in recorded)


def survey(names: Sequence[str]) -> Survey:
    # Freeing one large block stops malloc from mapping fresh pages for the large calls alone.
    np.empty(30_000_000, np.uint8)
    scalings, raced, not_enlarged = [], [], []
    for name in names:
        # Some ops print, and some warn of overflow or of singular matrices.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            ways = growths(sorted(samples_of(name), key=lambda sample: not _nd4j_answers(sample)))
            own = list(map(_scaling, ways))
        scalings += own
        if not ways:
            not_enlarged.append(name)
        elif _nd4j_answers(ways[0].sample) and not name.startswith(_NOT_RACED):
            raced.append(own[0])
    theirs = nd4j_seconds([scaling.op for scaling in raced], milliseconds=3)
    ratios = {
        scaling.op.op_name: scaling.large.seconds / time
        for scaling, time in zip(raced, theirs, strict=True)
        if time
    }
    return Survey(scalings, dict(sorted(ratios.items(), key=lambda item: -item[1])), not_enlarged)


def _summary(found: Survey) -> list[Row]:
    if not found.scalings:
        return []
    ops = f"{len({scaling.op.op_name for scaling in found.scalings})} ops"
    time, slowest = max((scaling.time_excess, scaling.op.op_name) for scaling in found.scalings)
    memory, largest = max((scaling.memory_excess, scaling.op.op_name) for scaling in found.scalings)
    table = [
        Row(f"{ops}: worst growth of time ({slowest})", "growth of the job", time, ALLOWANCE),
        Row(f"{ops}: worst growth of memory ({largest})", "growth of the job", memory, ALLOWANCE),
    ]
    if ratios := found.over_nd4j:
        mean = geometric_mean(ratios.values())
        table.append(Row(f"{len(ratios)} ops on large inputs: geometric mean", "ND4J", mean))
        table += [Row(f"{name} on large inputs", "ND4J", ratios[name]) for name in [*ratios][:10]]
    return table


def rows() -> list[Row]:
    return _summary(survey(ndops.op_names()))


def main(names: Sequence[str]) -> None:
    found = survey(names or ndops.op_names())
    ratios = dict(found.over_nd4j)
    print(f"{'ms':>8} {'time':>6} {'memory':>6} {'/ND4J':>6}  (growth is over the job's)")
    for scaling in found.scalings:
        # Only an op's first growth is raced.
        ratio = ratios.pop(scaling.op.op_name, math.nan)
        print(
            f"{scaling.large.seconds * 1e3:8.2f} {scaling.time_excess:6.2f} "
            f"{scaling.memory_excess:6.2f} {ratio:6.2f}  {scaling.op.op_name}: {scaling.op!r}"
        )
    print(f"\nnot enlarged: {', '.join(found.not_enlarged) or 'none'}\n")
    for row in _summary(found):
        verdict = " MISSED" if row.is_missed else ""
        print(f"{row.ratio:8.2f}  {row.work}, over {row.rival}{verdict}")


if __name__ == "__main__":
    main(sys.argv[1:])
