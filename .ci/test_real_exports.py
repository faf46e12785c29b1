"""Models that Java and TensorFlow wrote, exported, and run in onnxruntime."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from real_files import FOLDER, RUNS, seeded_run

import ndops
from ndops_codegen.commands.cli import main
from tests.oracle.calls import array_from
from tests.support.exports import run_model
from tests.support.samples import assert_same_results

MODERN = zipfile.Path(FOLDER.parent / "tensorflow/modern.zip")
CASES = [case.at for kind in MODERN.iterdir() for case in kind.iterdir()]


@pytest.mark.parametrize("name", RUNS)
def test_a_file_from_java_agrees_in_onnxruntime(name):
    graph = ndops.Graph.load(FOLDER / "files" / name)
    runs = [
        ({key: array_from(feed) for key, feed in run["feeds"].items()}, list(run["outputs"]))
        for run in RUNS[name]
    ]
    for feeds, outputs in runs or [seeded_run(graph)]:
        exported = run_model(graph.to_onnx(outputs=outputs), feeds)
        assert list(exported) == outputs
        assert_same_results(list(exported.values()), list(graph.run(feeds, outputs).values()))


@pytest.mark.parametrize("case", CASES)
def test_a_converted_tensorflow_model_gives_tensorflows_values(case, tmp_path):
    MODERN.root.extractall(tmp_path, [name for name in MODERN.root.namelist() if case in name])
    folder = Path(tmp_path, case)
    about, arrays = json.loads((folder / "case.json").read_text()), np.load(folder / "arrays.npz")
    source = next(path for path in folder.iterdir() if path.stem in ("graph", "saved_model"))
    outputs = [f"--output={name}" for name in about["outputs"]]
    result = CliRunner().invoke(main, ["convert", str(source), str(folder / "m.onnx"), *outputs])
    assert result.exit_code == 0, result.output
    with arrays:
        feeds = {name: arrays[feed["array"]] for name, feed in about["feeds"].items()}
        exported = run_model(folder / "m.onnx", feeds)
        for name, wanted in about["outputs"].items():
            assert_same_results([exported[name]], [arrays[wanted["array"]]], 1e-5)
