"""The `formula` blocks that the catalogue's mappings call."""

import black
import numpy as np
import pytest

from ndops_codegen.catalogue import load_catalogue
from ndops_codegen.mappings.converters import render_mappings
from ndops_codegen.mappings.loader import read_mappings
from ndops_codegen.problems import Report

ROOTS = """
formula { name: "root" inputs: "x" attributes: "p = 2" require: "p == 1" outputs: "x" }
formula { name: "root" require: "p > 1; p % 2 == 0" let: "half = p // 2"
          outputs: "root(sqrt(x), half)" }
formula { name: "root" require: "p > 0" outputs: "x ** (1 / p)" }
mapping { name: "Root" inputs: "X" attributes: "p: int" outputs: "root(X, p=p); root(X)" }
"""


def checked(project, text):
    report = Report({})
    folder = project.write("onnx/a.pbtxt", text).parent
    return read_mappings(folder, load_catalogue(), report), report.problems


def test_a_call_takes_the_first_case_whose_conditions_hold(project):
    table, problems = checked(project, ROOTS)
    assert not problems
    source = render_mappings({"onnx": table})["_onnx.py"]
    assert source == black.format_str(source, mode=black.Mode())
    module = {"__package__": "ndops", "__name__": "ndops._roots"}
    exec(source, module)
    (mapping,) = module["MAPPINGS"]
    for p, root in ((1, 64), (2, 8), (3, 4), (6, 2)):
        np.testing.assert_allclose(mapping.converted(X=np.array(64.0), p=p), [root, 8])
    with pytest.raises(ValueError, match="only if p > 0"):
        mapping.converted(X=np.array(64.0), p=0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("root(X)", "root(X, 1, 2)", "root takes x, p: too many"),
        ("root(X)", "root(p=2)", "missing a required argument: 'x'"),
        ("root(X, p=p); root(X)", "X * p", "root: nothing calls it"),
        (' require: "p == 1"', "", "the block before it has no require"),
        ('require: "p > 0"', 'inputs: "x"', "only the first block"),
        ('require: "p > 0"', "since: 3", "only a mapping has"),
        ('"x ** (1 / p)"', '"x; x"', "it takes one formula"),
        ('"x ** (1 / p)"', '"y"', "y is no input"),
        ("root", "relu", "an op, a tool or a built-in function has that name"),
    ],
)
def test_a_mistake_is_reported(project, old, new, message):
    _, problems = checked(project, ROOTS.replace(old, new))
    assert problems and all(message in problem.message for problem in problems)
