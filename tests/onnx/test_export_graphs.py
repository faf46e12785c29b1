"""`Graph.to_onnx` on whole graphs: names, control flow, lists, users' ops and files."""

import numpy as np
import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

import ndops
from ndops import base, lists, math, nn, ops
from ndops_runtime.formats.onnx.exporting import weights as storing
from tests.oracle import models
from tests.support.exports import assert_exports, run_model, session_of
from tests.support.schemas import ROOT, X, arg, op, scraped

ROWS = np.float32([[1, -2, 3], [0.5, 4, -1]])


def layer(width=2):
    graph = ndops.Graph(seed=0)
    x = graph.placeholder("x", ("batch", 3))
    weights = graph.variable("w", np.linspace(-1, 1, 3 * width, dtype=np.float32).reshape(3, width))
    nn.softmax((x @ weights).rename("scores") * 0.5).rename("y")
    return graph


def test_a_model_keeps_the_graphs_names_and_only_what_it_needs():
    graph = layer()
    (graph["y"] * graph.placeholder("labels", (None, 2))).sum().rename("loss")
    model = assert_exports(graph, {"x": ROWS}, {"x": ROWS[:0]}, outputs=["y", "w", "x"])
    assert [(slot.name, slot.shape) for slot in session_of(model).get_inputs()] == [
        ("x", ["batch", 3])
    ]
    assert [weight.name for weight in model.graph.initializer] == ["w"]
    assert [node.op_type for node in model.graph.node] == ["Constant", "MatMul", "Mul", "Softmax"]
    assert model.graph.node[1].output == ["scores"]


def test_exporting_leaves_the_graph_alone_and_repeats_itself():
    graph = layer()
    before = graph.summary()
    assert graph.to_onnx().SerializeToString() == graph.to_onnx().SerializeToString()
    assert graph.summary() == before


def test_a_model_comes_back_with_its_weights_and_size_names():
    again = ndops.Graph.from_onnx(layer().to_onnx(), trainable=True)
    assert [weight.name for weight in again.variables] == ["w"]
    assert session_of(assert_exports(again, {"x": ROWS})).get_inputs()[0].shape == ["batch", 3]


@pytest.mark.parametrize("opset", [14, 17, 18, 23])
def test_another_opset_gives_the_same_values(opset):
    graph = layer()
    scores = nn.layer_norm(graph["scores"], np.float32([1, 2]), epsilon=1e-3)
    math.reduce_max(nn.exact_gelu(scores), 1).rename("top")
    model = assert_exports(graph, {"x": ROWS}, opset=opset)
    assert [entry.version for entry in model.opset_import] == [opset]


def test_an_opset_that_lacks_an_op_is_refused():
    graph = ndops.Graph()
    (graph.placeholder("x", (2,), np.int32) & 3).rename("low")
    with pytest.raises(ndops.GraphError, match=r"'low' .*BitwiseAnd, which takes opset=18"):
        graph.to_onnx(opset=17)
    with pytest.raises(ndops.GraphError, match="opset must be from 14"):
        graph.to_onnx(opset=9)
    nn.dropout(graph["x"].astype(np.float32), 0.5)
    with pytest.raises(ndops.GraphError, match="the opset is 21 at most"):
        graph.to_onnx(opset=22)


def test_values_of_unknown_rank_pass_the_checker():
    graph = ndops.Graph()
    math.reduce_sum(math.tanh(graph.placeholder("x")), -1).rename("y")
    assert_exports(graph, {"x": ROWS}, {"x": ROWS[0]})


def test_training_is_folded_away():
    graph = layer()
    y = graph["y"]
    graph.cond(graph.training, lambda: nn.dropout(y, 0.5), lambda: y).rename("served")
    graph.update(graph.constant("seen", np.float32(0)), y.sum())
    model = assert_exports(graph, {"x": ROWS}, outputs=["served"])
    assert {"If", "RandomUniformLike", "ReduceSum"}.isdisjoint(
        node.op_type for node in model.graph.node
    )


def test_branches_and_loops_nest_and_may_not_run():
    graph = ndops.Graph()
    x, limit = graph.placeholder("x", (3,)), graph.placeholder("limit", ())
    step = graph.variable("step", np.float32([1, 2, 3]))

    def body(count, total, kept):
        inner = graph.while_loop(lambda y: y.sum() < 4, lambda y: y + step, total)
        return count + 1, graph.cond(count % 2 == 0, lambda: inner * 2, lambda: x), kept

    graph.while_loop(lambda count, total, _: (total.sum() < limit) & (count < 5), body, (0, x, x))
    graph.cond(limit > 0, lambda: (x, x), lambda: (x[:2], step))
    assert_exports(graph, *({"x": ROWS[0], "limit": np.float32(n)} for n in (-1, 3, 100)))


def test_a_branchs_value_can_be_used_outside_it():
    graph, inner = ndops.Graph(), []
    x = graph.placeholder("x", (3,))
    outer = graph.cond(x.sum() > 0, lambda: inner.append(x * 2) or x, lambda: -x)
    (outer + inner[0]).rename("y")
    assert_exports(graph, {"x": ROWS[0]}, outputs=["y"])
    with pytest.raises(ndops.GraphError, match="inside a branch"):
        graph.to_onnx(outputs=inner)


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_a_list_is_written_in_any_order_and_may_have_gaps(dtype):
    graph = ndops.Graph()
    x, order = graph.placeholder("x", (None, 3), dtype), graph.placeholder("at", (None,), np.int64)
    rows = lists.unstack_list(x)

    def body(step, items):
        return step + 1, lists.write_list(
            items, lists.read_list(rows, step % 2) + step.astype(dtype), order[step]
        )

    empty = graph.apply(ops.CreateList(6, dtype=dtype))[0]
    _, items = graph.while_loop(lambda step, _: step < base.size(order), body, (0, empty))
    lists.size_list(items), lists.pick_list(items, order), lists.delete_list(items, order[0])
    runs = [{"x": ROWS.astype(dtype), "at": np.int64(at)} for at in ([4, 1, 4, 8], [0], [2, 1, 0])]
    assert_exports(graph, *runs)


def test_a_sequence_may_be_an_input():
    graph = ndops.Graph()
    lists.unstack_list(graph.placeholder("x", (None, 3))).rename("rows")
    lists.stack_list(lists.write_list(graph["rows"], ROWS[0], 2)).rename("y")
    part = graph.subgraph(["y"], inputs=["rows"])
    assert_exports(part, {"rows": ndops.TensorList(ROWS, ROWS.dtype)})


def test_a_gradient_is_exported():
    graph = layer()
    slopes = graph.gradient_variables(
        math.log(graph["y"][:, 0] + graph["y"].mean()).sum(), ["x", "w"]
    )
    assert_exports(graph, {"x": ROWS}, outputs=list(slopes.values()))


def test_a_check_still_fails_the_run():
    graph = ndops.Graph()
    base.check_numerics(graph.placeholder("x", (2, 3)))
    model = assert_exports(graph, {"x": ROWS})
    with pytest.raises(InvalidArgument, match="check_numerics"):
        run_model(model, {"x": ROWS * np.float32(np.inf)})


@pytest.mark.parametrize("name", ["mlp", "cnn", "loop"])
def test_a_model_that_java_saved_is_exported(name):
    graph = ndops.Graph.load(models.FOLDER / f"java_{name}.fb")
    assert_exports(graph, models.feeds_of(name), outputs=["y"])


def test_a_users_op_is_exported_by_its_definition(project):
    project.write("kernels.py", "def opaque(x):\n    return x\n")
    package = project.load(
        op("soft", X, arg("y", "OUTPUT_TENSOR", 0, 'definition: "x * rsqrt(1 + square(x))"'))
        + op("opaque", 'kernelModule: "kernels"', X, arg("y", "OUTPUT_TENSOR", 0, 'like: "x"'))
    )
    graph = layer()
    package.base.soft(graph["y"]).rename("z")
    assert_exports(graph, {"x": ROWS})
    package.base.opaque(graph["z"])
    with pytest.raises(ndops.GraphError, match=r"'opaque' .*give it a definition"):
        graph.to_onnx()


def test_a_linked_op_is_exported_unless_a_patch_gives_it_a_kernel(project):
    project.write("kernels.py", "def tanh(input):\n    return input\n")
    linked = scraped("exp", inputs="input", d="dataType") + scraped("tanh", inputs="input")
    package = project.load(
        linked
        + scraped("sin", inputs="input")
        + 'patch { name: "sin" argDescriptor { name: "outputs" definition: "2 * input" } }'
        + 'patch { name: "tanh" kernelModule: "kernels" }'
    )
    graph = layer()
    package.math.exp(package.math.sin(graph["y"]), data_type=np.float64).rename("z")
    assert_exports(graph, {"x": ROWS})
    package.math.tanh(graph["z"])
    with pytest.raises(ndops.GraphError, match=r"Tanh\.compute is Python"):
        graph.to_onnx()


def test_all_that_cannot_be_exported_is_listed_once_and_nothing_is_written(tmp_path):
    class Straight(ops.Sign):
        def do_diff(self, grads):
            return {"x": grads[0]}

    class Doubled(ops.Tanh):
        def compute(self, x):
            return 2 * x

    graph = layer()
    Straight(graph["y"]).output_variable().rename("fine")
    assert_exports(graph, {"x": ROWS})
    y = Doubled(graph["fine"]).output_variable().rename("own")
    graph.cond(y.sum() > 0, lambda: math.zeta(y, y).rename("first"), lambda: y)
    math.zeta(y, y).rename("second")
    with pytest.raises(ndops.GraphError) as refusal:
        graph.to_onnx(tmp_path / "model.onnx")
    _, own, lacking = str(refusal.value).splitlines()
    assert own.startswith(f"  'own' (tanh at {__file__}:") and "Doubled.compute" in own
    assert "'first' (zeta" in lacking and "'second' (zeta" in lacking
    assert not list(tmp_path.iterdir())


def test_a_large_model_keeps_its_weights_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "MOST_BYTES", 2000)
    graph, path = layer(width=301), tmp_path / "model.onnx"
    (graph["y"] + graph.variable("b", np.arange(301, dtype=np.float32))).rename("z")
    with pytest.raises(ndops.GraphError, match="give to_onnx a path"):
        graph.to_onnx()
    model = graph.to_onnx(path)
    assert {weight.data_location for weight in model.graph.initializer} == {
        onnx.TensorProto.EXTERNAL
    }
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.onnx", "model.onnx.data"]
    wanted = graph.run({"x": ROWS})["z"]
    np.testing.assert_allclose(run_model(path, {"x": ROWS})["z"], wanted, rtol=1e-6)
    np.testing.assert_array_equal(ndops.Graph.from_onnx(path).run({"x": ROWS})["z"], wanted)


def test_the_example_imports_fine_tunes_and_exports(project):
    printed = project.python(ROOT / "examples/onnx_round_trip.py", check=True).stdout
    assert printed.splitlines() == [
        "before: 50% right",
        "after: 100% right",
        "onnxruntime agrees: True",
    ]
