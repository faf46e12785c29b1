"""`ndops init`."""

import os

import pytest


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("deep/My Lib-2", "my_lib_2"),
        ("json", "json_ops"),
        ("ndops", "ndops_ops"),
        ("class", "class_ops"),
    ],
)
def test_the_project_is_sound_as_it_stands(project, monkeypatch, folder, name):
    assert "warning" not in project.ndops("init", folder)
    monkeypatch.chdir(folder)
    assert "0 errors, 0 warnings" in project.ndops("lint")
    project.ndops("generate", "--check", "--strict")
    assert f"{name}: 2 ops passed, 0 failed" in project.ndops("test", "--strict")


def test_its_own_tests_pass_and_its_wheel_builds(project):
    project.ndops("init", "lib")
    assert "2 passed" in project.python("-m", "pytest", "-q", cwd="lib").stdout
    project.python("-m", "hatchling", "build", "-t", "wheel", cwd="lib", check=True)
    assert os.listdir("lib/dist") == ["lib-0.1.0-py3-none-any.whl"]


@pytest.mark.parametrize("name", ["pyproject.toml", "src/lib/mine.py", "tests/test_lib.py"])
def test_nothing_is_overwritten(project, name):
    project.write(f"lib/{name}", "mine")
    assert "nothing was written" in project.ndops("init", "lib", status=2)
    assert project.snapshot("lib") == {name: b"mine"}


def test_a_fresh_repository_keeps_its_readme(project, monkeypatch):
    monkeypatch.chdir(project.write("lib/README.md", "mine").parent)
    project.ndops("init", ".")
    assert project.snapshot("lib")["README.md"] == b"mine"
    assert "is no folder" in project.ndops("init", "README.md", status=2)
