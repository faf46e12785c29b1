"""The windowed, resizing, quantised and sampling ops, with options drawn by lot."""

import numpy as np
import onnxruntime
import pytest

import ndops
from tests.support.exports import assert_exports
from tests.support.imports import check_import, one_node
from tests.support.random_nodes import RECIPES, Lots

FORMS = ("constants", "free", "fixed")
onnxruntime.set_default_logger_severity(4)


def case_of(recipe, number, form, dtype=np.float32):
    op_type, inputs, attributes = RECIPES[recipe](Lots(f"{recipe} {number}"))
    is_float = [array is not None and array.dtype == np.float32 for array in inputs]
    inputs = [x.astype(dtype) if cast else x for x, cast in zip(inputs, is_float, strict=True)]
    return one_node(op_type, attributes.pop("opset", 21), inputs, form=form, **attributes)


@pytest.mark.parametrize("recipe", RECIPES)
def test_against_onnxruntime(recipe):
    for number in range(9):
        model, feeds = case_of(recipe, number, FORMS[number % 3])
        graph = check_import(model, feeds, 1e-4 if feeds["x0"].dtype.kind == "f" else 1e-9)
        assert graph["y0"].ndim is not None


@pytest.mark.parametrize("recipe", ["convolution", "pooling", "short_spectra", "region_pooling"])
@pytest.mark.parametrize("opset", [18, 21, 24])
def test_the_export_gives_the_imports_values(recipe, opset):
    for number in range(6):
        model, feeds = case_of(recipe, number, FORMS[number % 3])
        assert_exports(ndops.Graph.from_onnx(model), feeds, opset=opset, tolerance=1e-4)


@pytest.mark.parametrize(
    "recipe",
    [
        "columns_to_images",
        "deformed_convolution",
        "grid_sampling",
        "pooling",
        "region_pooling",
        "short_spectra",
        "spectra",
        "unpooling",
    ],
)
@pytest.mark.parametrize("number", range(3))
def test_every_float_input_has_the_gradient_that_a_small_step_shows(recipe, number):
    model, feeds = case_of(recipe, number, "fixed", np.float64)
    graph, lot = ndops.Graph.from_onnx(model), Lots(recipe)
    loss = ndops.math.reduce_sum(ndops.math.sin(graph["y0"]))
    floats = [name for name, feed in feeds.items() if feed.dtype == np.float64]
    for name, gradient in graph.gradients(feeds, loss, floats).items():
        step = 1e-7 * lot.normal(*gradient.shape)
        ahead, behind = (loss.eval(feeds | {name: feeds[name] + move}) for move in (step, -step))
        np.testing.assert_allclose(np.vdot(gradient, step), (ahead - behind) / 2, 1e-4, 1e-12)


IMAGE, FILTER = np.ones((1, 1, 4, 4), np.float32), np.ones((1, 1, 2, 2), np.float32)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("Conv", [IMAGE, FILTER], {"kernel_shape": [3, 3]}, "kernel_shape"),
        ("Conv", [IMAGE, FILTER], {"auto_pad": "SAME"}, "auto_pad='SAME'"),
        ("Conv", [IMAGE, FILTER], {"auto_pad": "VALID", "pads": [1] * 4}, "both auto_pad"),
        ("MaxPool", [IMAGE], {"kernel_shape": [2]}, "must have 3 axes"),
        ("Resize", [IMAGE], {}, "either scales or sizes"),
        ("Resize", [IMAGE, None, np.float32([2] * 4)], {"mode": "area"}, "mode='area'"),
        ("TopK", [IMAGE, [5]], {"outputs": 2, "largest": 0}, "size 5"),
        ("GridSample", [IMAGE, IMAGE], {}, "coordinates == x.ndim - 2"),
        ("DFT", [FILTER, None, -1], {}, "no signal"),
        ("Squeeze", [IMAGE, [0, 2]], {}, r"axes \[0, 2\] of shape \(1, 1, 4, 4\) must have size 1"),
        ("Unsqueeze", [IMAGE, [5, -1]], {}, "names an axis twice"),
        ("Slice", [IMAGE, [0, 0], [1, 1], [3, -1]], {}, "names an axis twice"),
        ("Expand", [IMAGE, [1] * 65], {}, "65 axes, but a tensor has 64 at most"),
        ("Col2Im", [IMAGE[0], [3, 3], [2, 2]], {"strides": [0, 1]}, "stride must be at least 1"),
    ],
)
def test_refusals(op_type, inputs, attributes, message):
    with pytest.raises(ndops.GraphError, match=message):
        ndops.Graph.from_onnx(one_node(op_type, 21, inputs, form="constants", **attributes)[0])
