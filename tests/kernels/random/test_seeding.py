import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, ops, random
from tests.support.samples import differs

DIFFERENCES = {
    "get_seed": "ndops draws with NumPy's generator, so one seed gives other numbers than in ND4J, "
    "for every random op."
}
ND4J_CANNOT_RUN = {
    "get_seed": "It reports the state of ND4J's own generator, which has no one value."
}
CHANGES_NOTHING = {"set_seed.seed": "It bears on later draws, not on the op's own output."}


def samples():
    yield from map(ops.SetSeed, (0, 42, -7))
    yield differs(ops.GetSeed())


def test_set_seed_repeats_the_draws_that_follow():
    random.set_seed(-5)
    first, second = random.normal(4), random.normal(4)
    assert (first != second).all()
    assert random.get_seed() == -5
    random.set_seed(-5)
    random.normal(4, seed=1)  # a call with its own seed leaves the shared generator alone
    assert_array_equal([random.normal(4), random.normal(4)], [first, second])


def test_a_seed_must_fit_in_what_get_seed_gives():
    with pytest.raises(OpError, match="int64"):
        random.set_seed(2**63)
