"""Steps of word2vec training. A kernel's `**model` holds the arguments of its `Trainer`."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

from ...signature.descriptor import Descriptor
from ...signature.slots import Slots
from ...values.types import Array
from ..numerics.precision import in_float32
from .word2vec_trainer import Example, Trainer
from .word2vec_trainer import word2vec_specs as word2vec_specs

Tables: TypeAlias = tuple[Array, Array, Array, Array]
_INPUTS = ("syn0", "syn1", "syn1neg", "exp_table", "negative_table", "inference_vector")
_RATES = ("learning_rate", "min_learning_rate")


def _number_per_example(
    array: Array, count: int, name: str, default: int | None = None
) -> list[Any]:
    """Return one number for each of `count` examples. A single number serves them all."""
    if not array.size and default is not None:
        return [default] * count
    if array.size not in (1, count):
        raise ValueError(f"{name} must hold 1 number or {count}, not {array.size}")
    return list(array.ravel().tolist()) * (count if array.size == 1 else 1)


def _row_per_example(array: Array, count: int, name: str) -> list[list[int]]:
    """One row for each of `count` examples."""
    if array.size and count != (len(array) if array.ndim > 1 else 1):
        raise ValueError(f"{name} must have a row for each of {count}, not shape {array.shape}")
    return list(array.reshape(count, array.size // max(count, 1)).tolist())


def _examples(
    count: int,
    in_batch: bool,
    positive: Array,
    nodes: Array,
    codes: Array,
    learning_rate: Array,
    random_state: Array,
) -> Iterator[Example]:
    for word, path, turns, rate, state in zip(
        _number_per_example(positive, count, "positive", default=-1),
        _row_per_example(nodes, count, "nodes"),
        _row_per_example(codes, count, "codes"),
        _number_per_example(learning_rate, count, "learning_rate"),
        _number_per_example(random_state, count, "random_state"),
        strict=True,
    ):
        yield Example(word, path, turns, rate, state, in_batch)


@in_float32
def skipgram(
    target: Array,
    positive: Array,
    nodes: Array,
    codes: Array,
    learning_rate: Array,
    random_state: Array,
    **model: Any,
) -> Tables:
    trainer = Trainer(**model)
    count, in_batch = max(target.size, positive.size), bool(target.ndim and positive.ndim)
    examples = _examples(count, in_batch, positive, nodes, codes, learning_rate, random_state)
    for word, example in zip(
        _number_per_example(target, count, "target", default=-1), examples, strict=True
    ):
        trainer.skipgram(word, example)
    return trainer.results()


@in_float32
def cbow(
    target: Array,
    positive: Array,
    context: Array,
    nodes: Array,
    codes: Array,
    learning_rate: Array,
    random_state: Array,
    label_count: Array,
    locked: Array,
    train_words: bool,
    **model: Any,
) -> Tables:
    trainer = Trainer(**model)
    in_batch = context.ndim == 2
    count = len(context) if in_batch else 1
    for words, locks, labels, example in zip(
        _row_per_example(context, count, "context"),
        _row_per_example(locked, count, "locked"),
        _number_per_example(label_count, count, "label_count", default=0),
        _examples(count, in_batch, positive, nodes, codes, learning_rate, random_state),
        strict=True,
    ):
        trainer.cbow(words, locks, len(words) if train_words else labels, example)
    return trainer.results()


@in_float32
def skipgram_inference(
    nodes: tuple[int, ...] | None,
    codes: tuple[int, ...] | None,
    learning_rate: float,
    target: int,
    positive: int,
    random_state: int,
    **model: Any,
) -> Tables:
    trainer = Trainer(**model, min_learning_rate=1e-4)
    trainer.skipgram(
        target, Example(positive, nodes or (), codes or (), learning_rate, random_state)
    )
    return trainer.results()


@in_float32
def cbow_inference(
    nodes: tuple[int, ...] | None,
    codes: tuple[int, ...] | None,
    context: tuple[int, ...] | None,
    locked: tuple[int, ...] | None,
    learning_rate: float,
    positive: int,
    label_count: int,
    random_state: int,
    train_words: bool,
    **model: Any,
) -> Tables:
    trainer = Trainer(**model)
    example = Example(positive, nodes or (), codes or (), learning_rate, random_state)
    words = context or ()
    trainer.cbow(words, locked or (), len(words) if train_words else label_count, example)
    return trainer.results()


_LAYOUTS = {
    "skipgram_inference": (
        ("codes", "nodes"),
        ("iterations",),
        ("target", "positive", "random_state", "workers", "negative_samples"),
    ),
    "cbow_inference": (
        ("codes", "nodes", "context", "locked"),
        ("iterations", "workers", "negative_samples"),
        ("target", "positive", "label_count", "random_state"),
    ),
}
"""For each op, three groups of parameters that lie in its iArgs.

The iArgs hold, in order: the length of each list in the first group, the numbers in the second,
the entries of the lists, and the numbers in the third.
"""


def skipgram_inference_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    lists, before, after = _LAYOUTS[descriptor.name]
    numbers = iter(slots.i_args)
    lengths = list(islice(numbers, len(lists)))
    found: dict[str, Any] = dict(zip(before, numbers, strict=False))
    for name, length in zip(lists, lengths, strict=False):
        found[name] = tuple(islice(numbers, length))
        if len(found[name]) < length:
            raise ValueError(f"the iArgs end before the {length} entries of {name} do")
    found.update(zip(after, numbers, strict=False))
    found.update(zip(_INPUTS, slots.inputs[: len(_INPUTS)], strict=False))
    found.update(zip(_RATES, slots.t_args, strict=False))
    return found | {"train_words": slots.get("b_args", 0)}


def skipgram_inference_encode(descriptor: Descriptor, arguments: dict[str, Any]) -> Slots:
    lists, before, after = _LAYOUTS[descriptor.name]
    inputs = [arguments[name] for name in _INPUTS]
    runs = [arguments[name] or () for name in lists]
    t_args = [arguments[name] for name in _RATES if name in arguments]
    b_args = [arguments["train_words"]] if "train_words" in arguments else []
    i_args = [
        *map(len, runs),
        *(arguments[name] for name in before),
        *(entry for run in runs for entry in run),
        *(arguments[name] for name in after),
    ]
    return Slots(inputs, i_args, t_args, b_args)
