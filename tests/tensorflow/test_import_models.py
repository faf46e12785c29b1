"""SavedModels: their signatures, variables and tables."""

import numpy as np
import onnxruntime
import pytest

import ndops
from tests.tensorflow.support import assert_same, unpacked

KERAS = ["mlp", "cnn", "lstm"]
X = np.float32([[1, 2, 0.5], [3, 1, 0]])


def imported(model, folder, **options):
    return ndops.Graph.from_tensorflow(unpacked(model, folder), **options)


def recorded_run(model, folder):
    with np.load(folder / "models" / model / "run.npz") as arrays:
        return {"x": arrays["x"]}, arrays["output_0"]


def names(variables):
    return sorted(variable.name for variable in variables)


@pytest.mark.parametrize("model", [*KERAS, "not_exported"])
def test_a_keras_model_gives_keras_values_for_any_batch(model, tmp_path):
    graph = imported(model, tmp_path)
    feeds, expected = recorded_run(model, tmp_path)
    assert graph["output_0"].shape == (None, 2)
    assert not graph.variables
    for start in (0, 1):
        found = graph["output_0"].eval({graph.placeholders[0]: feeds["x"][start:]})
        assert_same(found, expected[start:])


@pytest.mark.parametrize(("model", "count"), [("mlp", 4), ("cnn", 6), ("lstm", 6)])
def test_a_keras_models_gradients_match_finite_differences(model, count, tmp_path):
    graph = imported(model, tmp_path, trainable=True)
    feeds, expected = recorded_run(model, tmp_path)
    generator, step = np.random.default_rng(0), 4e-3
    loss = (graph["output_0"] * generator.normal(size=expected.shape).astype(np.float32)).sum()
    grads = graph.gradients(feeds, loss)
    assert len(grads) == count
    for name, grad in grads.items():
        start, level, slopes = (
            graph[name].value.copy(),
            loss.eval(feeds),
            np.zeros((2, *grad.shape)),
        )
        for side, *place in np.ndindex(slopes.shape):
            moved, change = start.copy(), step if side else -step
            moved[tuple(place)] += change
            graph[name].value = moved
            slopes[side][tuple(place)] = (loss.eval(feeds) - level) / change
        graph[name].value = start
        assert abs(grad).max() > 5e-3, name
        # Beside a tie of max pooling, only the slope on one side is the gradient.
        assert (
            abs(np.stack([*slopes, slopes.mean(0)]) - grad).min(0).max()
            < 5e-3 * abs(grad).max() + 2e-4
        ), name


@pytest.mark.parametrize("model", KERAS)
def test_a_keras_model_converts_to_onnx(model, tmp_path):
    exported = imported(model, tmp_path, trainable=True).to_onnx(outputs=["output_0"])
    feeds, expected = recorded_run(model, tmp_path)
    (found,) = onnxruntime.InferenceSession(exported.SerializeToString()).run(None, feeds)
    assert_same(found, expected)


@pytest.mark.parametrize("model", ["cnn", "not_exported"])
def test_running_statistics_are_not_trained(model, tmp_path):
    graph = imported(model, tmp_path, trainable=True)
    kinds = {name.rpartition("/")[2] for name in names(graph.variables)}
    assert kinds == {"beta", "bias", "gamma", "kernel"}


def test_a_signature_reads_variables_in_a_loop_and_strings(tmp_path):
    for model, signature in (("module", "scale"), ("sharded", None)):
        graph = imported(model, tmp_path, signature=signature, trainable=True)
        results = graph.run({"x": X}, ["y", "label"])
        assert_same(results["y"], X * np.float32([1, 4, 9]) + 0.5)
        assert results["label"].tolist() == ["peut-être", "peut-être"]
        assert names(graph.variables) == ["gain"]


def test_a_stored_weight_can_be_set(tmp_path):
    graph = imported("sharded", tmp_path)
    graph["gain"].value = np.float32([2, 2, 2])
    assert_same(graph["y"].eval({"x": X}), X * 4 + 0.5)


def test_outputs_choose_among_a_signatures(tmp_path):
    graph = imported("sharded", tmp_path, outputs="y")
    assert "y" in graph
    assert "label" not in graph
    with pytest.raises(ndops.GraphError, match="no output 'labels'; the nearest are 'label'"):
        imported("sharded", tmp_path, outputs=["labels"])


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        (None, "several signatures; pass signature='count' or 'negate' or 'scale'"),
        ("serve", "no signature 'serve'; pass signature='count' or"),
        ("count", "reads and changes 'calls', so each run would depend on those before it"),
    ],
)
def test_a_signature_that_cannot_be_taken_is_refused(signature, message, tmp_path):
    with pytest.raises(ndops.GraphError, match=message):
        imported("module", tmp_path, signature=signature)


def test_an_output_with_an_inputs_key_gets_another_name(tmp_path):
    with pytest.warns(UserWarning, match="named 'x:output'") as caught:
        graph = imported("module", tmp_path, signature="negate")
    assert caught[0].filename == __file__
    assert_same(graph["x:output"].eval({"x": X}), -X)


def test_a_model_of_tensorflow_1_has_its_variables(tmp_path):
    path = unpacked("version_1", tmp_path) / "saved_model.pb"
    graph = ndops.Graph.from_tensorflow(str(path), trainable=True)
    expected = X @ np.arange(6).reshape(3, 2) + [1, 2]
    assert_same(graph["y"].eval({"x": X}), expected.astype(np.float32))
    assert names(graph.variables) == ["weights"]


def test_a_graph_that_was_not_frozen_is_told_so(tmp_path):
    with pytest.raises(ndops.GraphError, match=r"has no stored value\. Freeze"):
        imported("unfrozen.pb", tmp_path)


def test_a_partitioned_variable_is_refused(tmp_path):
    with pytest.raises(ndops.GraphError, match="stored in slices"):
        imported("sliced", tmp_path)


def test_a_vocabulary_is_looked_up(tmp_path):
    words = [["éléphant", "dog"], ["", "cat"]]
    found = imported("vocabulary", tmp_path)["output_0"].eval({"x": words})
    assert found.tolist() == [[2, 0], [0, 1]]


def test_a_keras_layer_that_draws_does_so_anew_in_each_run(tmp_path):
    output, ones = imported("dropping", tmp_path)["output_0"], np.ones((400, 3), np.float32)
    first, second = (output.eval({"x": ones}) for _ in range(2))
    assert np.unique(first).tolist() == [0, 2]
    assert abs(first.mean() - 1) < 0.2
    assert (first != second).any()
