"""Train a small convolutional network on scikit-learn's 8x8 digits."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import ndops
from ndops import base, cnn, math, nn


def build(random: np.random.Generator) -> ndops.Graph:
    graph = ndops.Graph()

    def weights(name: str, *shape: int) -> ndops.Variable:
        spread = np.sqrt(2 / np.prod(shape[:-1]))
        return graph.variable(name, random.normal(0, spread, shape).astype(np.float32))

    def bias(name: str, size: int) -> ndops.Variable:
        return graph.variable(name, np.zeros(size, np.float32))

    images = graph.placeholder("images", shape=(None, 1, 8, 8), dtype=np.float32)
    labels = graph.placeholder("labels", shape=(None,), dtype=np.int64)
    maps = cnn.conv2d(
        images, weights("filters", 3, 3, 1, 24), bias("offsets", 24), padding_mode="same"
    )
    features = base.reshape(cnn.maxpool2d(nn.relu(maps), 2, stride=2), (-1, 24 * 4 * 4))
    chances = nn.softmax(features @ weights("w", 24 * 4 * 4, 10) + bias("b", 10))
    math.argmax(chances, axis=1).rename("digits")
    of_the_truth = math.reduce_sum(chances * base.onehot(labels, 10), axis=1)
    math.reduce_mean(-math.log(of_the_truth)).rename("loss")
    return graph


def main() -> None:
    digits = load_digits()
    images = digits.images[:, None] / 16
    train, test, train_labels, test_labels = train_test_split(images, digits.target, random_state=0)
    batches = [
        {"images": train[at : at + 32], "labels": train_labels[at : at + 32]}
        for at in range(0, len(train), 32)
    ]
    graph = build(np.random.default_rng(0))
    graph.fit(batches, loss="loss", optimizer=ndops.optimizers.Adam(learning_rate=0.01), epochs=12)
    guesses = graph.run({"images": test}, ["digits"])["digits"]
    print(f"held-out accuracy: {np.mean(guesses == test_labels):.3f}")


if __name__ == "__main__":
    main()
