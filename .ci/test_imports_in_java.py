"""ONNX models that ndops imports and saves give their recorded outputs on real ND4J."""

import io
import shutil
import zipfile

import numpy as np
import pytest

from ndops import Graph
from tests.oracle.calls import array_from
from tests.oracle.jvm import ask
from tests.oracle.record_files import request
from tests.support.schemas import ROOT

MODELS = ROOT.parent / "shared/onnx/models.zip"
NAMES = ["resnet_opset17", "bert_opset11", "bert_opset17", "bert_opset21"]


def _arrays(archive, name, role):
    arrays = np.load(io.BytesIO(archive.read(f"{name}/arrays.npz")))
    return {key.removeprefix(role): arrays[key] for key in arrays if key.startswith(role)}


@pytest.mark.skipif(not shutil.which("mvn"), reason="needs a JDK and Maven")
def test_imported_models_run_in_java(tmp_path):
    requests, expected = [], []
    with zipfile.ZipFile(MODELS) as archive:
        for name in NAMES:
            graph = Graph.from_onnx(archive.extract(f"{name}/model.onnx", tmp_path))
            graph.save(file := tmp_path / f"{name}.fb", java="strict")
            expected.append(_arrays(archive, name, "out/"))
            requests.append(request(file, _arrays(archive, name, "in/"), list(expected[-1])))
    for name, outputs, answer in zip(NAMES, expected, ask(requests), strict=True):
        assert "error" not in answer, name
        for wanted, given in zip(outputs.values(), answer["outputs"], strict=True):
            np.testing.assert_allclose(array_from(given), wanted, 1e-4, 1e-4, err_msg=name)
