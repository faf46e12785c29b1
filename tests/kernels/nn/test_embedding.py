import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, nn, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("embedding_lookup")
    yield ops.EmbeddingLookup(draw.normal(4, 3), np.int32([3, 0, 3]))
    yield ops.EmbeddingLookup(draw.normal(3, 2, 2, dtype=np.float32), np.int64([1, 2]))
    yield ops.EmbeddingLookup(draw.integers(0, 9, 5), np.int32([4, 1]))
    yield ops.EmbeddingLookup(
        draw.normal(2, 2), np.int32([2, 0]), further_entries=[draw.normal(2, 2), draw.normal(2, 2)]
    )


TABLE = np.arange(12).reshape(4, 3)


def test_indices_may_have_any_shape():
    indices = np.array([[3, 0], [1, 1]])
    assert_array_equal(nn.embedding_lookup(TABLE, indices), TABLE[indices])


def test_entries_may_be_separate_tensors():
    result = nn.embedding_lookup(TABLE, [[1], [0], [1]], further_entries=[-TABLE])
    assert_array_equal(result, [-TABLE, TABLE, -TABLE])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.embedding_lookup(TABLE, [4]), "holds 4"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
