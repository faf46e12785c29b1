"""Send files between ndops and real ND4J: `python -m tests.oracle.record_files`."""

import json
import tempfile
import warnings

import ndops
from ndops_runtime.testing.variants import graph_of
from tests.support.samples import assert_same_results, is_differing, is_random, samples_of

from . import models
from .calls import agreed, array_from, tensor_json
from .jvm import ask


def request(file, feeds, outputs, **more):
    return {
        "file": str(file),
        "feeds": {name: tensor_json(each) for name, each in feeds.items()},
        "outputs": outputs,
        **more,
    }


def record_models():
    models.FOLDER.mkdir(exist_ok=True)
    requests = {}
    for model in models.INPUT_SHAPES:
        models.build(model).save(models.FOLDER / f"ndops_{model}.fb")
        for author, more in (("ndops", {}), ("java", {"build": model})):
            file = models.FOLDER / f"{author}_{model}.fb"
            requests[file.name] = request(
                file, models.feeds_of(model), ["y"], gradients=models.gradients_of(model), **more
            )
    answers = dict(zip(requests, ask(list(requests.values())), strict=True))
    (models.FOLDER / "answers.json").write_text(json.dumps(answers) + "\n", newline="\n")


def _outcome(op, answer):
    if "error" in answer:
        return " ".join(answer["error"].split())[:80]
    results, expected = list(map(array_from, answer["outputs"])), ndops.execute(op)
    try:
        if is_random(op):
            assert [each.shape for each in results] == [each.shape for each in expected]
        else:
            assert_same_results(results, expected, 1e-4)
    except AssertionError:
        return "Java gives another result"
    return "agrees"


def _fair_sample(name):
    """A sample that ND4J answers rightly when it is called directly, if there is one."""
    recorded = [call.get("inputs", []) for call in agreed(name)]
    for op in samples_of(name):
        if recorded and not is_differing(op) and list(map(tensor_json, op.inputs)) in recorded:
            return op
    return samples_of(name)[0]


def record_trips():
    """Save each op in a graph of its own, and see what Java makes of it."""
    ops, requests = [], []
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for at, name in enumerate(ndops.op_names()):
            ops.append(_fair_sample(name))
            graph, feeds, outputs = graph_of(ops[-1])
            graph.save(f"{folder}/{at}.fb")
            requests.append(request(f"{folder}/{at}.fb", feeds, outputs))
        trips = {
            op.op_name: _outcome(op, answer) for op, answer in zip(ops, ask(requests), strict=True)
        }
    (models.FOLDER / "trips.json").write_text(json.dumps(trips, indent=0) + "\n", newline="\n")
    failing = [name for name, outcome in trips.items() if outcome != "agrees"]
    print(
        f"{len(trips) - len(failing)} of {len(trips)} ops make the trip; NOT_IN_JAVA is:", *failing
    )


if __name__ == "__main__":
    record_models()
    record_trips()
