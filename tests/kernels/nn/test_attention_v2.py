import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import ndops
from ndops import OpError, nn, ops
from ndops.testing import check_gradient
from tests.support.definitions import by_definition
from tests.support.draws import Draws
from tests.support.masks import assert_hidden_values_do_not_matter, each_garbage
from tests.support.samples import assert_same_results, rebuilt

DIFFERENCES = {
    "dot_product_attention_v2": "ND4J's 2024 source sizes the weights by the value features, keeps"
    " the share `dropout` of them unscaled, and applies the query mask too late to affect the"
    " output. ndops sizes them by the keys, drops that share, and masks the output too. A hidden"
    " key has no weight even if all are hidden, and a NaN in it does not spread.",
}

_draw = Draws("attention_v2")
QUERIES, VALUES, KEYS = _draw.normal(2, 3, 2), _draw.normal(2, 4, 3), _draw.normal(2, 4, 2)
QUERY_MASK = np.array([[1, 0, 1], [1, 1, 1]], bool)
VALUE_MASK = np.array([[1, 1, 0, 1], [1, 0, 1, 1]], bool)
# The logits of masked keys are too large for finite differences, so these are no samples.
MASKINGS = [
    {"causal": True},
    {"value_mask": VALUE_MASK},
    {"value_mask": QUERY_MASK[..., None] | VALUE_MASK[:, None]},
    {"query_mask": QUERY_MASK, "value_mask": VALUE_MASK[:, None], "causal": True},
]
CHANGES_NOTHING = {
    "dot_product_attention_v2.training": "It switches dropout, so it has no work without that.",
    "dot_product_attention_v2.seed": "Only dropout draws.",
}


def samples():
    cls = ops.DotProductAttentionV2
    yield cls(QUERIES, VALUES, KEYS, scale=0.5)
    yield cls(QUERIES[0].astype(np.float32), KEYS[0].astype(np.float32))
    yield cls(QUERIES, KEYS, query_mask=QUERY_MASK, dropout=0.5, training=False)
    yield cls(QUERIES, VALUES, KEYS, dropout=0.25, training=True)


@pytest.mark.parametrize("masking", [{}, *MASKINGS])
def test_it_matches_a_loop(masking):
    result = nn.dot_product_attention_v2(QUERIES, VALUES, KEYS, scale=0.5, **masking)
    allowed = masking.get("value_mask", np.ones((2, 4), bool)).reshape(2, -1, 4)
    for example, step in np.ndindex(2, 3):
        seen = np.flatnonzero(np.broadcast_to(allowed, (2, 3, 4))[example, step])
        seen = seen[seen <= step] if masking.get("causal") else seen
        logits = 0.5 * KEYS[example, seen] @ QUERIES[example, step]
        weights = softmax(logits) * ("query_mask" not in masking or QUERY_MASK[example, step])
        assert_allclose(result.logits[example, step, seen], logits)
        assert_allclose(result.weights[example, step, seen], weights)
        assert_allclose(result.output[example, step], weights @ VALUES[example, seen])


@pytest.mark.parametrize("masking", MASKINGS)
def test_masks_survive_gradients_and_slots(masking):
    check_gradient(
        lambda *inputs: nn.dot_product_attention_v2(*inputs, **masking)[:2], QUERIES, VALUES, KEYS
    )
    op = ops.DotProductAttentionV2(QUERIES, KEYS, **masking)
    assert_same_results(ndops.execute(rebuilt(op)), ndops.execute(op))


def test_dropout_drops_its_share_only_in_training():
    steps = np.zeros((100, 1))
    dropped = nn.dot_product_attention_v2(steps, steps, dropout=0.2, training=True, seed=1)
    assert np.unique(dropped.dropout_mask).tolist() == [0, 1.25]
    assert np.mean(dropped.dropout_mask == 0) == pytest.approx(0.2, abs=0.02)
    assert_allclose(dropped.weights, dropped.dropout_mask / 100)
    kept = nn.dot_product_attention_v2(steps, steps, dropout=0.2, training=False)
    assert_array_equal(kept.weights, 0.01)
    with pytest.raises(ndops.OpError, match="dropout needs training=True"):
        nn.dot_product_attention_v2(steps, steps, dropout=0.2)


def test_masked_float16_logits_are_finite():
    steps = np.ones((2, 1), np.float16)
    with np.errstate(all="raise"):
        assert np.isfinite(nn.dot_product_attention_v2(steps, steps, causal=True).logits).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "value_features == features"),
        ({"keys": KEYS, "dropout": 1}, "dropout < 1"),
        ({"keys": KEYS, "value_mask": QUERY_MASK}, "requires value_mask is None or"),
    ],
)
def test_bad_calls(arguments, words):
    with pytest.raises(OpError, match=words):
        nn.dot_product_attention_v2(QUERIES, VALUES, **arguments)


@each_garbage
@pytest.mark.parametrize("options", [{}, {"dropout": 0.25, "training": True, "seed": 1}])
def test_what_the_masks_hide_plays_no_part(options, garbage):
    left_padded = np.array([[0, 1, 1, 1], [1, 0, 1, 1]], bool)
    unseen = ~(left_padded & (np.arange(4) < 3))[..., None]
    masks = {"query_mask": QUERY_MASK, "value_mask": left_padded, "causal": True}
    assert_hidden_values_do_not_matter(
        lambda *inputs: nn.dot_product_attention_v2(*inputs, **masks, **options)[:2],
        [QUERIES, VALUES, KEYS],
        {0: ~QUERY_MASK[..., None], 1: unseen, 2: unseen},
        garbage,
    )


@pytest.mark.parametrize("last", [3, np.inf, np.nan])
def test_causal_attention_with_left_padding_sees_neither_padding_nor_future(last):
    zeros, values = np.zeros((3, 1)), np.array([[1], [2], [last]])
    result = nn.dot_product_attention_v2(zeros, values, zeros, value_mask=[0, 1, 1], causal=True)
    assert_array_equal(result.output.ravel(), [0, 2, (2 + last) / 2])
    assert result.weights.tolist() == [[0, 0, 0], [0, 1, 0], [0, 0.5, 0.5]]


def test_a_very_low_logit_still_beats_a_hidden_key():
    result = nn.dot_product_attention_v2([[1.0]], [[5], [7]], [[-1e12], [0]], value_mask=[1, 0])
    assert result.output.tolist() == [[5]]


@pytest.mark.parametrize(
    "masking", [{"dropout": 0.5, "training": False}, {"value_mask": 0 * VALUE_MASK}, *MASKINGS]
)
def test_the_definition_and_second_derivatives_follow_the_masks(masking):
    op = ops.DotProductAttentionV2(QUERIES, VALUES, KEYS, scale=0.5, **masking)
    assert_same_results(by_definition(op), ndops.execute(op))
    check_gradient(
        lambda *inputs: nn.dot_product_attention_v2(*inputs, **masking).output ** 2,
        *(QUERIES, VALUES, KEYS),
        order=2,
    )


def test_the_definition_drops_its_share():
    steps = np.zeros((100, 1))
    op = ops.DotProductAttentionV2(steps, steps, dropout=0.2, training=True)
    _, weights, _, factors = by_definition(op)
    assert np.mean(factors == 0) == pytest.approx(0.2, abs=0.02)
    assert_allclose(weights, (factors > 0) * 1.25 / 100)
