"""Model files, their external data, and all that an import refuses."""

import contextlib
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import helper

from ndops import Graph, GraphError
from tests.support.imports import check_import, one_node, parsed

X = np.ones((1, 128), np.float32)
W = np.random.default_rng(0).standard_normal((128, 128), np.float32)


def layer(weights=W):
    return parsed("g (float[1, 128] x) => (float[1, n] y) { y = MatMul(x, w) }", w=weights)


def stored_outside(path, **place):
    """Saves a model whose weight is said to lie at `place`."""
    model = layer()
    weight = model.graph.initializer[0]
    weight.ClearField("raw_data")
    weight.data_location = weight.EXTERNAL
    for key, value in place.items():
        weight.external_data.add(key=key, value=str(value))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


@contextlib.contextmanager
def memory_below(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("is_external", [False, True])
def test_a_file_is_read_with_its_weights(tmp_path, is_external):
    onnx.save(layer(), tmp_path / "a model.onnx", save_as_external_data=is_external)
    assert check_import(tmp_path / "a model.onnx", {"x": X})["w"].value.flags.aligned


def test_a_weight_is_held_only_once(tmp_path):
    weights = np.ones((128, 2**14), np.float32)
    onnx.save(layer(weights), tmp_path / "m.onnx")
    Graph.from_onnx(layer())  # so that imports do not count
    with memory_below(1.2 * weights.nbytes):
        Graph.from_onnx(tmp_path / "m.onnx")


@pytest.mark.parametrize(
    "dtype", ["float32", "float64", "float16", "int8", "uint8", "int64", "bool"]
)
def test_a_weight_may_list_its_numbers(dtype):
    array = np.array([[0, 1, 100]]).astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    model = parsed("g () => (float[1, 3] y) { y = Identity(w) }")
    model.graph.initializer.append(helper.make_tensor("w", code, array.shape, array.ravel()))
    np.testing.assert_array_equal(Graph.from_onnx(model).run()["y"], array, strict=True)


def test_a_plain_model_needs_little_of_onnx_and_gives_its_classes(project):
    onnx.save(layer(), "m.onnx")
    finished = project.python(
        "-c",
        "import sys, ndops\n"
        "ndops.Graph.from_onnx('m.onnx')\n"
        "assert not {'onnx', 'ml_dtypes', 'onnxruntime'} & sys.modules.keys()\n"
        "import onnx\n"
        "print(ndops.Graph.from_onnx(onnx.load('m.onnx'))['y'].shape)",
    )
    assert finished.stdout == "(1, 128)\n", finished.stderr


def test_external_data_may_lie_in_a_subfolder_at_an_offset(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w.bin").write_bytes(b"abc" + W.tobytes())
    path = stored_outside(tmp_path / "m.onnx", location="data/w.bin", offset=3)
    np.testing.assert_array_equal(Graph.from_onnx(path)["w"].value, W)


def test_a_model_and_its_data_may_be_links_into_one_cache(tmp_path):
    stored_outside(tmp_path / "blobs/1", location="w.bin")
    (tmp_path / "blobs/2").write_bytes(W.tobytes())
    (tmp_path / "main").mkdir()
    (tmp_path / "main/m.onnx").symlink_to("../blobs/1")
    (tmp_path / "main/w.bin").symlink_to("../blobs/2")
    np.testing.assert_array_equal(Graph.from_onnx(tmp_path / "main/m.onnx")["w"].value, W)


@pytest.mark.parametrize("location", ["../w.bin", "{top}/w.bin", "link", "../model2/w.bin"])
def test_external_data_cannot_lie_outside_the_folder(tmp_path, location):
    path = stored_outside(tmp_path / "model/m.onnx", location=location.format(top=tmp_path))
    (tmp_path / "model2").mkdir()
    for name in ("w.bin", "model2/w.bin"):
        (tmp_path / name).write_bytes(W.tobytes())
    (tmp_path / "model/link").symlink_to("../w.bin")
    with pytest.raises(GraphError, match="outside the model's folder"):
        Graph.from_onnx(path)


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ({"location": "other.bin"}, "no such file"),
        ({"offset": 4}, "cut off"),
        ({"offset": -4}, "cut off"),
        ({"length": 2**40}, "cut off"),
    ],
)
def test_external_data_must_be_whole(tmp_path, place, message):
    (tmp_path / "w.bin").write_bytes(W.tobytes())
    with pytest.raises(GraphError, match=message):
        Graph.from_onnx(stored_outside(tmp_path / "m.onnx", **{"location": "w.bin", **place}))


def test_a_message_without_its_external_data_is_refused(tmp_path):
    model = onnx.load(stored_outside(tmp_path / "m.onnx", location="w"), load_external_data=False)
    with pytest.raises(GraphError, match="pass the model's path"):
        Graph.from_onnx(model)


def test_a_file_that_is_cut_off_is_refused(tmp_path):
    model = layer()
    del model.opset_import[1:]
    whole = model.SerializeToString()
    for length in (*range(0, 120, 7), len(whole) // 2, *range(len(whole) - 60, len(whole))):
        (tmp_path / "m.onnx").write_bytes(whole[:length])
        with pytest.raises(GraphError, match=r"m\.onnx is damaged"):
            Graph.from_onnx(tmp_path / "m.onnx")


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"PK\x03\x04", "zip archive"),
        (b"version https://git-lfs", "git lfs pull"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\x08\x09\x3a\xff\xff\xff\xff\x07", "cut off"),
        (b"", "other kind of file"),
    ],
)
def test_a_large_foreign_file_is_refused_unread(tmp_path, start, message):
    with (tmp_path / "m.onnx").open("wb") as file:
        file.write(start)
        file.truncate(2**30)
    Graph.from_onnx(layer())
    with memory_below(2**20), pytest.raises(GraphError, match=message):
        Graph.from_onnx(tmp_path / "m.onnx")


def test_a_weight_must_have_the_bytes_of_its_shape():
    model = layer()
    model.graph.initializer[0].dims[1] = 2**40
    with pytest.raises(GraphError, match="'w' does not fit its shape"):
        Graph.from_onnx(model)


def test_all_missing_ops_are_listed_at_once():
    model = parsed("""g (bool c) => (float y) {
        a = acme.First(c)
        b = acme.First(a)
        d = acme.Outer(b)
        y = If(c) <then_branch = yes () => (float p) { p = Second(d) },
                   else_branch = no () => (float q) { q = Neg(d) }>
    }
    <domain: "acme", opset_import: ["acme" : 1]> Outer (x) => (y) { y = acme.Third(x) }
    """)
    listed = r"Second \(1 node\), acme::First \(2 nodes\), acme::Third \(1 node\)"
    with pytest.raises(GraphError, match=f"{listed}.*docs/mappings.md"):
        Graph.from_onnx(model)


@pytest.mark.parametrize(
    ("op_type", "opset", "attributes", "message"),
    [
        ("Relu", 17, {"slope": 2.0}, "Relu node 'y0': its attribute slope is not supported"),
        ("MeanVarianceNormalization", 17, {"slope": 2.0}, "attribute slope is not supported"),
        ("DepthToSpace", 17, {"blocksize": 2, "mode": "RCD"}, "mode='RCD' is not supported"),
        ("Concat", 17, {}, "lacks the attribute axis"),
        ("Softmax", 17, {"axis": "last"}, "attribute axis"),
        ("Relu", 17, {"outputs": 2}, "output 1 is not supported"),
        ("Relu", 5, {}, "opset 5.*version_converter"),
        ("Relu", 999, {}, "may have changed in opset 999"),
    ],
)
def test_what_a_mapping_does_not_cover_is_refused(op_type, opset, attributes, message):
    with pytest.raises(GraphError, match=message):
        Graph.from_onnx(one_node(op_type, opset, [X], **attributes)[0])


LONG = np.arange(100_000)
COLUMNS, FILTERS = np.ones((1, 4, 4), np.float32), np.ones((1, 1, 2, 2), np.float32)
DEFORMED = [np.ones((1, 1, 3, 3), np.float32), FILTERS, np.ones((1, 8, 2, 2), np.float32)]


@pytest.mark.parametrize(
    ("op_type", "opset", "inputs", "attributes", "message"),
    [
        ("Unsqueeze", 11, [COLUMNS], {"axes": LONG.tolist()}, "100000 axes, but a tensor has 64"),
        ("Unsqueeze", 13, [COLUMNS, LONG], {}, "100000 axes, but a tensor has 64"),
        ("Squeeze", 13, [COLUMNS, LONG * 0], {}, "100000 axes, but a tensor has 64"),
        ("Reshape", 13, [COLUMNS, LONG], {}, "100000 axes, but a tensor has 64"),
        ("Col2Im", 18, [COLUMNS, LONG, LONG], {}, "100000 axes, but a tensor has 64"),
        ("Unsqueeze", 13, [COLUMNS, [4, -1]], {}, r"axes \[4, -1\] names an axis twice"),
        ("Unsqueeze", 13, [COLUMNS, [9, -1]], {}, "axis 9 is out of range for 5 axes"),
        ("Slice", 13, [COLUMNS, [0, 0], [1, 1], [2, -1]], {}, r"axes \[2, -1\] names an axis"),
        ("Col2Im", 18, [COLUMNS, [3, 3], [0, 2]], {}, "kernel size must be at least 1"),
        ("Col2Im", 18, [COLUMNS, [3, 3], [2, 2]], {"pads": [1]}, "pads must have 4 numbers, not 1"),
        ("DeformConv", 19, DEFORMED, {"strides": [1]}, "strides must have 2 numbers, not 1"),
        ("DeformConv", 19, [COLUMNS, *DEFORMED[1:]], {}, "X.ndim == W.ndim"),
        ("Conv", 13, DEFORMED[:2], {"auto_pad": "ALL", "pads": [1] * 4}, "'ALL' is not supported"),
        ("Scan", 16, [COLUMNS], {"body": 3, "num_scan_inputs": 1}, "body must be a graph"),
        ("Loop", 16, [3, True], {"body": 3}, "body must be a graph"),
        ("Optional", 15, [], {"type": 3}, "needs an input or a type"),
    ],
)
def test_a_malformed_node_is_refused_with_its_cause(op_type, opset, inputs, attributes, message):
    model, _ = one_node(op_type, opset, inputs, form="constants", **attributes)
    with pytest.raises(GraphError, match=f"{op_type} node 'y0': .*{message}"):
        Graph.from_onnx(model)


@pytest.mark.parametrize(("last", "message"), [("acme.F0", "calls itself"), ("Neg", "expand to")])
def test_endless_functions_are_refused(last, message):
    heading = '<domain: "acme", opset_import: ["" : 17, "acme" : 1]>'
    callees = [*(f"acme.F{at}" for at in range(1, 40)), last]
    functions = "".join(
        f"{heading} F{at} (x) => (y) {{ h = {callee}(x) y = {callee}(h) }}"
        for at, callee in enumerate(callees)
    )
    with pytest.raises(GraphError, match=message):
        Graph.from_onnx(parsed(f"g (float x) => (float y) {{ y = acme.F0(x) }} {functions}"))


def test_a_huge_constant_is_left_to_the_run():
    model = parsed("g () => (float[n, n] y) { y = ConstantOfShape(shape) }", shape=[2**20, 2**20])
    assert Graph.from_onnx(model)["y"].shape == (2**20, 2**20)
