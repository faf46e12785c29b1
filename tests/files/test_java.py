"""What `save` writes for Java and warns of, and what `load` makes of Java's oddities."""

import json
import warnings
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ndops import Graph, GraphError, base, image, legacy, linalg, math, nn, ops, optimizers
from ndops_runtime.formats.samediff import tables
from ndops_runtime.formats.samediff.arrays import read_array, write_array
from tests.oracle import training

pytestmark = pytest.mark.usefixtures("project")

SCHEMA = """
library: "acme"
opList {
  name: "rms_norm"
  argDescriptor { name: "x" argType: INPUT_TENSOR }
  argDescriptor { name: "output" argType: OUTPUT_TENSOR
                  definition: "x * rsqrt(reduce_mean(square(x), axis=-1, keepdims=True))" }
}
"""


def written(graph, java="warn"):
    graph.save("graph.fb", java=java)
    return tables.read_graph(Path("graph.fb").read_bytes())


def op_names(record):
    return [node["opName"] for node in record["nodes"]]


def as_java_sees(record):
    """The graph of the file's own nodes."""
    record = {key: value for key, value in record.items() if key != "ndops"}
    Path("bare.fb").write_bytes(b"".join(map(bytes, tables.write_graph(record))))
    return Graph.load("bare.fb")


def test_java_gets_other_nodes_and_ndops_its_own():
    graph = Graph()
    nn.mish(graph.placeholder("x", (None, 3))[..., ::-1]).rename("y")
    before, feeds = graph.summary(), {"x": [[1, 2, 3]]}
    record = written(graph, "strict")
    assert "mish" not in op_names(record)
    assert as_java_sees(record)["y"].eval(feeds) == pytest.approx(graph["y"].eval(feeds))
    assert Graph.load("graph.fb").summary() == graph.summary() == before
    assert op_names(written(graph, "ignore")) == ["strided_slice", "mish"]


def test_a_users_op_is_written_as_its_definition(project):
    package, graph = project.load(SCHEMA), Graph()
    package.base.rms_norm(graph.placeholder("x", (None, 2))).rename("y")
    record = written(graph, "strict")
    assert as_java_sees(record)["y"].eval({"x": [[3, 3]]}).tolist() == [[1, 1]]
    assert type(Graph.load("graph.fb")["y"].op) is package.ops.RmsNorm


def test_warn_strict_and_ignore():
    graph = Graph()
    math.unique_slices(graph.placeholder("x", (3, 2)))[0].rename("rows")
    cause = "node 'rows': .* unique_slices .* none of ND4J's ops"
    with pytest.raises(GraphError, match=cause):
        graph.save("graph.fb", java="strict")
    assert list(Path().iterdir()) == []
    with pytest.warns(UserWarning, match=cause) as caught:
        graph.save("graph.fb")
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        graph.save("graph.fb", java="ignore")
    with pytest.raises((TypeError, ValueError), match="strict"):
        graph.save("graph.fb", java="quiet")


def test_a_wrong_gradient_is_warned_of_only_between_a_weight_and_a_loss():
    graph = Graph()
    w, x = graph.variable("w", np.eye(2, dtype=np.float32)), graph.placeholder("x", (2, 2))
    volume = linalg.det(w).rename("volume")
    graph.loss_variables = (linalg.det(x) * w).sum()
    graph.save("graph.fb", java="strict")
    graph.loss_variables = volume
    with pytest.warns(UserWarning, match="node 'volume': Java would train it wrongly"):
        graph.save("graph.fb")


@pytest.mark.parametrize(
    ("shape", "layer", "cause"),
    [
        (None, lambda x: math.cosine_similarity(x, x + 1, axis=-2), "a negative axis"),
        (None, lambda x: math.cosine_distance(x, x + 1, axis=(0, -1)), "a negative axis"),
        ((None, 1, 3), base.squeeze, "told the axes"),
    ],
)
def test_a_gradient_that_needs_more_of_the_shape_is_warned_of(shape, layer, cause):
    graph = Graph()
    y = layer(graph.placeholder("x", shape) * graph.variable("w", np.float32(2)))
    graph.save("graph.fb", java="strict")
    graph.loss_variables = y.sum()
    with pytest.raises(GraphError, match=f"would train it wrongly.*{cause}"):
        graph.save("graph.fb", java="strict")


def test_a_trained_squeeze_that_may_leave_one_element_is_a_sum():
    graph = Graph()
    x = graph.placeholder("x", (1, None, 1)) * graph.variable("w", np.float32(2))
    graph.loss_variables = base.squeeze(x, 0).rename("y").sum()
    record = written(graph, "strict")
    assert "squeeze" not in op_names(record)
    assert as_java_sees(record)["y"].eval({"x": [[[1], [3]]]}).tolist() == [[2], [6]]


def test_a_frozen_weight_is_a_constant_only_to_java():
    graph = Graph()
    graph.variable("w", np.float32([1, 2])).trainable = False
    assert as_java_sees(written(graph))["w"].kind == "constant"
    loaded = Graph.load("graph.fb")["w"]
    assert (loaded.kind, loaded.trainable) == ("variable", False)


def test_what_only_ndops_training_does_is_warned_of():
    graph = Graph()
    w, mean = graph.variable("w", np.float32([1, 2])), graph.constant("mean", np.float32(0))
    y = graph.cond(graph.training, lambda: nn.dropout(w, 0.5), lambda: w)
    graph.update(mean, w.mean())
    assert "switch" not in op_names(written(graph, "strict"))
    graph.fit([{}], loss=y.sum(), optimizer=optimizers.SGD(0.1))
    with pytest.warns(UserWarning, match="Java") as caught:
        graph.save("graph.fb")
    first, second = (str(warning.message) for warning in caught)
    assert ("g.training False" in first, "does not update 'mean'" in second) == (True, True)


def test_javas_training_config_follows_new_names():
    graph = Graph.load(training.FOLDER / "l2.fb")
    graph["x"].rename("input")
    graph["target"].rename("x")
    config = json.loads(written(graph)["trainingConfig"])
    assert config["dataSetFeatureMapping"] == ["input", "x"]


def test_a_user_defined_op_is_not_the_stock_op_of_its_name():
    graph = Graph()
    base.identity(graph.placeholder("x", (2,))).rename("y")
    record = written(graph)
    record["nodes"][0]["opType"] = tables.USER_DEFINED
    assert as_java_sees(record).missing_ops == ["identity"]


def test_an_overridden_gradient_is_warned_of():
    class Reversed(ops.Identity):
        def do_diff(self, grads):
            return {"x": -grads[0]}

    graph = Graph()
    graph.loss_variables = Reversed(graph.variable("w", np.float32(1))).output_variable()
    with pytest.warns(UserWarning, match="does not know Reversed.do_diff"):
        graph.save("graph.fb")


@pytest.mark.parametrize("dtype", [np.uint16, ml_dtypes.bfloat16, np.float16])
def test_javas_two_byte_numbers_are_big_endian(dtype):
    array = np.array([1, 2, 300]).astype(dtype)
    swapped = array.view(np.uint16).astype(">u2").view(np.uint8)
    record = write_array(array) | {"buffer": swapped, "byteOrder": 1}
    assert read_array(record).tolist() == array.tolist()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x08\x08\x12\x07pytorch" + bytes(40), "an ONNX model"),
        ((2).to_bytes(8, "little") + b'{"w":{}}', "a safetensors file"),
        (b"SDNB" + bytes(40), r"a \.sdnb file"),
    ],
)
def test_a_file_of_another_format_is_named(content, name):
    Path("model").write_bytes(content)
    with pytest.raises(GraphError, match=f"it is {name}"):
        Graph.load("model")


def test_an_archive_of_a_later_nd4j_is_named():
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.writestr("model.sdnb", b"SDNB")
    with pytest.raises(GraphError, match=r"it is a \.sdz archive"):
        Graph.load("model.zip")


def test_java_is_told_what_its_own_op_would_read_otherwise():
    graph = Graph()
    x = graph.placeholder("x", (None, 3), np.float64)
    counts, mask = base.cast(math.abs(x), np.int32), np.array([True, False, False])
    outputs = [
        math.reduce_mean(x, ()),
        base.cumsum(x, (), exclusive=True),
        base.roll(x, 1, axis=()),
        base.squeeze(x[None], ()),
        base.select(mask, x, -x),
        *legacy.where_np(mask, x, -x),
        base.sequence_mask(counts, 2),
        nn.prelu(x[None], [0.5, 0.25, 2.0], shared_axes=-1),
        math.sufficient_statistics(x, 0, shift=2).squares,
        math.confusion_matrix([0, 0, 1], [0, 0, 1], x[0]),
        image.rgb_to_grayscale(counts),
    ]
    names = [output.rename(f"y{at}").name for at, output in enumerate(outputs)]
    feeds = {"x": [[1.5, -2, 3], [-4, 5, 6], [255, -255, 255]]}
    record = written(graph, "strict")
    assert not {"rgb_to_grs", "sequence_mask", "where_np"} & set(op_names(record))
    found, wanted = as_java_sees(record).run(feeds, names), graph.run(feeds, names)
    for name in names:
        np.testing.assert_array_equal(found[name], wanted[name], name, strict=True)


@pytest.mark.parametrize(
    ("file", "name"), [("model.sdz", r"a \.sdz archive"), ("model.zip", "a zip archive")]
)
def test_any_other_archive_is_named_by_its_suffix(file, name):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("configuration.json", "{}")
    with pytest.raises(GraphError, match=f"it is {name}"):
        Graph.load(file)


def test_a_roll_may_have_any_number_of_shifts():
    graph = Graph()
    base.roll(graph.placeholder("x", (3,)), [1] * 1000, [0] * 1000).rename("y")
    graph.save("graph.fb", java="strict")
    assert Graph.load("graph.fb").run({"x": [1, 2, 3]}, ["y"])["y"].tolist() == [3, 1, 2]
