"""Models from torch's exporters follow torch's own losses, with `trainable=True` alone."""

import copy
import itertools

import numpy as np
import pytest
import torch
import torchvision
import transformers
from numpy.testing import assert_allclose

from ndops import Graph, optimizers

pytestmark = pytest.mark.filterwarnings("ignore")  # the exporters warn of much

STEPS, DECAY = 20, 0.1


class Llama(torch.nn.Module):
    def __init__(self, **settings):
        super().__init__()
        config = transformers.LlamaConfig(
            vocab_size=50,
            hidden_size=16,
            intermediate_size=32,
            num_hidden_layers=2,
            num_attention_heads=2,
            num_key_value_heads=1,
            use_cache=False,
            **settings,
        )
        self.llama = transformers.LlamaForCausalLM(config)

    def forward(self, tokens, mask):
        return self.llama(input_ids=tokens, attention_mask=mask).logits * mask[..., None]


class CausalLayer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0, batch_first=True)

    def forward(self, x):
        mask = torch.nn.Transformer.generate_square_subsequent_mask(x.shape[1])
        return self.layer(x, src_mask=mask)


class Recurrent(torch.nn.Module):
    """Its export has a first state of zeros, and ones and zeros for the groups' norm."""

    def __init__(self):
        super().__init__()
        self.lstm = torch.nn.LSTM(4, 5, batch_first=True)
        layers = torch.nn.PReLU(), torch.nn.GroupNorm(2, 6), torch.nn.Linear(5, 1)
        self.head = torch.nn.Sequential(*layers)

    def forward(self, x):
        return self.head(self.lstm(x)[0])


def resnet():
    """Torchvision's first two stages, since the later ones only add time."""
    whole = torchvision.models.ResNet(torchvision.models.resnet.BasicBlock, [1, 1, 1, 1])
    whole.layer3 = whole.layer4 = torch.nn.Identity()
    whole.fc = torch.nn.Linear(128, 5)
    return whole


def left_padded():
    mask = (torch.arange(6) >= torch.tensor([[0], [2], [4]])).long()
    return {"tokens": torch.randint(50, (3, 6)), "mask": mask}


def images():
    return {"x": torch.randn(4, 3, 32, 32)}


def exported(model, inputs, folder, **options):
    path = folder / "model.onnx"
    torch.onnx.export(
        copy.deepcopy(model),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=["y"],
        verbose=False,
        **options,
    )
    return path


def assert_follows(model, inputs, path, rate=1e-3):
    target = torch.randn_like(model(**inputs))
    graph = Graph.from_onnx(path, trainable=True)
    history = graph.fit(
        [{name: value.numpy() for name, value in inputs.items()}],
        loss=((graph["y"] - target.numpy()) ** 2).mean(),
        optimizer=optimizers.Adam(rate, weight_decay=DECAY),
        epochs=STEPS,
    )
    optimizer, losses = torch.optim.AdamW(model.parameters(), rate, weight_decay=DECAY), []
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = ((model(**inputs) - target) ** 2).mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    print(f"largest difference: {np.abs(np.subtract(history, losses)).max() / losses[0]:.1e}")
    assert_allclose(history, losses, rtol=0, atol=1e-4 * losses[0])
    assert losses[-1] < 0.97 * losses[0]
    trained = sum(weight.spec.size for weight in graph.variables if weight.trainable)
    assert trained == sum(parameter.numel() for parameter in model.parameters())


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


@pytest.mark.parametrize(
    ("settings", "options"),
    [({}, {}), ({"tie_word_embeddings": True}, {"opset_version": 23})],
    ids=["plain", "tied, with ONNX's attention"],
)
def test_a_llama_with_left_padding(tmp_path, settings, options):
    model, inputs = Llama(**settings).eval(), left_padded()
    path = exported(model, inputs, tmp_path, **options)
    assert_follows(model, inputs, path)
    picked = Graph.from_onnx(path, trainable=["llama.model.layers.1.*"])
    trained = sum(weight.spec.size for weight in picked.variables if weight.trainable)
    assert trained == sum(one.numel() for one in model.llama.model.layers[1].parameters())


@pytest.mark.parametrize("dynamo", [True, False])
def test_an_encoder_layer_with_a_causal_mask(tmp_path, dynamo):
    model, inputs = CausalLayer(), {"x": torch.randn(3, 6, 16)}
    assert_follows(model, inputs, exported(model, inputs, tmp_path, dynamo=dynamo))


@pytest.mark.parametrize("dynamo", [True, False])
def test_a_recurrent_model_with_single_numbers_to_train(tmp_path, dynamo):
    model, inputs = Recurrent(), {"x": torch.randn(3, 6, 4)}
    assert_follows(model, inputs, exported(model, inputs, tmp_path, dynamo=dynamo))


def test_a_resnet_whose_batch_norms_are_kept(tmp_path):
    model, inputs = resnet().eval(), images()
    assert_follows(model, inputs, exported(model, inputs, tmp_path, optimize=False), rate=3e-5)


@pytest.mark.parametrize("is_fresh", [False, True])
def test_a_resnet_whose_batch_norms_are_folded(tmp_path, is_fresh):
    """The exporter folds them into the convolutions, so torch must train that model too."""
    model, inputs = resnet(), images()
    if not is_fresh:
        model(**inputs)  # which gives it running statistics
    path = exported(model.eval(), inputs, tmp_path)
    for parent in list(model.modules()):
        children = list(parent.named_children())
        for (name, first), (norms_name, second) in itertools.pairwise(children):
            if isinstance(second, torch.nn.BatchNorm2d):
                setattr(parent, name, torch.nn.utils.fuse_conv_bn_eval(first, second))
                setattr(parent, norms_name, torch.nn.Identity())
    assert_follows(model.requires_grad_(), inputs, path, rate=3e-5)
