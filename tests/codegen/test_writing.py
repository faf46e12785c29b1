"""Regenerating touches only what changed, and loses nothing."""

import contextlib
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.schemas import OUT, ROLL, ROOT, X, arg, op

FIRST = op("one", 'namespace: "a"', X, OUT) + op("two", 'namespace: "b"', X, OUT)
SECOND = op("one", 'namespace: "a"', X, OUT, arg("n", "INT64")) + op(
    "three", 'namespace: "c"', X, OUT
)
COMMAND = [sys.executable, "-m", "ndops_codegen", "generate"]


def test_only_changed_files_are_touched(project):
    project.generate(FIRST + ROLL)
    files = [path for path in (project.folder / "pkg").rglob("*") if path.is_file()]
    for path in files:
        os.utime(path, (0, 0))
    assert "up to date" in project.generate(FIRST + ROLL)
    project.generate(FIRST + ROLL.replace('"shift"', '"by"'))
    assert {path.name for path in files if path.stat().st_mtime} == {
        "base.py",
        "_base.py",
        "_interface.py",
        "_table.py",
    }


def test_the_summary_and_the_removal_of_stale_files(project):
    project.generate(FIRST + ROLL)
    project.write("pkg/notes.py", "mine = 1\n")
    output = project.generate(SECOND + ROLL)
    for words in (
        "added 1: three",
        "removed 1: two",
        "changed 1: one",
        "1 linked",
        "no kernel for 2: one, three",
    ):
        assert words in output
    assert {"b.py", "ops/_b.py", "c.py", "notes.py"} & project.snapshot().keys() == {
        "c.py",
        "notes.py",
    }


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.py", "edited .* overwritten"),
        ("b.py", "edited .* removed"),
        ("c.py", "not written by ndops"),
    ],
)
def test_edits_and_strangers_need_force(project, name, words):
    project.generate(FIRST)
    project.write(f"pkg/{name}", project.snapshot().get(name, b"") + b"mine = 1\n")
    before = project.snapshot()
    assert re.search(f"{name}: .*{words}", project.generate(SECOND, status=2))
    assert project.snapshot() == before
    project.generate(SECOND, "--force")
    assert b"mine" not in project.snapshot().get(name, b"")


def test_conflict_markers_need_no_force(project):
    project.generate(FIRST)
    clean = project.snapshot()
    header, _, body = clean["a.py"].partition(b"\n")
    project.write(
        "pkg/a.py", b"<<<<<<< HEAD\n%s\n=======\n# theirs\n>>>>>>> topic\n%s" % (header, body)
    )
    project.generate(FIRST)
    assert project.snapshot() == clean


def test_line_ends_are_neither_an_edit_nor_drift(project):
    project.generate(FIRST)
    for name, content in project.snapshot().items():
        project.write(f"pkg/{name}", content.replace(b"\n", b"\r\n"))
    project.generate(FIRST, "--check")
    assert "changed 1: one" in project.generate(SECOND)


def test_the_users_black_settings_do_not_matter(project):
    schema = op("one", arg("x", "INPUT_TENSOR", 0, 'gradient: "grad * x ** 2"'), OUT)
    project.generate(schema)
    project.write(
        "pyproject.toml", "[tool.black]\nline-length = 40\nskip-string-normalization = true\n"
    )
    assert "up to date" in project.generate(schema, "--check")


def test_a_regenerated_module_is_not_hidden_by_its_bytecode(project, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    assert project.load(ROLL).base.roll([1, 2], shift=1).tolist() == [2, 1]
    stamp = (project.folder / "pkg/base.py").stat().st_mtime
    project.generate(ROLL.replace('"shift"', '"steps"'))
    os.utime("pkg/base.py", (stamp, stamp))
    assert project.load().base.roll([1, 2], steps=1).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("output", "words"), [(".", "project's root"), ("ops.pbtxt/x", "is a file")]
)
def test_a_folder_that_is_something_else_is_refused(project, output, words):
    project.write("pyproject.toml", "")
    project.write("ops.pbtxt", FIRST)
    assert words in project.ndops("generate", "ops.pbtxt", "-o", output, "--force", status=2)


@pytest.mark.skipif(os.name == "nt", reason="folders have no mode there")
def test_a_read_only_folder_is_named(project):
    (project.folder / "pkg").mkdir(0o555)
    assert "pkg is read-only" in project.generate(FIRST, status=2)


@pytest.mark.parametrize("failing_call", [1, 4])
def test_a_failed_run_changes_nothing(project, monkeypatch, failing_call):
    project.generate(FIRST)
    before, calls, replace = project.snapshot(), [], os.replace

    def failing(*paths):
        calls.append(paths)
        if len(calls) == failing_call:
            raise OSError(28, "No space left on device")
        replace(*paths)

    monkeypatch.setattr(os, "replace", failing)
    assert "No space left" in project.generate(SECOND, status=2)
    assert project.snapshot() == before


def test_a_killed_run_leaves_whole_files_and_the_next_mends_the_rest(project):
    project.generate(SECOND)
    after = project.snapshot()
    project.generate(FIRST)
    before = project.snapshot()
    project.write("ops.pbtxt", SECOND)
    script = (
        "import os; from ndops_codegen.commands.cli import main; replace = os.replace\n"
        "os.replace = lambda a, b: os._exit(9) if b.name == 'c.py' else replace(a, b)\n"
        "main(['generate', 'ops.pbtxt', '-o', 'pkg'])"
    )
    assert project.python("-c", script).returncode == 9
    left = {name: content for name, content in project.snapshot().items() if name.endswith(".py")}
    assert all(content in (before.get(name), after.get(name)) for name, content in left.items())
    assert left["a.py"] == after["a.py"] and "c.py" not in left
    project.generate(SECOND)
    assert project.snapshot() == after


def test_two_runs_take_turns(project):
    from ndops_codegen.writing.atomic_write import folder_lock

    project.write("ops.pbtxt", 'kernelModule: "k"\nmisspelt: 1\n' + FIRST)
    (project.folder / "pkg").mkdir()
    with folder_lock(project.folder / "pkg"):
        second = subprocess.Popen([*COMMAND, "ops.pbtxt", "-o", "pkg"], stderr=subprocess.PIPE)
        assert b"misspelt" in second.stderr.readline()  # printed just before it asks for its turn
        with pytest.raises(subprocess.TimeoutExpired):
            second.wait(0.5)
        assert not project.snapshot()
    second.communicate(timeout=60)
    assert second.returncode == 0 and "a.py" in project.snapshot()


def test_check_shows_drift_and_writes_nothing(project):
    assert "a.py: missing" in project.generate(FIRST, "--check", status=1)
    assert not (project.folder / "pkg").exists()
    project.generate(FIRST)
    before = project.snapshot()
    output = project.generate(SECOND, "--check", status=1)
    assert "+def one(x: Tensor[T], n: int)" in output and "b.py: no longer needed" in output
    assert project.snapshot() == before


@contextlib.contextmanager
def watching(*arguments):
    """Gives a function that waits until the watcher prints some words."""
    lines = queue.Queue()

    def wait_for(words):
        while words not in lines.get(timeout=60):
            pass

    with subprocess.Popen(
        [*COMMAND, *arguments, "--watch"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as watcher:
        reader = threading.Thread(target=lambda: list(map(lines.put, watcher.stdout)))
        reader.start()
        try:
            wait_for("Watching")
            yield wait_for
            watcher.send_signal(signal.SIGINT)
            watcher.wait(30)
        finally:
            watcher.kill()
            reader.join()


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_watch_outlives_a_broken_save(project):
    project.write("ops.pbtxt", FIRST)
    with watching("ops.pbtxt", "-o", "pkg") as wait_for:
        for save, words in [("opList {", "never ends"), (SECOND, "added 1: three")]:
            project.write("draft", save).replace("ops.pbtxt")
            wait_for(words)
    assert "c.py" in project.snapshot()


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_watch_follows_a_new_folder_and_new_settings(project):
    project.write("ops/a.pbtxt", FIRST)
    project.write("pyproject.toml", '[tool.ndops]\nschema = "ops"\noutput = "pkg"\n')
    with watching() as wait_for:
        shutil.rmtree("ops")
        wait_for("error")
        project.write("ops/a.pbtxt", SECOND)
        wait_for("added 1: three")
        project.write("ops/b.pbtxt", op("four", X))
        wait_for("added 1: four")
        project.write("pyproject.toml", "[tool.ndops")
        wait_for("not valid TOML")
        project.write("more/a.pbtxt", op("five", X))
        project.write("pyproject.toml", '[tool.ndops]\nschema = "more"\noutput = "other"\n')
        wait_for("other: 1 op")
        project.write("more/a.pbtxt", op("six", X))
        wait_for("added 1: six")


def test_a_docs_folder_serves_one_package(project):
    project.generate(FIRST, "--docs", "docs")
    pages = project.snapshot("docs")
    project.write("other.pbtxt", op("other", X))
    other = "generate", "other.pbtxt", "-o", "other", "--docs", "docs"
    assert "reference of another package, pkg" in project.ndops(*other, status=2)
    assert project.snapshot("docs") == pages and not project.snapshot("other")
    os.rename("pkg", "renamed")
    project.ndops("generate", "ops.pbtxt", "-o", "renamed", "--docs", "docs")
    project.ndops(*other, "--force")
    assert "a.md" not in project.snapshot("docs")


@pytest.mark.parametrize(
    "command",
    [
        "generate loop -o pkg",
        "generate ops.pbtxt -o loop",
        "generate ops.pbtxt -o loop/pkg --check",
        "generate ops.pbtxt -o pkg --docs loop",
        "generate loop/ops.pbtxt -o pkg --watch",
        "lint folder",
        "diff loop ops.pbtxt",
        "list --schema loop",
        "scan loop -o scanned.pbtxt",
    ],
)
def test_a_loop_of_links_is_named(project, command):
    project.write("ops.pbtxt", FIRST)
    os.mkdir("folder")
    os.symlink("loop", "loop")
    os.symlink("loop.pbtxt", "folder/loop.pbtxt")
    assert "loop" in project.ndops(*command.split(), status=2)


def test_settings_come_from_the_nearest_pyproject(project, monkeypatch):
    project.write(
        "pyproject.toml", '[tool.ndops]\nschema = ["ops.pbtxt"]\noutput = "pkg"\ndocs = "docs"\n'
    )
    project.write("ops.pbtxt", FIRST)
    monkeypatch.chdir(project.write("deep/pyproject.toml", "[tool.other]\n").parent)
    project.ndops("generate")
    assert "a.py" in project.snapshot() and "a.md" in project.snapshot("docs")


@pytest.mark.parametrize(
    ("settings", "arguments", "words"),
    [
        ("", [], "ndops generate ops.pbtxt -o"),
        ('[tool.ndops]\noutput = "pkg"', ["ops.pbtxt"], "Say where"),
        ('[tool.ndops]\nouput = "pkg"', [], "did you mean output"),
        ("[tool.ndops]\noutput = 3", [], "must be a path"),
        ("[tool.ndops", [], "not valid TOML"),
    ],
)
def test_ndops_never_guesses_where_to_write(project, settings, arguments, words):
    project.write("pyproject.toml", settings)
    assert words in project.ndops("generate", *arguments, status=2)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_pre_commit_hooks_pass_only_a_whole_commit(project):
    project.write("pyproject.toml", '[tool.ndops]\nschema = "ops"\noutput = "pkg"\n')
    project.write("ops/first.pbtxt", FIRST)
    lines = (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines()
    generate, check = (line.split()[2:] for line in lines if line.startswith("  entry: ndops"))
    project.ndops(*check, status=1)
    project.ndops(*generate)
    for command in ("init -q", "add ."):
        subprocess.run(["git", *command.split()], check=True)
    project.write("pkg/notes.txt", "not ours")
    project.ndops(*check)

    project.write("ops/new.pbtxt", op("new", 'namespace: "n"', X, OUT))
    for hook in (generate, check):
        output = project.ndops(*hook, status=1)
        assert "n.py: untracked" in output and "new.pbtxt: untracked" in output
    subprocess.run(["git", "add", "ops", "pkg/n.py", "pkg/ops"], check=True)
    project.ndops(*generate)


def test_package_options_come_from_the_settings_and_flags_replace_them(project):
    settings = """
        [project]
        version = "2.5"
        [tool.ndops]
        schema = "ops.pbtxt"
        output = "pkg"
        include = ["one", "t*"]
        exclude = "two"
        doc = "Our ops."
        header = "Copyright Acme"
        version = true
    """
    project.write("pyproject.toml", settings)
    project.write("ops.pbtxt", FIRST + op("three", X) + op("four", X))
    project.ndops("generate")
    package = project.load()
    assert (list(package.op_names()), package.__version__) == (["one", "three"], "2.5")
    assert (
        package.__doc__.startswith("Our ops.") and b"# Copyright Acme" in project.snapshot()["a.py"]
    )
    project.ndops("generate", "ops.pbtxt", "-o", "pkg", "--check")
    assert "2 ops checked" in project.ndops("lint")
    assert "other: 4 ops" in project.ndops("generate", "ops.pbtxt", "-o", "other")
    flags = "--include f* --include one --package-version 3 --package-doc New. --header Mine"
    project.ndops("generate", *flags.split())
    package = project.load()
    assert (list(package.op_names()), package.__version__) == (["four", "one"], "3")
    assert package.__doc__.startswith("New.") and b"# Mine" in project.snapshot()["a.py"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("doubleValue: 0.0", "doubleValue: -0.0"),
        ('doc: "Old."', 'doc: "New."'),
        ("argOptional: true", ""),
    ],
)
def test_a_second_run_in_one_process_writes_what_a_first_would(project, before, after):
    project.generate(op("one", X, OUT, arg("scale", "DOUBLE", more=before)))
    earlier = project.snapshot()
    schema = project.write(
        "new.pbtxt", "\n" + op("one", X, OUT, arg("scale", "DOUBLE", more=after))
    )
    project.ndops("generate", schema, "-o", "pkg")
    project.python("-m", "ndops_codegen", "generate", schema, "-o", "cold/pkg", check=True)
    assert earlier != project.snapshot() == project.snapshot("cold/pkg")


@pytest.mark.parametrize(
    "kind", ["INPUT_TENSOR", "INT32", "INT64", "FLOAT", "DOUBLE", "BOOL", "DATA_TYPE", "STRING"]
)
@pytest.mark.parametrize("fields", ["", 'argOptional: true doc: "A value."'])
def test_a_field_that_states_its_default_changes_nothing(project, kind, fields):
    project.generate(op("one", OUT, arg("aValue", kind, more=fields)))
    plain = project.snapshot()
    project.generate(op("one", OUT, arg("aValue", kind, more=f"{fields} isArray: false")))
    assert project.snapshot() == plain
