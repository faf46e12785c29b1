import importlib
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
from click.testing import CliRunner

from ndops_codegen.commands.cli import main

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


class Project:
    """A user's folder: the current one, and on the import path."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def ndops(self, *arguments, status=0):
        """Run the command, check its exit status, and return all that it printed."""
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def generate(self, schema, *options, status=0):
        self.write("ops.pbtxt", schema)
        return self.ndops("generate", "ops.pbtxt", "-o", "pkg", *options, status=status)

    def load(self, schema=None, name="pkg"):
        if schema is not None:
            self.generate(schema)
        self.forget()
        return importlib.import_module(name)

    def forget(self):
        importlib.invalidate_caches()
        for name, module in list(sys.modules.items()):
            if self.folder in Path(getattr(module, "__dict__", {}).get("__file__") or "/").parents:
                del sys.modules[name]

    def python(self, *arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    def snapshot(self, name="pkg"):
        root = self.folder / name
        files = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Generates a package for a whole module of tests, and imports it."""
    shared = Project(tmp_path_factory.mktemp("library"))

    def generated(schema, name):
        shared.ndops("generate", shared.write(f"{name}.pbtxt", schema), "-o", shared.folder / name)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(shared.folder)
        yield generated
    shared.forget()


@pytest.fixture(autouse=True)
def _without_frameworks(monkeypatch):
    """These tests must run alike whether or not torch and JAX are installed."""
    monkeypatch.setattr("ndops_runtime.testing.bridge_checks._FRAMEWORKS", {})


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    made = Project(tmp_path)
    yield made
    made.forget()
