"""Runs the code blocks of a page of the manual, in their order."""

import doctest
import re
import shlex
import shutil

from tests.support.schemas import ROOT

PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/*.md")),
    *ROOT.glob("examples/*/README.md"),
]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FRAMEWORK = re.compile(r"^>>> import .*\b(dask|jax|torch)\b", re.MULTILINE)
"""A block that imports one of these runs only in .ci, so no other block may rest on it."""


def run_code_blocks(project, page, monkeypatch, with_frameworks=False):
    if page.parent.parent.name == "examples":
        shutil.copytree(page.parent, project.folder, dirs_exist_ok=True)
        monkeypatch.syspath_prepend(project.folder / "src")
    scope = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language in ("pycon", "sh", "protobuf", "toml", "text", "java")
        if language == "protobuf":
            project.write("ops.pbtxt", code)
        elif language == "toml":
            project.write("pyproject.toml", code)
            project.write("ops.pbtxt", 'opList { name: "one" }')
            project.ndops("generate")
        elif language == "sh":
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "ndops"
                project.ndops(*arguments)
            project.forget()
        elif language == "pycon" and (with_frameworks or not FRAMEWORK.search(code)):
            example = doctest.DocTestParser().get_doctest(code, scope, page.name, None, 0)
            report = []
            runner = doctest.DocTestRunner(
                verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            assert not runner.run(example, out=report.append, clear_globs=False).failed, "".join(
                report
            )
            scope = example.globs
