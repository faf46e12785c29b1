import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, nn, ops
from tests.support.draws import Draws

CHANGES_NOTHING = {
    "scaled_dot_product_attention.key_heads": "The shapes admit one number, which 0 may stand for.",
    "rotary_embedding.features": "The tables admit one number, which 0 may stand for.",
}


def samples():
    draw = Draws("transformer")
    attention, normal = ops.ScaledDotProductAttention, draw.normal
    yield attention(normal(2, 2, 3, 2), normal(2, 2, 4, 2), normal(2, 2, 4, 3), normal(3, 4))
    yield attention(
        normal(1, 2, 8),
        normal(1, 2, 4),
        normal(1, 2, 2),
        past_keys=normal(1, 2, 2, 2),
        past_values=normal(1, 2, 2, 1),
        heads=4,
        key_heads=2,
        causal=True,
        left_window=2,
    )
    yield attention(
        normal(2, 2, 2, 2),
        normal(2, 2, 4, 2),
        normal(2, 2, 4, 2),
        key_counts=[4, 3],
        sinks=normal(2),
        right_window=0,
        scale=0.4,
        softcap=1.5,
        with_scores=True,
        stage="softmax",
    )
    yield ops.RotaryEmbedding(normal(2, 2, 3, 4), normal(2, 3, 2), normal(2, 3, 2))
    yield ops.RotaryEmbedding(normal(1, 2, 8), normal(4, 2), normal(4, 2), [[3, 1]], heads=2)
    yield ops.RotaryEmbedding(
        normal(1, 1, 2, 6), normal(4, 2), normal(4, 2), [[0, 2]], features=4, interleaved=True
    )


def test_attention_against_a_loop_over_the_queries():
    draw = Draws("attention by hand")
    q, k, v, sinks = draw.normal(1, 4, 5, 3), *draw.normal(2, 1, 2, 5, 3), draw.normal(4)
    found = nn.scaled_dot_product_attention(
        q, k, v, sinks=sinks, key_heads=2, left_window=1, right_window=2
    ).output
    for head, step in np.ndindex(4, 5):
        seen = 0, head // 2, slice(max(step - 1, 0), step + 3)
        powers = np.exp(k[seen] @ q[0, head, step] / np.sqrt(3))
        assert_allclose(
            found[0, head, step], powers @ v[seen] / (powers.sum() + np.exp(sinks[head]))
        )


def test_keys_past_the_end_of_the_mask_are_hidden_and_a_query_with_no_key_gives_zeros():
    x, values = np.zeros((1, 2, 1)), [[[10.0], [20.0]]]
    found = nn.scaled_dot_product_attention(x, x, values, [[True], [False]], heads=1)
    assert found.output.tolist() == [[[10.0], [0.0]]]


def test_a_rotation_is_a_product_of_complex_numbers():
    draw = Draws("rotation")
    x, angles = draw.normal(2, 3, 4, 6), draw.normal(2, 4, 3)
    found = nn.rotary_embedding(x, np.cos(angles), np.sin(angles), interleaved=True)
    assert_allclose(found.view(complex), x.view(complex) * np.exp(1j * angles[:, None]))


@pytest.mark.parametrize(
    "options", [{}, {"heads": 3}, {"heads": 2, "key_heads": 4}, {"heads": 2, "softcap": -1}]
)
def test_options_that_do_not_fit_are_refused(options):
    x = np.ones((1, 2, 4))
    with pytest.raises(OpError, match="it requires"):
        nn.scaled_dot_product_attention(x, x, x, **options)
