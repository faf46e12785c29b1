"""`ndops list` and `ndops show`."""

import pytest

import ndops
from tests.support.schemas import ACME


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("roll", "base.roll"),
        ("mmul", "linalg.matmul"),
        ("BinCount", "base.bincount"),
        ("Conv2DDerivative", "grad.conv2d_bp"),
        ("ConcatV2", "base.concat"),
        ("Gemm", "linalg.matmul"),
        ("fall off one end", "base.roll"),
    ],
)
def test_list_puts_the_best_match_first(project, word, path):
    assert project.ndops("list", word).split()[0] == path


def test_list_without_a_word_and_without_a_match(project):
    assert len(project.ndops("list").splitlines()) == len(ndops.op_names())
    assert "did you mean bincount" in project.ndops("list", "bincuont")


def test_show(project):
    output = project.ndops("show", "roll")
    for words in (
        "base.roll(",
        "shift: int | Sequence[int] | Tensor",
        "iArgs: 0..",
        ">>> base.roll",
    ):
        assert words in output
    assert project.ndops("show", "BinCount") == project.ndops("show", "base.bincount")
    assert "did you mean roll" in project.ndops("show", "rol", status=2)


def test_show_and_list_read_another_schema(project):
    project.write("acme.pbtxt", ACME)
    assert "scale: float = 1.5" in project.ndops("show", "scaled_tanh", "--schema", "acme.pbtxt")
    assert project.ndops("list", "--schema", "acme.pbtxt").startswith("act.scaled_tanh")


def test_a_projects_ops_come_before_the_catalogues(project):
    project.write("pyproject.toml", '[tool.ndops]\nschema = "acme.pbtxt"\n')
    project.write("acme.pbtxt", ACME)
    assert "scale: float = 1.5" in project.ndops("show", "scaled_tanh")
    own, _, stock = project.ndops("list", "tanh").partition("In ndops' catalogue:")
    assert own.startswith("act.scaled_tanh") and "math.tanh" in stock
    project.write("acme.pbtxt", "opList {")
    assert "base.roll(" in project.ndops("show", "roll")
