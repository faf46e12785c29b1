"""What a file keeps, and what happens when saving or loading goes wrong."""

import json
import os
import random
import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import Graph, GraphError, OpError, base, math
from ndops.optimizers import Adam
from ndops_runtime.formats.samediff import tables
from ndops_runtime.formats.samediff.arrays import read_array
from ndops_runtime.formats.samediff.op_hash import op_hash
from tests.oracle import models
from tests.support.files import edited
from tests.support.regression import BATCHES, regression


def reloaded(graph):
    graph.save("graph.fb")
    return Graph.load("graph.fb")


@pytest.mark.parametrize(
    "array",
    [
        *(
            np.arange(6).reshape(2, 3).T.astype(each)
            for each in (bool, np.int8, np.uint16, np.float16, ml_dtypes.bfloat16, ">f8")
        ),
        np.array(7),
        np.zeros((2, 0), np.float32),
        np.array([["größe", ""], ["名", "x"]]),
    ],
    ids=lambda array: f"{array.dtype}{array.shape}",
)
def test_arrays_come_back(project, array):
    graph = Graph()
    constant = graph.constant("c", array)
    assert_array_equal(reloaded(graph)["c"].value, constant.value, strict=True)


def test_javas_big_endian_f_order_arrays():
    record = {"shape": np.array([2, 2, 3, 1, 2, 8192, 1, 102]), "dtype": 5, "byteOrder": 1}
    buffer = np.arange(6, dtype=">f4").view(np.uint8)
    assert read_array(record | {"buffer": buffer}).tolist() == [[0, 2, 4], [1, 3, 5]]


def test_op_hashes_are_nd4js():
    assert (op_hash("add"), op_hash("softmax")) == (-5176033361941572836, -7532944577593734819)


def test_names_shapes_and_arguments_come_back(project):
    graph = Graph()
    for name, shape in (("scalar", ()), ("any", None), ("rows", (None, 3))):
        base.roll(graph.placeholder(name, shape, np.int32) + 0.5, 2).rename(f"rolled {name}")
    loaded = reloaded(graph)
    assert loaded.summary() == graph.summary()
    assert loaded["rolled rows"].op.arguments["shift"] == 2
    # Java would truncate the sum, so the file casts the integers first.
    assert [
        node["opName"] for node in tables.read_graph(Path("graph.fb").read_bytes())["nodes"]
    ].count("cast") == 3


def test_training_resumed_from_a_file_equals_training_that_never_stopped(project):
    whole, half = regression(), regression()
    whole.fit(BATCHES, loss="loss", optimizer=Adam(0.1), epochs=4)
    half.fit(BATCHES, loss="loss", optimizer=Adam(0.1), epochs=2)
    resumed = reloaded(half)
    resumed.fit(BATCHES, epochs=2)
    assert_array_equal(resumed["w"].value, whole["w"].value)


def test_what_is_not_interpreted_is_kept(project):
    config = '{"updater": {"@class": "Unheard"},  "extra": 1}'

    def embellish(record):
        record["trainingConfig"] = config
        node = next(each for each in record["nodes"] if each["opName"] == "softmax")
        node |= {
            "opName": "unheard_of",
            "opNum": 1,
            "properties": [{"name": "colour", "s": ["red"]}],
        }

    graph = Graph.load(edited(models.FOLDER / "java_mlp.fb", embellish))
    assert graph.missing_ops == ["unheard_of"] and "unheard_of (missing)" in project.ndops(
        "show", "edited.fb"
    )
    assert graph.run(models.feeds_of("mlp"), "tanh")["tanh"].shape == (5, 8)
    with pytest.raises(ndops.UnknownOpError, match="node 'y': cannot run unheard_of"):
        graph.run(models.feeds_of("mlp"), "loss")
    graph.copy().save("again.fb")
    record = tables.read_graph(Path("again.fb").read_bytes())
    assert record["trainingConfig"] == config
    assert [node["properties"] for node in record["nodes"] if node["opName"] == "unheard_of"] == [
        [{"name": "colour", "s": ["red"]}]
    ]


def test_save_names_the_node_that_java_cannot_load(project):
    graph = Graph()
    graph.constant("big", np.uint64([1]))
    with pytest.warns(UserWarning, match="node 'big': Java cannot load"):
        graph.save("graph.fb")


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_failed_save_leaves_the_old_file_whole(project, monkeypatch, failing):
    def full(*_):
        raise OSError(28, "No space left on device")

    project.write("graph.fb", "old")
    monkeypatch.setattr(os, failing, full)
    with pytest.raises(OSError, match=r"No space left.*graph\.fb"):
        regression().save("graph.fb")
    assert project.snapshot(".") == {"graph.fb": b"old"}


def test_a_graph_past_the_limit_is_refused_before_anything_is_written(project, monkeypatch):
    graph = Graph()
    graph.variable("w", np.zeros(1000))
    monkeypatch.setattr(tables, "MAX_BYTES", 7999)
    with pytest.raises(GraphError, match="2 GiB"):
        graph.save("graph.fb")
    assert not project.snapshot(".")


@pytest.mark.parametrize(
    "content", [b"", b"opList { }\n", b"PK\x03\x04" + bytes(99), bytes(64), b"\x80\x04pickle."]
)
def test_a_foreign_file_is_refused(project, content):
    with pytest.raises(GraphError, match="no SameDiff file"):
        Graph.load(project.write("graph.fb", content))
    assert "no SameDiff file" in project.ndops("show", "graph.fb", status=2)


def test_a_changed_weight_and_a_newer_format_are_noticed(project):
    graph = Graph()
    math.exp(graph.variable("w", [1.5]))
    graph.save("graph.fb")
    newer = edited("graph.fb", lambda record: record.update(ndops=json.dumps({"format": 99})))
    with pytest.raises(GraphError, match="format 99"):
        Graph.load(newer)
    damaged = (
        Path("graph.fb").read_bytes().replace(np.float64(1.5).tobytes(), np.float64(2.5).tobytes())
    )
    with pytest.raises(GraphError, match="checksum"):
        Graph.load(project.write("graph.fb", damaged))


@pytest.mark.parametrize("name", ["ndops_cnn", "ndops_loop", "java_cnn", "java_loop"])
def test_mutations_load_or_are_refused_in_bounded_memory(project, name):
    whole, rng, refused = (models.FOLDER / f"{name}.fb").read_bytes(), random.Random(name), 0
    Graph.load(models.FOLDER / f"{name}.fb")
    for _ in range(150):
        data = bytearray(whole[: rng.randrange(len(whole))] if rng.random() < 0.1 else whole)
        for _ in range(rng.choice([1, 2, 8]) if data else 0):
            at = rng.randrange(len(data))
            data[at : at + 4] = rng.choice(
                [bytes([rng.randrange(256)]) + data[at + 1 : at + 4], b"\xff\xff\xff\x7f", bytes(4)]
            )
        file = project.write("mutant.fb", bytes(data))
        tracemalloc.start()
        try:
            Graph.load(file).summary()
        except OpError:
            refused += 1
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < 50 * 2**20
    assert refused > 30
