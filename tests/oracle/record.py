"""Record what real ND4J makes of the samples: `python -m tests.oracle.record [FAMILY...]`."""

import json
import re
import sys

import numpy as np

from tests.support.samples import family_of, is_differing, is_random, nd4j_op_names, samples_of

from .calls import RECORDED, array_from, call_json, tensor_json
from .jvm import ask


def is_recordable(op):
    """A random op has no one answer, and Java cannot pass a tensor list."""
    takes_list = any(each.kind == "tensor_list" for each in op.descriptor.parameters)
    return not (
        is_random(op) or takes_list or any(each.is_tensor_list for each in op.descriptor.outputs)
    )


def _compact(answer):
    if "error" in answer:
        message = re.sub(r" with name [-0-9a-f]{36}", "", answer["error"])  # a random id
        return {"error": " ".join(message.split())[:160]}
    with np.errstate(all="ignore"):
        return {"outputs": [tensor_json(array_from(each), digits=8) for each in answer["outputs"]]}


def main(families):
    names = [
        name
        for name in nd4j_op_names()
        if not families or any(f"{family_of(name)}/".startswith(f"{each}/") for each in families)
    ]
    samples = [op for name in names for op in samples_of(name) if is_recordable(op)]
    calls = [call_json(op) for op in samples]
    lines = {}
    for op, call, answer in zip(samples, calls, ask(calls), strict=True):
        record = call | _compact(answer) | ({"differs": True} if is_differing(op) else {})
        lines.setdefault(family_of(op.op_name), []).append(
            json.dumps(record, separators=(",", ":"))
        )
        if "error" in record:
            print(f"ND4J refuses {op!r}: {record['error']}")
    for family, recorded in lines.items():
        file = RECORDED / f"{family}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{line}\n" for line in recorded), encoding="utf-8", newline="\n")
    print(f"recorded {len(calls)} calls in {len(lines)} families")


if __name__ == "__main__":
    main(sys.argv[1:])
