import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import ndops
from ndops import OpError, legacy, ops
from tests.support.draws import Draws
from tests.support.samples import assert_same_results

_IN_PLACE = "ND4J runs it only in place and gives back its inputs, where ndops returns new tables."
_TOO_NEW = "ND4J added it after release 1.0.0-M2.1."
ND4J_CANNOT_RUN = {
    "skipgram": _IN_PLACE,
    "cbow": _IN_PLACE,
    "skipgram_inference": _TOO_NEW,
    "cbow_inference": _TOO_NEW,
}
_ITERATIONS = (
    " With several iterations, ND4J's 2024 source carries each one's sums into the next; ndops"
    " starts each afresh, and lowers the learning rate once after it."
)
_TABLES = "ND4J updates the tables in place, and ndops returns them."
DIFFERENCES = {
    "skipgram": _TABLES + _ITERATIONS,
    "cbow": _TABLES + _ITERATIONS,
    "skipgram_inference": _TABLES + _ITERATIONS,
    "cbow_inference": _TABLES + " ND4J's C++ misreads the iArgs that its Java class writes, and"
    " ndops reads them as written." + _ITERATIONS,
}

WORDS, RATE, NONE = 5, 0.25, np.zeros(0, np.int32)
NEGATIVE_TABLE = np.float64([0, 1, 1, 2, 3, 4, 4])
NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["cbow", "skipgram"], "It trains on one example after another, which takes seconds."
)

CHANGES_NOTHING = {
    "cbow_inference.label_count": "With train_words, the labels learn as all words do.",
    "cbow_inference.train_words": "Without a context there are no words to train.",
    "cbow_inference.min_learning_rate": "It counts only from the second iteration on.",
}


def tables(fits_vector=False, resolution=48, dtype=np.float64):
    syn0, syn1, syn1neg, vectors = Draws("word2vec").uniform(-1, 1, 4, WORDS, 3, dtype=dtype)
    return {
        "syn0": syn0,
        "syn1": syn1,
        "syn1neg": syn1neg,
        "exp_table": expit(np.linspace(-6, 6, resolution, endpoint=False)).astype(dtype),
        "negative_table": NEGATIVE_TABLE.astype(dtype),
        "inference_vector": vectors[0] if fits_vector else np.zeros(0, dtype),
    }


def example(positive=2, nodes=(0, 3), codes=(1, 0), random_state=119):
    return {
        "positive": np.array(positive, np.int32),
        "nodes": np.array(nodes, np.int32),
        "codes": np.array(codes, np.int8),
        "learning_rate": np.full(np.shape(positive), RATE),
        "random_state": np.array(random_state, np.int64),
        "negative_samples": 3,
    }


def batch():
    return example([2, 4], [[0, 3], [1, -1]], [[1, 0], [0, -1]], [119, 7])


def bag(context, locked=None, label_count=NONE):
    context = np.int32(context)
    locked = np.zeros_like(context) if locked is None else np.int32(locked)
    target = np.zeros(context.shape[:-1], np.int32)
    return {"target": target, "context": context, "locked": locked, "label_count": label_count}


PLAIN = {"positive": 2, "nodes": (0, 3), "codes": (1, 0), "random_state": 119}
PLAIN |= {"learning_rate": RATE, "negative_samples": 3}


def samples():
    one = np.array(1, np.int32)
    yield ops.Skipgram(one, **example(), **tables())
    yield ops.Skipgram(one, **example(), **tables(fits_vector=True, dtype=np.float32))
    yield ops.Skipgram(np.int32([1, 3]), **batch(), **tables())
    yield ops.Cbow(**bag([0, 1, 4], [0, 1, 0]), **example(), **tables())
    yield ops.Cbow(**bag([3, 1]), **example(), **tables(fits_vector=True, dtype=np.float32))
    labelled = bag([[0, 1, 4], [3, -1, 2]], label_count=np.int32([1, 2]))
    yield ops.Cbow(**labelled, **batch(), **tables(), train_words=False)
    yield ops.Skipgram(one, **example(), **tables(fits_vector=True), iterations=2)
    yield ops.Cbow(**bag([3, 1]), **example(), **tables(fits_vector=True), iterations=2)
    yield ops.SkipgramInference(**tables(fits_vector=True), **PLAIN, iterations=2)
    yield ops.SkipgramInference(**tables(dtype=np.float32), **PLAIN, target=1)
    yield ops.SkipgramInference(**tables(), learning_rate=RATE, target=0, nodes=[1], codes=[1])
    yield ops.CbowInference(**tables(fits_vector=True), **PLAIN, context=(3, 1), iterations=2)
    yield ops.CbowInference(**tables(dtype=np.float32), **PLAIN, context=(0, 4), locked=(1, 0))
    yield ops.CbowInference(**tables(), **PLAIN, context=(0, 4), label_count=1, train_words=False)


def plain_step(found, readers, learners):
    """A step on `example()`, as logistic regression. Readers and learners are (table, row)."""
    found = {name: table.copy() for name, table in found.items()}
    hidden = sum(found[name][row] for name, row in readers) / len(readers)
    labelled, state = [("syn1", 0, 0), ("syn1", 3, 1), ("syn1neg", 2, 1)], np.int64([119])
    for _ in range(3):
        state = state * 25214903917 + 11
        word = int(NEGATIVE_TABLE[abs(np.fmod(state[0] >> 16, 7))])
        if word != 2:
            labelled.append(("syn1neg", word, 0))
    correction = 0
    for name, row, label in labelled:
        step = RATE * (label - expit(found[name][row] @ hidden))
        correction += step * found[name][row]
        found[name][row] += step * hidden * (not found["inference_vector"].size)
    for name, row in learners:
        found[name][row] += correction
    return [found[name] for name in ("syn0", "syn1", "syn1neg", "inference_vector")]


VECTOR = ("inference_vector", ...)


@pytest.mark.parametrize("row", [("syn0", 1), VECTOR])
def test_skipgram_matches_a_plain_loop(row):
    found = tables(fits_vector=row is VECTOR, resolution=10**6)
    expected = plain_step(found, [row], [row])
    assert_same_results(legacy.skipgram(1, **example(), **found), expected)
    assert_same_results(legacy.skipgram_inference(target=1, **PLAIN, **found), expected)


@pytest.mark.parametrize(
    ("train_words", "learners"),
    [(True, [("syn0", 0), ("syn0", 4)]), (False, [("syn0", 4)]), (True, [VECTOR])],
)
def test_cbow_matches_a_plain_loop(train_words, learners):
    found = tables(fits_vector=VECTOR in learners, resolution=10**6)
    readers = [("syn0", 0), ("syn0", 1), ("syn0", 4)]
    if VECTOR in learners:
        readers.append(VECTOR)
    expected = plain_step(found, readers, learners)
    context = {"context": [0, 1, 4], "locked": [0, 1, 0], "label_count": 2}
    found |= context | {"train_words": train_words}
    assert_same_results(legacy.cbow(2, **example(), **found), expected)
    assert_same_results(legacy.cbow_inference(**PLAIN, **found), expected)


def test_a_batch_is_its_examples_in_order():
    found, tree_only = tables(), {"negative_samples": 0}
    together = legacy.skipgram([1, 3], **batch() | tree_only, **found)
    for target, arguments in ((1, example()), (3, example(4, [1], [0]))):
        found["syn0"], found["syn1"], *_ = legacy.skipgram(target, **arguments | tree_only, **found)
    assert_array_equal(together[:2], [found["syn0"], found["syn1"]])


def test_iterations_repeat_the_step_at_a_falling_rate():
    found, path = tables(fits_vector=True), {"nodes": [0], "codes": [1], "context": [2]}
    together = legacy.cbow_inference(
        **found, **path, learning_rate=0.7, min_learning_rate=0.1, iterations=3
    )
    for rate in (0.7, 0.3, 0.2):
        *_, found["inference_vector"] = legacy.cbow_inference(**found, **path, learning_rate=rate)
    assert_allclose(together.new_inference_vector, found["inference_vector"])


def test_plain_integers_lie_as_nd4js_java_classes_lay_them():
    skipgram = ops.SkipgramInference(**tables(), **PLAIN, target=4, iterations=9)
    assert skipgram.i_args == (2, 2, 9, 1, 0, 0, 3, 4, 2, 119, 1, 3)
    cbow = ops.CbowInference(**tables(), **PLAIN, context=[4], iterations=9)
    assert cbow.i_args == (2, 2, 1, 0, 9, 1, 3, 1, 0, 0, 3, 4, -1, 2, 0, 119)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"target": WORDS}, "target holds 5"),
        ({"nodes": [0, WORDS]}, "nodes holds 5"),
        ({"codes": [0]}, "2 nodes but 1 codes"),
        ({"negative_table": []}, "needs a negative_table"),
        ({"syn1": np.ones((2, 2))}, "syn1 must have shape"),
        ({"syn1neg": np.ones((2, 2))}, "syn1neg must have shape"),
        ({"inference_vector": np.ones(99)}, "sizes of inference_vector and of syn0's rows"),
        ({"exp_table": []}, "exp_table must not be empty"),
        ({"iterations": 2**24 + 1}, "iterations times negative_samples must be at most"),
    ],
)
def test_bad_calls(changes, words):
    with pytest.raises(OpError, match=words):
        ndops.execute(next(samples()).replace(**changes))
