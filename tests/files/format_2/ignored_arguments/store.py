"""How the files in this folder were made. It is a record, and is never run again."""

import json
import pickle
from pathlib import Path

import numpy as np

from ndops import Graph, base, cnn, image, legacy, linalg, lists, loss, nn, rnn, updaters

g = Graph(seed=1)
draw = np.random.default_rng(0).normal
x = g.variable("x", draw(size=(2, 2, 3, 3)))
steps, matrix, ones = x[0], x[0, 0], np.ones(3)
state, weights = np.zeros((3, 1)), draw(size=(4, 4))
outputs = {
    "dropout": nn.dot_product_attention_v2(steps, steps, dropout=0.5).output,
    "scale": nn.dot_product_attention_v2(steps, steps, scale=0).output,
    "statistics": nn.fused_batch_norm(x, ones, ones, ones * 9, ones).output,
    "small_epsilon": nn.fused_batch_norm(x / 1000, ones, ones, epsilon=0).output,
    "l2": linalg.lstsq(matrix, ones, l2=2, fast=False),
    "max_steps": rnn.lstm_block(steps, state, state, weights, *ones[:, None], weights[0], 1)[6],
    "adamax": updaters.adamax(matrix, matrix * 0, matrix, epsilon=0.5).update,
    "split": base.split_v(matrix, (1, 1))[1],
    "split_list": lists.stack_list(lists.split_list(matrix, (1, 1))),
    "ctc": loss.ctc_loss([[0], [1]], nn.log_softmax(steps), [1, 5], [9, 3], 7),
    "conv": cnn.conv2d(x, draw(size=(2, 2, 2, 1)), padding=3, padding_mode="same"),
    "pool": cnn.maxpool2d(x, 2, padding=1, padding_mode="same"),
    "pad": nn.pad(matrix, [[1, 1], [0, 0]], 5, mode="reflect"),
    "resize": image.resize(x, 2, method="nearest", antialias=True, cubic_coefficient=-1),
    "interpolate": image.interpolate(matrix, 5, nearest_mode="ceil"),
    "bincount": base.bincount([0, 2, 2], matrix[0], dtype=np.int64),
    "condition": legacy.compare_and_set(matrix, "less", -matrix, replacement=3, eps=1),
}
for name, output in outputs.items():
    output.rename(f"kept {name}")
g.save("graph.fb", java="ignore")
Path("graph.pickle").write_bytes(pickle.dumps(g))
results = {name: value.tolist() for name, value in g.run({}, outputs.values(), training=True).items()}
Path("results.json").write_text(json.dumps(results) + "\n")
