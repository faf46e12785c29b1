"""Checks on ND4J's own schema files, which lie outside the project."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCHEMAS = Path(__file__).parents[2] / "shared/schemas"
OP_COUNTS = {"2022": 713, "2024": 718}


def schema(year):
    return SCHEMAS / f"nd4j-op-def-{year}-08.pbtxt"


def run(module, *arguments, status=0, cwd=None):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    outcome = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return outcome.stdout


def blocks(year):
    """Each op's text, by name."""
    texts = re.findall(r"^opList \{.*?^\}\n", schema(year).read_text(), re.MULTILINE | re.DOTALL)
    return {re.search(r'"(.*)"', text)[1]: text for text in texts}


@pytest.fixture(scope="module", params=OP_COUNTS)
def package(request, tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("real"), f"nd4j_{request.param}"
    run("ndops_codegen", "generate", schema(request.param), "-o", folder / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module(name)


def test_every_op_is_there(package):
    assert len(package.op_names()) == OP_COUNTS[package.__name__[-4:]]
    for name in package.op_names():
        cls = package.op_class(name)
        assert callable(getattr(getattr(package, cls.namespace), cls.function_name))
    x = np.arange(6).reshape(2, 3)
    np.testing.assert_array_equal(package.base.roll(x, shift=2), np.roll(x, 2))


@pytest.mark.parametrize(
    "check", [("mypy", "--strict"), ("black", "--check")], ids=["mypy", "black"]
)
def test_the_code_is_clean(package, check):
    run(*check, package.__name__, cwd=Path(package.__file__).parents[1])


def test_diff_leaves_out_ops_that_only_reorder_their_blocks(tmp_path):
    old, new = blocks("2022"), blocks("2024")

    def arguments(text):
        return sorted(re.findall(r"argDescriptor \{.*?\}|opDeclarationType: \w+", text, re.DOTALL))

    same = [name for name in old if name in new and arguments(old[name]) == arguments(new[name])]
    assert len(same) > 600
    for name, texts in (("old", old), ("new", new)):
        (tmp_path / name).write_text("".join(texts[each] for each in same))
    assert "Nothing changes" in run("ndops_codegen", "diff", tmp_path / "old", tmp_path / "new")
    assert "Breaking" in run("ndops_codegen", "diff", schema("2022"), schema("2024"), status=1)
