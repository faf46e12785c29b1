"""Import an ONNX model, fine-tune its last layer, and export it for onnxruntime."""

import numpy as np
import onnx.numpy_helper
import onnx.parser
import onnxruntime

import ndops
from ndops import loss, optimizers

random = np.random.default_rng(0)


def publish(path: str) -> None:
    """Write a classifier that stands in for a downloaded one."""
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 17]>
        classifier (float[batch, 2] points) => (float[batch, 2] logits) {
            sums = Gemm(points, trunk, trunk_bias)
            features = Relu(sums)
            logits = Gemm(features, head, head_bias)
        }""")
    shapes = {"trunk": (2, 32), "trunk_bias": (32,), "head": (32, 2), "head_bias": (2,)}
    for name, shape in shapes.items():
        weights = random.normal(0, 0.5, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    onnx.save(model, path)


def main() -> None:
    publish("published.onnx")
    g = ndops.Graph.from_onnx("published.onnx", trainable=True)
    g["trunk"].trainable = g["trunk_bias"].trainable = False
    labels = g.placeholder("labels", ("batch",), np.int64)
    g.loss_variables = loss.sparse_softmax_cross_entropy(labels, g["logits"]).mean()

    # The new task: is a point in one of two opposite corners?
    corners = random.choice([-1, 1], (200, 2))
    points = np.float32(corners + random.normal(0, 0.2, corners.shape))
    batch = {"points": points, "labels": np.int64(corners.prod(axis=1) > 0)}

    def accuracy() -> float:
        return float(np.mean(g["logits"].eval(batch).argmax(1) == batch["labels"]))

    print(f"before: {accuracy():.0%} right")
    g.fit([batch], optimizer=optimizers.Adam(0.05), epochs=60)
    print(f"after: {accuracy():.0%} right")

    g.to_onnx("tuned.onnx", outputs=["logits"])  # without the loss, and so without the labels
    (served,) = onnxruntime.InferenceSession("tuned.onnx").run(None, {"points": points})
    print("onnxruntime agrees:", np.allclose(served, g["logits"].eval(batch), atol=1e-5))


if __name__ == "__main__":
    main()
