"""What a model says of itself survives a round trip."""

import pickle

import onnx
import pytest

from ndops import Graph
from tests.support.imports import parsed


@pytest.mark.parametrize("route", ["direct", "file", "pickle", "subgraph"])
def test_metadata_survives(route, tmp_path):
    model = parsed("speaker (float[2] x) => (float[2] y) { y = Relu(x) }")
    model.producer_name, model.domain, model.model_version = "acme", "com.acme", 2**40
    model.doc_string, model.graph.doc_string = "Sprich:\n„ja“", "The graph."
    model.graph.input[0].doc_string = "Samples."
    onnx.helper.set_model_props(model, {"rate": "22050", "empty": ""})
    model.graph.metadata_props.add(key="voice", value="low")
    graph = Graph.from_onnx(model)
    if route == "file":
        graph.save(tmp_path / "model.fb")
        graph = Graph.load(tmp_path / "model.fb")
    elif route != "direct":
        graph = pickle.loads(pickle.dumps(graph)) if route == "pickle" else graph.subgraph(["y"])
    exported = graph.to_onnx()
    for one in (model, exported):
        for field in ("ir_version", "opset_import"):
            one.ClearField(field)
        one.graph.ClearField("node")
    assert exported == model


def test_a_model_that_names_no_producer_gets_ndops():
    model = parsed("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    assert Graph.from_onnx(model).to_onnx().producer_name == "ndops"
