"""The examples in the README, the manual and the tutorial run as they are printed."""

import functools
import inspect
import re
import shutil

import pytest

import ndops
from ndops_codegen.commands.cli import main
from tests.support.code_blocks import BLOCK, PAGES, run_code_blocks
from tests.support.schemas import ACME, ROOT


def each_page(test):
    return pytest.mark.parametrize(
        "page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
    )(test)


@each_page
def test_code_blocks_run(project, page, monkeypatch):
    run_code_blocks(project, page, monkeypatch)


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


@functools.cache
def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), path


def text_blocks(page):
    blocks = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
    return [code for language, code in blocks if language == "text"]


def test_the_synopsis_has_each_command_and_its_options():
    lines = text_blocks("docs/command.md")[0].replace("\n ", " ").splitlines()
    synopsis = {line.split()[1]: line for line in lines}
    assert synopsis.keys() == main.commands.keys()
    for name, line in synopsis.items():
        options = [each.opts for each in main.commands[name].params if each.opts[0][0] == "-"]
        shown = re.findall(r"[ \[](--?[a-z-]+)", line)
        assert len(shown) == len(options)
        assert all(set(shown) & set(spellings) for spellings in options)


def test_help_shows_each_commands_whole_summary(project):
    printed = project.ndops("--help")
    summaries = [command.help.splitlines()[0] for command in main.commands.values()]
    assert [summary for summary in summaries if summary not in printed] == []


@pytest.mark.parametrize(("cls", "prefix"), [(ndops.Graph, "g"), (ndops.Variable, "v")])
def test_the_reference_has_each_public_member_with_its_parameters(cls, prefix):
    page = prose_of(ROOT / "docs/graph-reference.md")
    shown = dict(re.findall(rf"`(?:{prefix}|{cls.__name__})\.(\w+)(?:\((.*?)\))?`", page))
    runtimes_own = {*ndops.Variable.__slots__, "is_weak", "materialize"}
    public = {name for name in dir(cls) if not name.startswith("_")} - runtimes_own
    assert shown.keys() - runtimes_own == public
    for name in public:
        if callable(member := getattr(cls, name)):
            parameters = set(inspect.signature(member).parameters) - {"self", "x"}
            assert set(re.findall(r"(?:^|, )\*?(\w+)", shown[name])) == parameters, name


def test_the_mappings_shown_are_the_catalogues():
    """So they are generated and run with it."""
    folders = "onnx", "onnx", "onnx_export"
    for block, folder in zip(text_blocks("docs/mappings.md"), folders, strict=True):
        files = (ROOT / "schema" / folder).glob("*.pbtxt")
        schema = "".join(file.read_text(encoding="utf-8") for file in files)
        entries = re.split(r"^(?=\w)", block, flags=re.MULTILINE)
        assert [entry for entry in entries if entry not in schema] == []


def test_the_functions_shown_are_what_the_generator_writes(project, monkeypatch):
    run_code_blocks(project, ROOT / "docs/generated-code.md", monkeypatch)
    modules = "".join(file.read_text() for file in (project.folder / "kit").glob("*.py"))
    without_docstrings = re.sub(r'^    """.*?"""\n', "", modules, flags=re.MULTILINE | re.DOTALL)
    functions = text_blocks("docs/generated-code.md")
    assert len(functions) == 4
    assert [function for function in functions if function not in without_docstrings] == []


def test_sample_output_is_what_the_command_prints(project):
    schema = (ROOT / "examples/own_op/acme.pbtxt").read_text(encoding="utf-8")
    assert text_blocks("examples/own_op/README.md")[0] in project.generate(schema)
    project.write("ops.pbtxt", ACME)
    project.write("new.pbtxt", re.sub(r"\bscale\b", "height", ACME))
    printed = project.ndops("diff", "ops.pbtxt", "new.pbtxt", status=1)
    assert text_blocks("docs/command.md")[1] in printed


def test_the_tutorials_warning_is_what_the_command_prints(project):
    shutil.copytree(ROOT / "examples/signals", project.folder, dirs_exist_ok=True)
    schema = project.folder / "schema/signals.pbtxt"
    schema.write_text(schema.read_text().replace("decay", "memory"))
    assert text_blocks("examples/signals/README.md")[1].strip() in project.ndops("generate")


@pytest.mark.parametrize("page", ["architecture.md", "adding-ops.md"])
def test_the_paths_that_contributors_are_given_exist(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    bases = ROOT, ROOT / "codegen/ndops_codegen", ROOT / "runtime/ndops_runtime"
    bases += bases[2] / "kernels", bases[2] / "formats", ROOT / "schema"
    paths = re.findall(r"`(\w+/[\w/.]*)`", text)
    assert paths and [path for path in paths if not any((at / path).exists() for at in bases)] == []
