import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, loss, ops
from tests.support.draws import Draws
from tests.support.losses import REDUCTIONS


def samples():
    draw = Draws("weighted_loss")
    for reduction in REDUCTIONS:
        yield ops.WeightedLoss(draw.positive(3, 4), draw.positive(3, 1), reduction=reduction)
    yield ops.WeightedLoss(draw.positive(5, dtype=np.float32))
    yield ops.WeightedLoss(draw.positive(3), draw.positive(1, 1), reduction="none")


@pytest.mark.parametrize(
    ("reduction", "expected"),
    list(zip(REDUCTIONS, ([[0, 0], [9, 12]], 21, 21 / 6, 21 / 2), strict=True)),
)
def test_a_weight_counts_once_for_each_loss_that_it_applies_to(reduction, expected):
    found = loss.weighted_loss([[1.0, 2.0], [3.0, 4.0]], [[0.0], [3.0]], reduction=reduction)
    assert_allclose(found, expected)


def test_weights_of_zero_give_a_mean_of_zero():
    assert loss.weighted_loss([1.0, 2.0], 0.0) == 0


def test_weights_of_a_lower_rank_are_refused():
    with pytest.raises(OpError, match="2 axes that broadcast"):
        loss.weighted_loss(np.ones((2, 2)), [1.0, 2.0])
