"""Whole models, imported from ONNX, against onnxruntime."""

import math
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

from ndops import Graph

from .measure import Row, race
from .model_files import feeds, path_of

# What is run, the model, its sizes, and the targets on one thread and on two.
WORK = [
    ("MiniLM, 8 x 128 tokens", "MiniLM", (8, 128), 1.25, 1.5),
    ("MiniLM, 1 x 16 tokens", "MiniLM", (1, 16), 1.6, None),
    ("ResNet-18, batch 8", "resnet18", (8,), 1.15, 1.5),
    ("ResNet-18, batch 1", "resnet18", (1,), 1.5, None),
    ("MobileNetV2, batch 1", "mobilenet_v2", (1,), 2.2, None),
    ("EfficientNet-B0, batch 1", "efficientnet_b0", (1,), 2.2, None),
    ("ConvNeXt (tiny), batch 1", "convnext_tiny", (1,), 2.2, None),
    ("distilgpt2, one step with 64 tokens cached", "distilgpt2", (1,), None, None),
]

_PROCESS = """
import pickle, sys
path, feeds = sys.argv[1], pickle.load(open(sys.argv[2], "rb"))
{}
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""
_FIRST_RESULT = {
    "ndops": "import ndops; ndops.Graph.from_onnx(path).run(feeds)",
    "onnxruntime": """import onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
onnxruntime.InferenceSession(path, options).run(None, feeds)""",
}


def speed(path: Path, batch: dict, threads: int = 1, tolerance: float = 1e-4) -> float:
    """ndops' time over onnxruntime's, once their results agree."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its threads would otherwise spin on into ndops' turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session, graph = onnxruntime.InferenceSession(path, options), Graph.from_onnx(path)
    outputs = [output.name for output in session.get_outputs()]
    for ours, theirs in zip(
        graph.run(batch, outputs).values(), session.run(None, batch), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, 0, tolerance * np.abs(theirs).max())
    times = race(
        {"ndops": lambda: graph.run(batch, outputs), "rival": lambda: session.run(None, batch)},
        rounds=11,
    )
    return times["ndops"] / times["rival"]


def _new_processes(name: str, sizes: tuple[int, ...], rounds: int) -> tuple[float, float]:
    """The ratios of the time to a first result, and of the peak memory."""
    seconds, peaks = dict.fromkeys(_FIRST_RESULT, math.inf), {}
    with tempfile.NamedTemporaryFile() as file:
        pickle.dump(feeds(name, *sizes), file)
        file.flush()
        for _ in range(rounds):
            for rival, code in _FIRST_RESULT.items():
                command = [sys.executable, "-c", _PROCESS.format(code), path_of(name), file.name]
                start = time.perf_counter()
                peaks[rival] = int(subprocess.check_output(command))
                seconds[rival] = min(seconds[rival], time.perf_counter() - start)
    return seconds["ndops"] / seconds["onnxruntime"], peaks["ndops"] / peaks["onnxruntime"]


def rows(threads: int) -> list[Row]:
    if threads > 1:
        return [
            Row(work, "onnxruntime", speed(path_of(name), feeds(name, *sizes), threads), target)
            for work, name, sizes, _, target in WORK
            if target
        ]
    found = [
        Row(work, "onnxruntime", speed(path_of(name), feeds(name, *sizes)), target)
        for work, name, sizes, target, _ in WORK
    ]
    start = _new_processes("MiniLM", (1, 16), rounds=5)[0]
    found.append(Row("From a new process to MiniLM's first result", "onnxruntime", start, 2))
    for work, name, sizes, *_ in WORK:
        peak = _new_processes(name, sizes, rounds=1)[1]
        found.append(Row(f"{work}: peak memory", "onnxruntime", peak, 1.5))
    return found
