"""Word2vec's tables, and the steps of training that change them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...values.specs import TensorSpec, same_shape, same_size, with_rank
from ...values.types import Array

_MAX_LOGIT = 6  # the sigmoid table spans -6 to 6
_MOST_STEPS = 2**24  # for one example, which then takes minutes


def word2vec_specs(
    syn0: Array | TensorSpec,
    syn1: Array | TensorSpec,
    syn1neg: Array | TensorSpec,
    inference_vector: Array | TensorSpec,
) -> list[TensorSpec]:
    words, size = (None, None) if syn0.shape is None else with_rank(syn0.shape, 2, "syn0")
    if syn1.size:
        same_shape(syn1.shape, (None, size), "syn1")
    if syn1neg.size:
        same_shape(syn1neg.shape, (words, size), "syn1neg")
    if inference_vector.size:
        same_size(inference_vector.size, size, "the sizes of inference_vector and of syn0's rows")
    return [TensorSpec(spec.shape, spec.dtype) for spec in (syn0, syn1, syn1neg, inference_vector)]


def _row(table: Array, index: int, name: str) -> Array:
    if not 0 <= index < len(table):
        raise ValueError(f"{name} holds {index}, which is out of range for size {len(table)}")
    row: Array = table[index]
    return row


@dataclass
class Example:
    """What one step should predict."""

    positive: int
    nodes: Sequence[int]
    codes: Sequence[int]
    learning_rate: float
    random_state: int
    in_batch: bool = False

    def __post_init__(self) -> None:
        if len(self.nodes) != len(self.codes):
            raise ValueError(f"there are {len(self.nodes)} nodes but {len(self.codes)} codes")

    def draw(self) -> int:
        """The generator's next state. ND4J keeps it unsigned in a batch, and signed otherwise."""
        state = (self.random_state * 25214903917 + 11) % 2**64
        self.random_state = state if self.in_batch or state < 2**63 else state - 2**64
        return self.random_state


@dataclass
class Trainer:
    """Trains the `inference_vector` if there is one, and else copies of the tables."""

    syn0: Array
    syn1: Array
    syn1neg: Array
    exp_table: Array
    negative_table: Array
    inference_vector: Array
    negative_samples: int
    iterations: int
    min_learning_rate: float

    def __post_init__(self) -> None:
        word2vec_specs(self.syn0, self.syn1, self.syn1neg, self.inference_vector)
        if max(self.iterations, 1) * max(self.negative_samples, 1) > _MOST_STEPS:
            raise ValueError(
                f"iterations times negative_samples must be at most {_MOST_STEPS}, "
                f"not {self.iterations} times {self.negative_samples}"
            )
        if not self.exp_table.size:
            raise ValueError("exp_table must not be empty")
        if self.negative_samples > 0 and not self.negative_table.size:
            raise ValueError("negative sampling needs a negative_table")
        if self.inference_vector.size:
            self.inference_vector = self.inference_vector.copy()
        else:
            self.syn0, self.syn1, self.syn1neg = map(np.copy, (self.syn0, self.syn1, self.syn1neg))

    def results(self) -> tuple[Array, Array, Array, Array]:
        return self.syn0, self.syn1, self.syn1neg, self.inference_vector

    def skipgram(self, target: int, example: Example) -> None:
        learner = (
            self.inference_vector.reshape(-1)
            if self.inference_vector.size
            else _row(self.syn0, target, "target")
        )
        for rate in self._rates(example):
            learner += self._correction(learner, example, rate)

    def cbow(
        self, context: Sequence[int], locked: Sequence[int], trained: int, example: Example
    ) -> None:
        """Only the last `trained` entries of the context may learn."""
        if locked and len(locked) != len(context):
            raise ValueError(f"locked has {len(locked)} entries, and context has {len(context)}")
        rows = {at: _row(self.syn0, row, "context") for at, row in enumerate(context) if row >= 0}
        members = list(rows.values())
        learners = [
            row
            for at, row in rows.items()
            if at >= len(context) - trained and not (locked and locked[at] == 1)
        ]
        if self.inference_vector.size:
            learners = [self.inference_vector.reshape(-1)]
            members += learners
        for rate in self._rates(example) if members else ():
            correction = self._correction(np.mean(members, 0), example, rate)
            for row in learners:
                row += correction

    def _rates(self, example: Example) -> Iterator[float]:
        rate = example.learning_rate
        for remaining in range(self.iterations, 0, -1):
            yield rate
            rate = (rate - self.min_learning_rate) / remaining + self.min_learning_rate

    def _correction(self, hidden: Array, example: Example, rate: float) -> Array:
        """Train the output vectors, and return what to add to those that `hidden` came from."""
        correction = np.zeros_like(hidden)
        for row, error in self._errors(hidden, example):
            correction += error * rate * row
            if not self.inference_vector.size:
                row += error * rate * hidden
        return correction

    def _errors(self, hidden: Array, example: Example) -> Iterator[tuple[Array, float]]:
        """Yield each output vector that takes part, with the error of its prediction."""
        for node, code in zip(example.nodes, example.codes, strict=True):
            if node >= 0:
                row = _row(self.syn1, node, "nodes")
                logit = float(row @ hidden)
                if -_MAX_LOGIT <= logit < _MAX_LOGIT:
                    yield row, 1 - code - self._sigmoid(logit)
        for word in self._sampled_words(example):
            row = _row(self.syn1neg, word, "positive")
            yield row, (word == example.positive) - self._sigmoid(float(row @ hidden))

    def _sampled_words(self, example: Example) -> Iterator[int]:
        if self.negative_samples > 0:
            yield example.positive
        for _ in range(self.negative_samples):
            state = example.draw()
            word = int(self.negative_table.flat[abs(state >> 16) % self.negative_table.size])
            if not 0 <= word < len(self.syn0):
                word = abs(state) % max(len(self.syn0) - 1, 1) + 1
            if word != example.positive:
                yield word

    def _sigmoid(self, logit: float) -> float:
        if not abs(logit) <= _MAX_LOGIT:
            return float(logit > 0)
        size = self.exp_table.size
        at = int((logit + _MAX_LOGIT) * size / (2 * _MAX_LOGIT))
        return float(self.exp_table.flat[min(at, size - 1)])
