"""Time calls on real ND4J, through the oracle's JVM."""

import shutil
from collections.abc import Sequence
from typing import Any

import ndops
from tests.oracle.calls import call_json
from tests.oracle.jvm import ask

IS_AVAILABLE = shutil.which("mvn") is not None


def nd4j_seconds(ops: Sequence[ndops.Op], milliseconds: int = 20) -> list[float | None]:
    """The best time of each call, allocating its outputs; None where ND4J cannot run it.

    Large float inputs are not sent: ND4J draws others of the same shape, between 0.1 and 1.
    """
    if not IS_AVAILABLE:
        return [None] * len(ops)
    requests: list[dict[str, Any]] = [
        call_json(op, draw_above=4096) | {"time": True, "milliseconds": milliseconds} for op in ops
    ]
    return [answer.get("seconds") for answer in ask(requests, patience=3)]
