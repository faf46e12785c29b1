"""The example library, with ND4J's own file in place of the stand-in."""

import shutil
from pathlib import Path

import pytest
from test_real_schemas import OP_COUNTS, run, schema

EXAMPLE = Path(__file__).parents[1] / "examples/signals"


@pytest.mark.parametrize("year", OP_COUNTS)
def test_the_patches_fit_the_real_file(tmp_path, year):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    shutil.copy(schema(year), tmp_path / "schema/nd4j.pbtxt")
    assert ": 7 ops;" in run("ndops_codegen", "generate", "--strict", cwd=tmp_path)
    assert " 0 failed" in run("ndops_codegen", "test", "--strict", cwd=tmp_path)
