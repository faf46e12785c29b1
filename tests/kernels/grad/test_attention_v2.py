import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, nn, ops
from tests.kernels.nn.test_attention_v2 import (
    KEYS,
    MASKINGS,
    QUERIES,
    QUERY_MASK,
    VALUE_MASK,
    VALUES,
)
from tests.support.draws import Draws
from tests.support.windows import slopes

ND4J_CANNOT_RUN = {"dot_product_attention_v2_bp": "ND4J added it after release 1.0.0-M2.1."}
DIFFERENCES = {
    "dot_product_attention_v2_bp": "ND4J's 2024 source multiplies the gradients by 1e9 when keys"
    " are masked, and ignores the query mask. ndops gives the true gradients.",
}

INPUTS = {"queries": QUERIES, "values": VALUES, "keys": KEYS}
GRAD_OUTPUT = Draws("attention_v2_bp").normal(2, 3, 3)
OPTIONS = [{"scale": 0.5}, {"dropout": 0.25, "training": True}, *MASKINGS]
CHANGES_NOTHING = {
    "dot_product_attention_v2_bp.training": "dropout_mask holds all that dropout did.",
    "dot_product_attention_v2_bp.dropout": "dropout_mask holds all that dropout did.",
    "dot_product_attention_v2_bp.causal": "A causal call's logits are masked already.",
}


def backward(options):
    results = nn.dot_product_attention_v2(**INPUTS, **options, seed=3)._asdict()
    return ops.DotProductAttentionV2Bp(**INPUTS, **results, grad_output=GRAD_OUTPUT, **options)


def samples():
    return map(backward, OPTIONS)


@pytest.mark.parametrize("options", OPTIONS)
def test_gradients_match_finite_differences(options):
    for name, result in zip(INPUTS, ndops.execute(backward(options)), strict=True):

        def loss(changed, name=name):
            found = nn.dot_product_attention_v2(**INPUTS | {name: changed}, **options, seed=3)
            return np.vdot(found.output, GRAD_OUTPUT)

        assert_allclose(result, slopes(loss, INPUTS[name]), atol=1e-7)


def test_dropout_needs_its_mask():
    with pytest.raises(OpError, match="dropout_mask is not None"):
        ndops.execute(backward({}).replace(dropout=0.5, training=True))


@pytest.mark.parametrize("garbage", [np.nan, np.inf])
def test_what_the_masks_hide_plays_no_part(garbage):
    masks = {"query_mask": QUERY_MASK, "value_mask": VALUE_MASK, "causal": True}
    inputs = {
        "queries": np.where(QUERY_MASK[..., None], QUERIES, garbage),
        "values": np.where(VALUE_MASK[..., None], VALUES, garbage),
        "keys": np.where(VALUE_MASK[..., None], KEYS, garbage),
    }
    results = nn.dot_product_attention_v2(**inputs, **masks)._asdict()
    incoming = np.where(QUERY_MASK[..., None], GRAD_OUTPUT, garbage)
    spoilt = ops.DotProductAttentionV2Bp(**inputs, **results, grad_output=incoming, **masks)
    for found, expected in zip(ndops.execute(spoilt), ndops.execute(backward(masks)), strict=True):
        assert_allclose(found, expected, atol=1e-12, equal_nan=False)
