"""What a file or a pickle must not say, replace or ask for."""

import pickle
import xml.dom.minidom
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import ndops
from ndops import Graph, GraphError, base, ops, optimizers
from ndops_runtime.formats import memory_limit
from ndops_runtime.formats.samediff import tables
from tests.support.files import as_java_would_save


def linear():
    g = Graph()
    y = (g.placeholder("x", (None,)) * g.variable("w", np.float32(2))).rename("y")
    g.loss_variables = y.sum()
    return g


@pytest.mark.parametrize("name", ["m.onnx", "M.ONNX", "m.pb", "ops.pbtxt", "m.keras", "m.sdz"])
def test_save_refuses_the_name_of_another_format(name, project):
    project.write(name, "mine")
    Path("link.fb").symlink_to(name)
    for path in (name, "link.fb"):
        with pytest.raises(GraphError, match=r"save writes a SameDiff file; end the name in \.fb"):
            linear().save(path)
    assert Path(name).read_text() == "mine"


def test_to_onnx_refuses_the_name_of_another_format(project):
    with pytest.raises(GraphError, match=r"end the name in \.onnx, or call save"):
        linear().to_onnx("m.fb")
    linear().to_onnx("m.pb")
    linear().save("m.bin")
    assert sorted(path.name for path in Path().iterdir()) == ["m.bin", "m.pb"]


class Broken(ops.Relu):
    def compute(self, x, cutoff):
        raise RuntimeError("broken")


def raised(call):
    with pytest.raises((ndops.OpError, RuntimeError)) as caught:
        call()
    return caught.value


def test_nothing_stored_holds_a_local_path(project):
    g = linear()
    history = g.fit([{"x": [1]}], optimizer=optimizers.Adam())
    g.save("m.fb")
    stored = [Path("m.fb").read_bytes(), g.to_onnx().SerializeToString()]
    misfit, broken = base.reshape(g["y"], (5,)), Broken(g["y"]).output_variable()
    errors = [raised(lambda value=value: value.eval({"x": [1]})) for value in (misfit, broken)]
    errors.append(raised(g.to_onnx))
    stored += map(pickle.dumps, [g, g["y"], g["y"].op, history, *errors])
    assert not [data for data in stored if str(Path(__file__).parent).encode() in data]
    assert f"built at {__file__}:" in str(raised(lambda: g.copy().run({"x": [1]}, misfit.name)))
    unpickled = pickle.loads(pickle.dumps(misfit))
    assert "built at test_safeguards.py:" in str(raised(lambda: unpickled.eval({"x": [1]})))


@pytest.mark.filterwarnings("ignore:node")
@pytest.mark.parametrize("java", ["warn", "ignore"])
def test_an_op_with_its_own_compute_is_not_written_as_the_stock_op(java, project):
    g = Graph()
    Broken(g.placeholder("x", (2,))).output_variable().rename("y")
    g.save("m.fb", java=java)
    (node,) = tables.read_graph(Path("m.fb").read_bytes())["nodes"]
    assert (node["opType"], node["opName"]) == (tables.USER_DEFINED, "Broken")
    assert Graph.load(as_java_would_save("m.fb")).missing_ops == ["Broken"]
    assert type(Graph.load("m.fb")["y"].op) is Broken


@pytest.mark.parametrize("mark", ["\x1b[2J", "\0", "\n", "\r", "\ud800", "\uffff", "\u2028"])
def test_a_control_character_in_a_name_is_shown_as_an_escape(mark):
    g = Graph()
    (-g.constant(f"a{mark}", 1.0)).rename(f"b{mark}")
    xml.dom.minidom.parseString(g._repr_svg_())
    for text, count in [(g.summary(), 5), (g.to_dot(), 6), (str(g.profile()), 2)]:
        assert [line.isprintable() for line in text.split("\n")] == [True] * count
        assert ascii(mark)[1:-1] in text


@pytest.fixture
def small_allowance(monkeypatch, project):
    monkeypatch.setattr(memory_limit, "MOST_BYTES", 10_000)


UNEVEN = np.array(["a" * 100, *[""] * 10])


def sparse(name):
    values, at = numpy_helper.from_array(np.float32([1]), name), np.int64([0])
    tensor = helper.make_sparse_tensor(values, numpy_helper.from_array(at), [1000])
    return helper.make_node("Constant", [], [name], sparse_value=tensor)


def external(name):
    Path("weights").write_bytes(bytes(4000))
    tensor = onnx.TensorProto(dims=[1000], data_type=1, data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights")
    return helper.make_node("Constant", [], [name], value=tensor)


def constant(name, array=UNEVEN):
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(array))


def call(name):
    return helper.make_node("Ones", [], [name], domain="own")


@pytest.mark.parametrize("node_for", [sparse, external, constant, call])
def test_the_limit_holds_for_the_total_of_an_onnx_file(node_for, small_allowance):
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("own", 1)]
    body = [constant("y", np.ones(1000, np.float32))]
    function = helper.make_function("own", "Ones", [], ["y"], body, opsets)

    def imported(names):
        outputs = list(map(helper.make_empty_tensor_value_info, names))
        graph = helper.make_graph(list(map(node_for, names)), "g", [], outputs)
        model = helper.make_model(graph, opset_imports=opsets, functions=[function])
        Path("m.onnx").write_bytes(model.SerializeToString())
        return Graph.from_onnx("m.onnx")

    assert len(imported("ab").run()) == len(imported("ab").run()) == 2
    with pytest.raises(GraphError, match="in all beyond what it stores"):
        imported("abcd")


def test_the_limit_holds_for_the_total_of_a_graph_def(small_allowance, project):
    tensor = f'dtype: DT_STRING tensor_shape {{ dim {{ size: 10 }} }} string_val: "{"a" * 100}"'
    value = f'attr {{ key: "value" value {{ tensor {{ {tensor} }} }} }}'
    nodes = [f'node {{ name: "{name}" op: "Const" {value} }}' for name in "abc"]
    assert len(Graph.from_tensorflow(project.write("g.pbtxt", "".join(nodes[:2]))).constants) == 2
    with pytest.raises(GraphError, match="in all beyond what it stores"):
        Graph.from_tensorflow(project.write("g.pbtxt", "".join(nodes)))


def test_the_limit_holds_for_the_total_of_a_file_from_java(small_allowance):
    g = Graph()
    for name in "abc":
        g.constant(name, UNEVEN)
    g.save("m.fb")
    with pytest.raises(GraphError, match="in all beyond what it stores"):
        Graph.load(as_java_would_save("m.fb"))
