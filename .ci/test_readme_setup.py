"""The README's commands that need no make work in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.schemas import ROOT


def test_the_commands_without_make(tmp_path):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (commands,) = re.findall(r"^```text\n(.*?)^```$", readme, re.MULTILINE | re.DOTALL)
    unneeded = shutil.ignore_patterns(".git", ".venv*", ".*_cache", ".models", "target")
    copy = shutil.copytree(ROOT, tmp_path / "ndops", ignore=unneeded)
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTEST_ADDOPTS": "tests/runtime",  # the whole suite has just run
    }
    printed = subprocess.check_output(
        ["bash", "-ec", commands], cwd=copy, env=environment, text=True
    )
    assert "up to date" in printed and " passed" in printed
