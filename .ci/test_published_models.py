"""Published ONNX models, downloaded from Hugging Face, give what onnxruntime gives."""

import numpy as np
import onnx
import pytest
from huggingface_hub import hf_hub_download

import ndops
from tests.support.imports import check_import
from tests.support.single_steps import errors_by_node


@pytest.mark.parametrize(
    ("name", "tolerance"),
    # A value that rounds to the neighbouring one of 256 levels moves all that follows.
    [("model", 1e-5), ("model_quantized", 5e-2)],
)
def test_minilm(name, tolerance):
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx")
    ids = np.random.default_rng(0).integers(1000, 20000, (2, 16))
    mask = np.int64(np.arange(16) < [[16], [10]])
    feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    check_import(path, feeds, tolerance)


def test_a_piper_voice_without_its_noise():
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    phonemes = np.random.default_rng(0).integers(3, 100, (1, 25))
    feeds = {"input": phonemes, "input_lengths": np.array([25]), "scales": np.float32([0, 1, 0])}
    check_import(hf_hub_download("rhasspy/piper-voices", name), feeds, 2e-3)


def test_quantized_kokoro_node_by_node():
    """Its waveform is chaotic, so only single nodes can be compared."""
    path = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx")
    style = np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32)
    feeds = {
        "input_ids": np.int64([[0, 50, 83, 54, 57, 0]]),
        "style": style,
        "speed": np.float32([2]),
    }
    (waveform,) = ndops.Graph.from_onnx(path).run(feeds).values()
    assert waveform.size > 1000 and np.isfinite(waveform).all()
    of_lstms = []
    for node, error in errors_by_node(onnx.load(path), feeds):
        if node.op_type == "DynamicQuantizeLSTM":
            of_lstms.append(error)
        else:
            assert error <= 1e-5, node.name
    # Within one such node, a state halfway between two levels can tip, which moves the later steps.
    assert np.median(of_lstms) <= 1e-5 and max(of_lstms) <= 1e-2
