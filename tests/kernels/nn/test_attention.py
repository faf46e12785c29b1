import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from ndops import OpError, nn, ops
from tests.support.draws import Draws
from tests.support.masks import assert_hidden_values_do_not_matter, each_garbage
from tests.support.samples import differs

NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["dot_product_attention", "multi_head_dot_product_attention"],
    "BLAS orders the sums of its matrix products.",
)

DIFFERENCES = dict.fromkeys(
    ["dot_product_attention", "multi_head_dot_product_attention"],
    "ND4J masks a key by taking 1e9 off its score, so a masked NaN or huge key reaches the result,"
    " and so do all keys if all are masked. In ndops, masked keys and values play no part, and an"
    " example without any others gives zeros.",
)

MULTI_HEAD_SHAPES = (2, 3, 2), (2, 2, 3), (2, 4, 3), (2, 2, 3), (2, 2, 2), (2, 3, 4), (6, 2)


def tensors(draw, *shapes, dtype=np.float64):
    return [draw.uniform(-1, 1, *shape, dtype=dtype) for shape in shapes]


def samples():
    draw, mask = Draws("attention"), np.float64([[1, 1, 0], [0, 1, 1]])
    plain, headed = [(2, 3, 2), (2, 3, 3), (2, 4, 3)], [(2, 2, 2, 2), (2, 2, 2, 3), (2, 2, 1, 3)]
    yield ops.DotProductAttention(*tensors(draw, *plain))
    yield ops.DotProductAttention(*tensors(draw, *plain, dtype=np.float32), scaled=False)
    yield ops.DotProductAttention(*tensors(draw, *headed), with_weights=True)
    yield ops.DotProductAttention(*tensors(draw, *headed), mask, scaled=False, with_weights=True)
    yield ops.DotProductAttention(*tensors(draw, *plain), mask)
    cls = ops.MultiHeadDotProductAttention
    yield cls(*tensors(draw, *MULTI_HEAD_SHAPES))
    yield cls(*tensors(draw, *MULTI_HEAD_SHAPES, dtype=np.float32), scaled=False)
    yield cls(*tensors(draw, *[(1, 2, 3)] * 3, *[(3, 2, 2)] * 3, (6, 1)), with_weights=True)
    yield cls(*tensors(draw, *MULTI_HEAD_SHAPES), mask, with_weights=True)
    yield differs(cls(*tensors(draw, *MULTI_HEAD_SHAPES), mask * [[1], [0]]))
    yield differs(ops.DotProductAttention(*tensors(draw, *plain), mask * [[1], [0]]))


def one_head(queries, keys, values, is_seen):
    scores = np.array([[key @ query for query in queries.T] for key in keys.T]) / len(keys) ** 0.5
    weights = np.zeros_like(scores)
    weights[is_seen] = softmax(scores[is_seen], 0)
    return values @ weights, weights


@pytest.mark.parametrize("steps", [4, 150])
def test_attention_matches_a_loop(steps):
    shapes = (2, 3, 4, steps), (2, 3, 4, steps + 1), (2, 3, 5, steps + 1)
    inputs = tensors(Draws("loop"), *shapes)
    mask = np.arange(steps + 1) % [[2], [3]] == 0
    output, weights = nn.dot_product_attention(*inputs, mask, with_weights=True)
    for at in np.ndindex(2, 3):
        expected = one_head(*(array[at] for array in inputs), mask[at[0]])
        assert_allclose(output[at], expected[0], atol=1e-12)
        assert_allclose(weights[at], expected[1], atol=1e-12)


def test_multi_head_attention_matches_a_loop():
    inputs = tensors(Draws("heads"), *MULTI_HEAD_SHAPES)
    mask = np.array([[True, False, True], [True, True, True]])
    output, weights = nn.multi_head_dot_product_attention(*inputs, mask)
    assert weights is None
    for example in range(2):
        pairs = list(zip(inputs[:3], inputs[3:6], strict=True))
        heads = [
            one_head(*(matrix[head] @ x[example] for x, matrix in pairs), mask[example])[0]
            for head in range(2)
        ]
        assert_allclose(output[example], inputs[6].T @ np.vstack(heads))


def test_extreme_scores_and_a_full_mask_never_warn():
    queries, keys = np.float32([[[1e3]], [[0]]]), np.float32([[[1, -1]]] * 2)
    with np.errstate(all="raise"):
        output, _ = nn.dot_product_attention(queries, keys, 3 + keys, [[1, 1], [0, 0]])
    assert output.ravel().tolist() == [4, 0]


@pytest.mark.parametrize(("batch", "key_steps"), [(0, 3), (2, 0)])
def test_nothing_to_attend_to_gives_zeros(batch, key_steps):
    keys = np.ones((batch, 4, key_steps))
    output, _ = nn.dot_product_attention(np.ones((batch, 4, 5)), keys, keys)
    assert_allclose(output, np.zeros((batch, 4, 5)), strict=True)


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        ([(2, 3)] * 3, "queries must have shape"),
        ([(2, 3, 4), (2, 2, 5), (2, 3, 5)], "keys must have shape"),
        ([(2, 3, 4), (2, 3, 5), (1, 3, 5)], "values must have shape"),
        ([(2, 3, 4), (2, 3, 5), (2, 3, 5), (2, 4)], 'mask must have shape "batch key_steps"'),
    ],
)
def test_bad_shapes(shapes, words):
    with pytest.raises(OpError, match=words):
        nn.dot_product_attention(*map(np.ones, shapes))


@each_garbage
@pytest.mark.parametrize("mask", [[[1, 0, 1], [0, 1, 1]], [[1, 1, 0], [0, 0, 0]]])
@pytest.mark.parametrize("shapes", [[(2, 3, 2), (2, 3, 3), (2, 4, 3)], MULTI_HEAD_SHAPES])
def test_masked_keys_and_values_play_no_part(shapes, mask, garbage):
    inputs, mask = tensors(Draws("leaks"), *shapes), np.array(mask, bool)
    attend = nn.dot_product_attention if len(shapes) == 3 else nn.multi_head_dot_product_attention
    assert_hidden_values_do_not_matter(
        lambda *inputs: attend(*inputs, mask, with_weights=True),
        inputs,
        dict.fromkeys([1, 2], ~mask[:, None]),
        garbage,
    )


def test_a_very_low_score_still_beats_a_masked_key():
    output, _ = nn.dot_product_attention([[[1.0]]], [[[-1e12, 0]]], [[[5, 7]]], [[1, 0]])
    assert output.tolist() == [[[5]]]
