"""`ndops convert`, and `ndops show` for the models of other frameworks."""

import numpy as np
import onnx
import pytest

import ndops
from tests.support.exports import run_model
from tests.support.schemas import X, arg, op

FEEDS = {"x": np.float32([[3, 1], [0, 1]])}
ONNX = """
    <ir_version: 10, opset_import: ["" : 17]>
    layer (float[batch, 2] x) => (float[batch] y, float[batch] score) <float[2] w = {1, -2}> {
        score = MatMul(x, w)
        y = Relu(score)
    }"""
GRAPH_DEF = """
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "score" op: "Neg" input: "x" }
    node { name: "y" op: "Abs" input: "score" }"""


@pytest.fixture
def models(project):
    onnx.save(onnx.parser.parse_model(ONNX), "layer.onnx")
    project.write("graph.pbtxt", GRAPH_DEF)
    return project


def test_onnx_goes_to_samediff_and_back(models):
    assert models.ndops("convert", "layer.onnx", "layer.fb", "--trainable") == "wrote layer.fb\n"
    assert [weight.name for weight in ndops.Graph.load("layer.fb").variables] == ["w"]
    models.ndops("convert", "layer.fb", "back.onnx", "--opset", 15)
    back = onnx.load("back.onnx")
    assert back.opset_import[0].version == 15
    assert back.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    values = [(name, value.tolist()) for name, value in run_model(back, FEEDS).items()]
    assert values == [("y", [1, 0]), ("score", [1, -2])]


def test_tensorflow_goes_to_both_formats(models):
    models.ndops("convert", "graph.pbtxt", "graph.onnx")
    assert {name: y.tolist() for name, y in run_model("graph.onnx", FEEDS).items()} == {
        "y": FEEDS["x"].tolist()
    }
    models.ndops("convert", "graph.pbtxt", "part.fb", "--output", "score")
    assert list(ndops.Graph.load("part.fb").run(FEEDS)) == ["score"]


@pytest.mark.parametrize("name", ["layer.onnx", "graph.pbtxt", "./renamed"])
def test_show_lists_a_models_values(models, name):
    models.write("renamed", (models.folder / "layer.onnx").read_bytes())
    assert {"x", "score", "y"} <= set(models.ndops("show", name).split())


def test_a_warning_is_shown(models):
    graph = ndops.Graph()
    ndops.linalg.sqrtm(graph.placeholder("x", (2, 2))).rename("root")
    graph.save("root.fb", java="ignore")
    assert "warning: node 'root': Java" in models.ndops("convert", "root.fb", "java.fb")
    before = models.write("root.onnx", "the old one").read_bytes()
    assert "'root' (sqrtm" in models.ndops("convert", "root.fb", "root.onnx", status=2)
    assert (models.folder / "root.onnx").read_bytes() == before


def test_a_users_ops_come_from_the_module_that_is_named(project):
    package = project.load(op("twice", X, arg("y", "OUTPUT_TENSOR", 0, 'definition: "x + x"')))
    graph = ndops.Graph()
    package.base.twice(graph.placeholder("x", (2, 2))).rename("y")
    graph.save("own.fb")
    command = "-m", "ndops_codegen", "convert", "own.fb", "own.onnx", "--import", "pkg"
    assert project.python(*command).stdout == "wrote own.onnx\n"
    np.testing.assert_array_equal(run_model("own.onnx", FEEDS)["y"], 2 * FEEDS["x"])

    (project.folder / "src").mkdir()
    (project.folder / "pkg").rename(project.folder / "src/pkg")  # as in a project
    show = "-m", "ndops_codegen", "show", "own.fb"
    assert "--import" in project.python(*show).stdout
    assert "Cannot run" not in project.python(*show, "--import", "pkg").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("layer.onnx out.pb", "must end in .fb or .onnx"),
        ("absent.onnx out.fb", "absent.onnx: error: No such file"),
        ("layer.onnx absent/out.onnx", "out.onnx: error: No such file"),
        ("cut.onnx out.fb", "cut.onnx is damaged"),
        ("notes.txt out.onnx", "notes.txt"),
        ("model.keras out.onnx", "Export it as a SavedModel"),
        (". out.onnx", "the folder has no saved_model.pb"),
        ("layer.onnx out.onnx --output scor", "did you mean 'score'"),
        ("layer.onnx out.onnx --opset 3", "opset must be from"),
        ("layer.onnx out.fb --opset 17", "has no opset"),
        ("layer.onnx out.fb --signature serve", "has no signatures"),
        ("layer.onnx out.fb --import absent", "No module named 'absent'"),
    ],
)
def test_bad_input_gets_its_cause_and_leaves_no_file(models, arguments, message):
    models.write("cut.onnx", (models.folder / "layer.onnx").read_bytes()[:40])
    models.write("notes.txt", "no model")
    models.write("model.keras", b"PK\x03\x04")
    before = models.snapshot(".")
    assert message in models.ndops("convert", *arguments.split(), status=2)
    assert models.snapshot(".") == before


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("layer.onnx", "layer.onnx"),
        ("layer.onnx", "saved/../layer.onnx"),
        ("layer.onnx", "link.onnx"),
        ("link.onnx", "layer.onnx"),
        ("layer.fb", "layer.fb"),
        ("weights.fb.onnx", "weights.fb"),
        ("new.onnx.data.onnx", "new.onnx"),
        ("saved", "variables.fb"),
        ("saved/saved_model.pb", "variables.fb"),
    ],
)
def test_convert_spares_every_file_of_its_input(models, source, target):
    models.ndops("convert", "layer.onnx", "layer.fb")
    for data in ("weights.fb", "new.onnx.data"):
        model = ndops.Graph.load("layer.fb").to_onnx()
        onnx.save(
            model, f"{data}.onnx", save_as_external_data=True, location=data, size_threshold=0
        )
    models.write("saved/saved_model.pb", "")
    (models.folder / "variables.fb").symlink_to(models.write("saved/variables/variables.index", ""))
    (models.folder / "link.onnx").symlink_to("layer.onnx")
    before = models.snapshot(".")
    assert "would replace" in models.ndops("convert", source, target, status=2)
    assert models.snapshot(".") == before
