"""GraphDefs as people save them, and files that are something else."""

import gzip

import pytest
from google.protobuf import descriptor_pb2, text_format

import ndops
from ndops_runtime.formats.tensorflow import messages
from tests.support.schemas import ROOT
from tests.tensorflow.support import constant, from_text, node, placeholder, unpacked

SCALING = placeholder("x") + constant("w", [2, 3]) + node("y", "Mul", "x", "w")
BINARY = text_format.Parse(SCALING, messages.new("GraphDef")).SerializeToString()
EXPORT = r'keras.models.load_model\(path\).export\("folder"\)'


def function(name, *nodes, result):
    head = f'signature {{ name: "{name}" input_arg {{ name: "a" }} output_arg {{ name: "b" }} }}'
    body = "".join(nodes).replace("node {", "node_def {")
    return f'function {{ {head} {body} ret {{ key: "b" value: "{result}" }} }}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("binary.pbtxt", BINARY),
        ("text.pb", SCALING.encode()),
        ("from windows é", f"# saved by hand\n{SCALING}".replace("\n", "\r\n").encode("utf-8-sig")),
        ("newer.pbtxt", SCALING.replace("op:", 'device: "/cpu:0" later { a: 1 } op:').encode()),
    ],
    ids=["binary", "text", "windows", "newer"],
)
def test_a_files_name_does_not_tell_its_form(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    graph = ndops.Graph.from_tensorflow(tmp_path / name)
    assert graph["y"].eval({"x": [1, 2]}).tolist() == [2, 6]


def test_a_frozen_graphs_float_arrays_become_weights(tmp_path):
    scaled = constant("half", 0.5), node("z", "Mul", "y", "half")
    graph = from_text(tmp_path, SCALING, *scaled, trainable=True)
    grads = graph.gradients({"x": [4, 6]}, "z")
    assert {name: grad.tolist() for name, grad in grads.items()} == {"w": [2, 3]}


@pytest.mark.parametrize(("listed", "expected"), [([1, 2], [1, 2, 2, 2]), ([], [0, 0, 0, 0])])
def test_a_constant_may_list_fewer_values_than_it_has(listed, expected, tmp_path):
    assert from_text(tmp_path, constant("c", listed, shape=[4]))["c"].eval().tolist() == expected


def test_an_input_with_a_default_can_be_made_a_placeholder(tmp_path):
    defaulted = constant("one", 1), node("x", "PlaceholderWithDefault", "one")
    graph = from_text(tmp_path, *defaulted, node("y", "Neg", "x"))
    assert graph["y"].eval() == -1
    assert graph.subgraph("y", inputs="x")["y"].eval({"x": 5}) == -5


def test_all_missing_ops_are_listed_at_once_unless_no_output_needs_them(tmp_path):
    inner = function("f", node("n", "Inner", "a"), result="n:output:0")
    nodes = [SCALING, node("a", "Odd", "x"), node("b", "Odd", "a"), node("c", "f", "b")]
    nodes += [node("d", "Sqrt", "x", T="type: DT_COMPLEX64"), f"library {{ {inner} }}"]
    listed = r"Inner \(1 node\), Odd \(2 nodes\), complex::Sqrt \(1 node\)\. To add one"
    with pytest.raises(ndops.GraphError, match=listed):
        from_text(tmp_path, *nodes)
    assert from_text(tmp_path, *nodes, outputs=["y:0"])["y"].eval({"x": 1}).tolist() == [2, 3]


def calling_twice(depth):
    """Functions that each call the next twice."""
    functions = [function(f"f{depth}", result="a")]
    for at in range(depth):
        calls = node("m", f"f{at + 1}", "a"), node("n", f"f{at + 1}", "m:b:0")
        functions.append(function(f"f{at}", *calls, result="n:b:0"))
    return node("z", "f0", "x") + f"library {{ {' '.join(functions)} }}"


RECURSIVE = function("f", node("n", "f", "a"), result="n:b:0")
FAULTS = {
    "Relu node 'z': its attribute slope is not supported": node("z", "Relu", "x", slope="f: 1"),
    "Const node 'z': its attribute scale": node("z", "Const", scale="f: 1"),
    "Exit node 'z': its attribute early": node("z", "Exit", "x", early="b: true"),
    "mode='WRAP' is not supported": node("z", "MirrorPad", "x", "w", mode='s: "WRAP"'),
    "lacks the attribute DstT": node("z", "Cast", "x"),
    "no dtype for TensorFlow's DT_QINT8": placeholder("z", "DT_QINT8"),
    "from complex numbers to booleans": node("c", "Complex", "x", "x", Tout="type: DT_COMPLEX64")
    + node("z", "Cast", "c", SrcT="type: DT_COMPLEX64", DstT="type: DT_BOOL"),
    "it draws floats, not int32": constant("s", [1, 2], "DT_INT32")
    + node("z", "StatelessRandomUniform", "s", "s", dtype="type: DT_INT32"),
    "it has 2 inputs, but takes x": node("z", "Relu", "x", "x"),
    "its output 3 is read": node("z", "Relu", "y:3"),
    "needs the node 'q', which it lacks": node("z", "Relu", "q"),
    "two nodes are named 'y'": node("y", "Relu", "x"),
    "cycle": node("a", "Relu", "b") + node("b", "Relu", "a"),
    "too large to fill": constant("z", [1], shape=[2**20, 2**20]),
    "constants are too large": "".join(constant(f"c{at}", [1], shape=[2**24]) for at in range(99)),
    "calls itself": node("z", "f", "x") + f"library {{ {RECURSIVE} }}",
    "with its calls inlined, it has more than": calling_twice(40),
    "nothing in the model fills 't'": node("t", "HashTableV2")
    + node("z", "LookupTableFindV2", "t", "x", "x"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_graph_is_refused_with_its_cause(message, tmp_path):
    with pytest.raises(ndops.GraphError, match=f"graph.pbtxt.*{message}"):
        from_text(tmp_path, SCALING, FAULTS[message])


STRANGERS = {
    "model.keras": (b"PK\x03\x04" + bytes(40), EXPORT),
    "model.h5": (b"\x89HDF\r\n\x1a\n" + bytes(40), EXPORT),
    "unzipped/model.weights.h5": (b"", EXPORT),
    "model.tflite": (b"\x1c\0\0\0TFL3", "TensorFlow Lite"),
    "model.onnx": (b"\x08\x07\x12\x05torch", "use Graph.from_onnx"),
    "model.pb.gz": (gzip.compress(BINARY), "unpack it first"),
    "model.ckpt.meta": (b"\n\x02", "part of a checkpoint"),
    "pointer.pb": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "page.pb": (b"<!DOCTYPE html>", "damaged, or no TensorFlow model"),
    "empty.pb": (b"", "it has no nodes"),
    "cut.pb": (BINARY[:-3], "damaged, or no TensorFlow model"),
    "cut.pbtxt": (SCALING[:-9].encode(), "damaged, or no TensorFlow model"),
    "served/1/saved_model.pb": (b"", "did you mean its folder '1'"),
}


@pytest.mark.parametrize("path", STRANGERS)
def test_another_kind_of_file_is_named(path, project):
    content, message = STRANGERS[path]
    project.write(path, content)
    with pytest.raises(ndops.GraphError, match=message):
        ndops.Graph.from_tensorflow(path.partition("/")[0])


def test_a_wrong_argument_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.pb"):
        ndops.Graph.from_tensorflow(tmp_path / "absent.pb")
    with pytest.raises(TypeError, match="takes a path, not bytes"):
        ndops.Graph.from_tensorflow(BINARY)
    with pytest.raises(ndops.GraphError, match="a GraphDef, which has no signatures"):
        from_text(tmp_path, SCALING, signature="serve")


def test_an_import_needs_neither_tensorflow_nor_onnx(project):
    script = """if True:
        import sys
        sys.modules.update(tensorflow=None, keras=None, onnx=None)
        import ndops
        assert not {"ndops._tensorflow", "google.protobuf"} & set(sys.modules)
        print(ndops.Graph.from_tensorflow(sys.argv[1])["output_0"].shape)
    """
    done = project.python("-c", script, unpacked("mlp", project.folder))
    assert (done.stdout.strip(), done.stderr) == ("(None, 2)", "")


def test_the_compiled_descriptor_matches_messages_proto(project):
    source, target = f"-I{ROOT / 'schema/tensorflow'}", "--descriptor_set_out=messages.desc"
    project.python("-m", "grpc_tools.protoc", source, target, "messages.proto", check=True)
    fresh, committed = (
        descriptor_pb2.FileDescriptorSet.FromString((folder / "messages.desc").read_bytes())
        for folder in (project.folder, ROOT / "runtime/ndops_runtime/formats/tensorflow")
    )
    assert fresh == committed, "run make proto"


def test_a_frozen_graph_trains_only_its_weights(tmp_path):
    stored = {"w": [[1], [2]], "bias": [0], "scale": [3], "gamma": [1, 1], "beta": [0, 0]}
    stored |= {"mean": [1, 2], "variance": [3, 4], "epsilon": 0.001, "low": -9, "high": 9}
    graph = from_text(
        tmp_path,
        placeholder("x"),
        *(constant(*pair) for pair in stored.items()),
        node("padded", "AddV2", "variance", "epsilon"),
        node("root", "Rsqrt", "padded"),
        node("factor", "Mul", "root", "gamma"),
        node("centre", "Mul", "mean", "factor"),
        node("shift", "Sub", "beta", "centre"),
        node("scaled", "Mul", "x", "factor"),
        node("normed", "AddV2", "scaled", "shift"),
        node("low/read", "Identity", "low"),
        node("rounded", "FakeQuantWithMinMaxVars", "normed", "low/read", "high"),
        node("product", "MatMul", "rounded", "w"),
        node("layer", "BiasAdd", "product", "bias"),
        node("y", "Mul", "layer", "scale"),
        trainable=True,
    )
    grads = graph.gradients({"x": [[4, 6]]}, "y")
    assert grads.keys() == {"w", "bias", "gamma", "beta"}
    assert grads["beta"].tolist() == [3, 6]
