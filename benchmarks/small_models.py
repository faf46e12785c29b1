"""Models so small that most of their time is the fixed cost of each node, against onnxruntime."""

import numpy as np
import torch
import torchvision
import transformers
from torch import nn

from .measure import Row
from .model_files import FOLDER, export, with_cache
from .models import speed

_generator = np.random.default_rng(0)
_IDS = _generator.integers(50, size=(3, 11))


class _Steps(nn.Module):
    """A model whose forward pass is a function of its layers and its inputs."""

    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.function(*self.layers, *inputs)


def _normal(*shape: int) -> np.ndarray:
    return _generator.standard_normal(shape, np.float32)


def _encoder():
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
    bert = transformers.BertModel(transformers.BertConfig(vocab_size=50, hidden_size=32, **sizes))
    model = _Steps(lambda bert, ids, mask: bert(ids, mask).last_hidden_state, bert)
    return model, {"ids": _IDS, "mask": np.ones_like(_IDS)}, (0, 1)


def _decoder():
    sizes = {"vocab_size": 50, "n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 64}
    config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)
    cache = {f"past{at}": _normal(3, 4, 6, 8) for at in range(4)}
    return with_cache(transformers.GPT2LMHeadModel(config)), {"ids": _IDS[:, :1]} | cache, (0,)


def _tagger():
    gru = nn.GRU(12, 12, 2, batch_first=True, bidirectional=True)
    layers = nn.Embedding(50, 12), gru, nn.Linear(24, 5)
    model = _Steps(lambda embed, gru, head, ids: head(gru(embed(ids))[0]).log_softmax(-1), *layers)
    return model, {"ids": _IDS}, (0, 1)


def _unet():
    def block(inputs, outputs):
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="reflect")
        return nn.Sequential(convolution, nn.GroupNorm(2, outputs), nn.SiLU())

    def forward(down, middle, up, x):
        skipped = down(x)
        return up(torch.cat([skipped, middle(skipped)], 1))

    middle = nn.Sequential(
        nn.MaxPool2d(2), block(8, 8), nn.Upsample(scale_factor=2, mode="bilinear")
    )
    return _Steps(forward, block(3, 8), middle, block(16, 4)), {"x": _normal(2, 3, 24, 20)}, (0,)


def _efficientnet():
    stages = [(1, 3, 1, 8, 8, 1), (6, 3, 2, 8, 8, 1), (6, 5, 2, 8, 16, 2), (6, 3, 2, 16, 24, 2)]
    settings = [torchvision.models.efficientnet.MBConvConfig(*stage) for stage in stages]
    model = torchvision.models.EfficientNet(settings, 0, num_classes=5)
    return model, {"x": _normal(2, 3, 48, 48)}, (0,)


def _detector():
    def forward(backbone, x, boxes, scores):
        kept = boxes[torchvision.ops.nms(boxes, scores, 0.5)]
        regions = torch.cat([torch.zeros_like(kept[:, :1]), kept], 1)
        return torchvision.ops.roi_align(backbone(x), regions, 3, sampling_ratio=2)

    corners = abs(_normal(30, 2)) * 5
    boxes = np.hstack([corners, corners + 2 + abs(_normal(30, 2)) * 3])
    feeds = {"x": _normal(1, 3, 24, 24), "boxes": boxes, "scores": _normal(30)}
    return _Steps(forward, nn.Conv2d(3, 4, 3)), feeds, (0,)


# Each target is half of the ratio that ndops 0.1 had.
WORK = [
    ("A small BERT", _encoder, 2.5),
    ("A small GPT-2, one step with a cache", _decoder, 2.9),
    ("A small GRU tagger", _tagger, 29),
    ("A small U-Net", _unet, 7.8),
    ("A small EfficientNet", _efficientnet, 11.6),
    ("Suppression and RoiAlign of 30 boxes", _detector, 13),
]


def rows() -> list[Row]:
    found = []
    for work, make, target in WORK:
        torch.manual_seed(0)
        (model, feeds, free_axes), path = make(), FOLDER / f"small{make.__name__}.onnx"
        if not path.exists():
            free = {name: {axis: f"{name}_{axis}" for axis in free_axes} for name in feeds}
            export(model, feeds, free, path)
        found.append(Row(work, "onnxruntime", speed(path, feeds), target))
    return found
