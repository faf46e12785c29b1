"""The models to time, as ONNX files. They are made once, and kept in `benchmarks/.models`."""

import warnings
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / ".models"
PAST = 64
"""The tokens in distilgpt2's cache."""


def torch_model(name: str):
    """With random weights, on which the time does not depend."""
    import torch
    import torchvision
    import transformers

    torch.manual_seed(0)
    if name == "MiniLM":
        sizes = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
        return transformers.BertModel(transformers.BertConfig(**sizes), add_pooling_layer=False)
    if name == "distilgpt2":
        return transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=6))
    return torchvision.models.get_model(name)


def feeds(name: str, *sizes: int) -> dict[str, np.ndarray]:
    generator = np.random.default_rng(0)
    if name == "MiniLM":
        ids = generator.integers(30_000, size=sizes)
        return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    if name == "distilgpt2":
        cache = generator.standard_normal((12, *sizes, 12, PAST, 64), np.float32)
        ids = generator.integers(50_000, size=(*sizes, 1))
        return {"ids": ids} | {f"past{at}": past for at, past in enumerate(cache)}
    return {"images": generator.standard_normal((*sizes, 3, 224, 224), np.float32)}


def path_of(name: str, folds_batch_norm: bool = True) -> Path:
    if name == "MiniLM":
        path = FOLDER / "onnx/model.onnx"
        if not path.exists():
            from huggingface_hub import hf_hub_download

            hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=FOLDER)
        return path
    path = FOLDER / f"{name}{'' if folds_batch_norm else '_unfolded'}.onnx"
    if not path.exists():
        _export(name, path, folds_batch_norm)
    return path


def _export(name: str, path: Path, folds_batch_norm: bool) -> None:
    import torch

    model, inputs = torch_model(name), feeds(name, 2)
    free = {key: {0: "batch"} | ({2: "past"} if "past" in key else {}) for key in inputs}
    for layer in model.modules():  # or the exporter would merge their equal statistics
        if isinstance(layer, torch.nn.BatchNorm2d):
            for tensor in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
                tensor.data += torch.rand_like(tensor) / 10
    export(
        with_cache(model) if name == "distilgpt2" else model, inputs, free, path, folds_batch_norm
    )


def export(model, inputs: dict, free: dict, path: Path, folds_batch_norm: bool = True) -> None:
    """`free` names the axes of each input that may have any size."""
    import torch

    path.parent.mkdir(exist_ok=True)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            tuple(map(torch.from_numpy, inputs.values())),
            path,
            input_names=list(inputs),
            dynamic_axes=free,
            do_constant_folding=folds_batch_norm,
            dynamo=False,
        )


def with_cache(model):
    """One step of decoding, on plain tensors."""
    import torch
    from transformers import DynamicCache

    class Step(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, ids, *past):
            cache = DynamicCache()
            for at in range(len(past) // 2):
                cache.update(past[2 * at], past[2 * at + 1], at)
            logits = self.model(ids, past_key_values=cache).logits
            return logits, *(one for layer in cache.layers for one in (layer.keys, layer.values))

    return Step()
