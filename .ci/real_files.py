"""Seeded runs of the real files that come with none. Run this to record ND4J's answers."""

import json
from pathlib import Path

import ndops
from tests.oracle.calls import array_from, tensor_json
from tests.oracle.jvm import ask
from tests.oracle.record_files import request
from tests.support.draws import Draws

FOLDER = Path(__file__).parents[2] / "shared/samediff"
RUNS = json.loads((FOLDER / "expected.json").read_text())
ANSWERS = Path(__file__).with_suffix(".json")


def seeded_run(graph):
    """Feeds, and the names of the float results."""
    draw = Draws("real files")
    feeds = {
        each.name: draw.uniform(0, 1, *(size or 2 for size in each.shape or ()), dtype=each.dtype)
        for each in graph.placeholders
    }
    floats = (each for each in graph.outputs if each.dtype.kind == "f")
    return feeds, sorted(each.name for each in floats if each.op.op_name not in ("switch", "kept"))


def main():
    requests = {}
    for name in (name for name, runs in RUNS.items() if not runs):
        file = FOLDER / "files" / name
        requests[name] = request(file, *seeded_run(ndops.Graph.load(file)))
    answers = dict(zip(requests, ask(list(requests.values())), strict=True))
    for answer in answers.values():
        for at, output in enumerate(answer.get("outputs", ())):
            answer["outputs"][at] = tensor_json(array_from(output), digits=8)
    ANSWERS.write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
