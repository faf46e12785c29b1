"""Run the generated graphs on real ND4J: `python -m tests.oracle.record_graphs`.

With a seed, as in `python -m tests.oracle.record_graphs 7 --count 300 --only conv`, it
reports on other graphs, and records nothing.
"""

import argparse
import collections
import json
import tempfile
from pathlib import Path

from .calls import array_from
from .graphs import journeys, whole_models
from .graphs.edited_models import EDITS
from .graphs.generating import generated
from .jvm import ask
from .record_files import request


def _sketches(answer):
    if "error" in answer:
        return " ".join(answer["error"].split())[:120]
    return [journeys.sketch(array_from(tensor)) for tensor in answer["outputs"]]


def _has_gradients(case, warned):
    """Java may never answer for those of a loop."""
    return case.gradients and not any("a branch or a loop" in warning for warning in warned)


def travelled(cases, java="warn"):
    """For each case, what `save` warned of, and Java's answers as they are recorded."""
    requests, warnings, digests = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        for number, case in enumerate(cases):
            file = Path(folder, f"{number}.fb")
            warnings.append(journeys.saved(case.graph, file, java))
            digests.append(journeys.digest(file, case.feeds))
            requests.append(request(file, case.feeds, list(case.outputs)))
            if _has_gradients(case, warnings[-1]):
                requests.append(request(file, case.feeds, [], gradients=list(case.gradients)))
        answers = map(_sketches, ask(requests))
    made = []
    for case, warned, digest in zip(cases, warnings, digests, strict=True):
        values = next(answers)
        gradients = next(answers) if _has_gradients(case, warned) else ""
        made.append((warned, journeys.Answer(digest, values, gradients)))
    return made


def report(cases, journeys_made, is_verbose=False):
    tally = collections.Counter()
    for case, (warned, answer) in zip(cases, journeys_made, strict=True):
        for aspect, outcome, cause in journeys.outcomes(case, warned, answer):
            tally[aspect, outcome] += 1
            if outcome == "SILENT" or (is_verbose and outcome != "agrees"):
                print(f"{outcome} {aspect}: {case.label}: {cause}")
    for (aspect, outcome), count in sorted(tally.items()):
        print(f"{count:5} {aspect}: {outcome}")


def record():
    cases = [generated(journeys.SEED, number) for number in range(journeys.COUNT)]
    edited = [edit() for edit in EDITS]
    made = travelled([*cases, *map(whole_models.case_of, whole_models.MODELS), *edited])
    report(cases, made[: len(cases)])
    lines = (json.dumps(answer, separators=(",", ":")) + "\n" for _, answer in made)
    journeys.RECORDING.write_text("".join(lines), encoding="utf-8", newline="\n")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("seed", nargs="?")
    parser.add_argument("--count", type=int, default=journeys.COUNT)
    parser.add_argument("--only", default="", help="a pattern, such as 'conv' or 'narrow gru'")
    parser.add_argument("--java", default="warn", help="'ignore' shows what lowering mends")
    parser.add_argument("--verbose", action="store_true", help="list those that were warned of")
    options = parser.parse_args()
    if options.seed is None:
        return record()
    numbers = journeys.numbers_of(options.only, options.count)
    cases = [generated(options.seed, number) for number in numbers]
    return report(cases, travelled(cases, options.java), options.verbose)


if __name__ == "__main__":
    main()
