"""The commands wherever their folders lie."""

import ntpath
import shutil
import types

import pytest

from ndops_codegen import catalogue, paths
from ndops_codegen.mappings.loader import load_mappings
from ndops_codegen.problems import Report


@pytest.mark.parametrize(
    ("path", "wanted"), [(r"C:\work\docs", r"..\docs"), (r"D:\docs", r"D:\docs")]
)
def test_a_path_on_another_drive_stays_absolute(path, wanted, monkeypatch):
    monkeypatch.setattr(paths, "os", types.SimpleNamespace(path=ntpath))
    assert paths.relative_path(path, r"C:\work\package") == wanted


def test_a_clone_of_the_catalogue_has_its_own_mappings(tmp_path):
    """The installed ndops may be another copy than the one that is being generated."""
    shutil.copytree(catalogue.FOLDER, tmp_path / "ops")
    (tmp_path / "onnx_export").mkdir()
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx/one.pbtxt").write_text(
        'mapping { name: "Cos" inputs: "X" outputs: "cos(X)" }'
    )
    tables = load_mappings([tmp_path / "ops"], catalogue.load_catalogue(), Report())
    assert list(tables) == ["onnx", "onnx_export"]
    assert len(tables["onnx"].mappings) == 1
