"""One Adam step of a whole model that was imported from ONNX, against torch's own."""

import numpy as np
import torch

from ndops import Graph, math, optimizers

from .measure import Row, race
from .model_files import feeds, path_of, torch_model


def steps(name: str, *sizes: int) -> dict:
    """Both are in evaluation mode: no dropout, and batch norm uses its running statistics."""
    batch = feeds(name, *sizes)
    graph = Graph.from_onnx(path_of(name, folds_batch_norm=False), trainable=True)
    output, adam = graph.outputs[0], optimizers.Adam(1e-6)
    target = np.random.default_rng(0).standard_normal(output.eval(batch).shape, np.float32)
    loss = math.reduce_mean(math.square(output - target))
    model, tensors = torch_model(name).eval(), [torch.from_numpy(one) for one in batch.values()]
    their_adam = torch.optim.Adam(model.parameters(), 1e-6)

    def theirs() -> None:
        their_adam.zero_grad()
        found = model(*tensors)
        errors = getattr(found, "last_hidden_state", found) - torch.from_numpy(target)
        errors.square().mean().backward()
        their_adam.step()

    return {"ndops": lambda: graph.fit([batch], loss=loss, optimizer=adam), "torch": theirs}


def rows() -> list[Row]:
    found = []
    for work, name, sizes in [
        ("An Adam step of MiniLM, 8 x 128 tokens", "MiniLM", (8, 128)),
        ("An Adam step of ResNet-18, batch 8", "resnet18", (8,)),
    ]:
        times = race(steps(name, *sizes), rounds=4)
        found.append(Row(work, "torch", times["ndops"] / times["torch"], 0.8))
    return found
