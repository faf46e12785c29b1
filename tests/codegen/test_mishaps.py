"""A full disk, an output that is also an input, and text that would be more than text."""

import ast
import errno
import io
import tokenize
from pathlib import Path

import pytest

ARGUMENTS = """argDescriptor { name: "x" argType: INPUT_TENSOR }
    argDescriptor { name: "output" argType: OUTPUT_TENSOR }"""
SCHEMA = f'kernelModule: "kernels" opList {{ name: "one" namespace: "a" {ARGUMENTS} }}'


@pytest.fixture
def fill_disk(monkeypatch):
    def fill(name):
        def write_bytes(path, data, write=Path.write_bytes):
            if name not in path.name:
                return write(path, data)
            write(path, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(Path, "write_bytes", write_bytes)

    return fill


def test_stubs_on_a_full_disk_change_nothing(project, fill_disk):
    project.write("kernels.py", "MINE = 1\n")
    project.generate(SCHEMA)
    before = project.snapshot(".")
    fill_disk("kernels.py")
    assert "kernels.py: error: No space" in project.generate(SCHEMA, "--stubs", status=2)
    assert project.snapshot(".") == before


def test_stubs_keep_a_files_bytes_mode_and_link(project):
    own = project.write("own/real.py", old := b"# coding: latin-1\r\n# \xe9\r\n")
    own.chmod(0o750)
    Path("kernels.py").symlink_to(own)
    project.generate(SCHEMA, "--stubs")
    assert own.read_bytes().startswith(old) and b"\r\ndef one(" in own.read_bytes()
    assert own.stat().st_mode & 0o777 == 0o750 and Path("kernels.py").is_symlink()


@pytest.mark.parametrize("name", ["pyproject.toml", "__init__.py"])
def test_init_on_a_full_disk_leaves_nothing(project, fill_disk, name):
    project.write("kit/README.md", "Mine.")
    fill_disk(name)
    assert "No space" in project.ndops("init", "kit", status=2)
    assert list(Path("kit").iterdir()) == [Path("kit/README.md")]


@pytest.mark.parametrize("name", ["pkg/a.py", "docs/index.md"])
def test_generate_spares_its_schema_even_by_force(project, name):
    Path("link.pbtxt").symlink_to(project.write(name, SCHEMA))
    arguments = "generate link.pbtxt -o pkg --docs docs --force"
    assert "which this command reads" in project.ndops(*arguments.split(), status=2)
    assert Path(name).read_text() == SCHEMA


def test_generate_spares_the_kernels_even_by_force(project):
    project.write("pkg/a.py", "def one(x): return x\n")
    schema = SCHEMA.replace('"kernels"', '"pkg.a"')
    assert "which this command reads" in project.generate(schema, "--force", status=2)


@pytest.mark.parametrize("header", ["Source encoding: see LICENSE", "-*- coding: utf-7 -*-"])
def test_a_header_sets_no_encoding(project, header):
    project.generate(SCHEMA, "--header", header)
    data = project.snapshot()["a.py"]
    assert tokenize.detect_encoding(io.BytesIO(data).readline)[0] == "utf-8"
    assert f"# {header}\n".encode() in data


@pytest.mark.parametrize("line", ["type: ignore", "# mypy: ignore-errors", "See # NOQA", "fmt:off"])
def test_a_header_gives_no_directive(project, line):
    assert "would be a directive" in project.generate(SCHEMA, "--header", f"Mine\n{line}", status=2)


@pytest.mark.parametrize("line", ["# mypy: ignore-errors", "<<<<<<< HEAD"])
def test_a_docstring_gives_no_directive(project, line):
    project.generate(SCHEMA, "--package-doc", f"Mine.\n\n{line}")
    text = project.snapshot()["__init__.py"].decode()
    assert line not in text and line in ast.get_docstring(ast.parse(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = " + "[" * 3000, "nested too deeply"),
        ("x = " + "{a = " * 3000, "nested too deeply"),
        ("x = " + "9" * 5000, "not valid TOML"),
        (f"[tool.ndops.lint.missing-doc{'.a' * 990}]", "must be"),
        ('[tool.ndops]\noutput = "a\\u0000"', "must be a path"),
        ("[tool.ndops.skip]\none = [[]]", "must be a table"),
    ],
    ids=range(6),
)
def test_absurd_settings_get_a_message(project, text, message):
    project.write("pyproject.toml", text)
    assert message in project.ndops("generate", status=2)
