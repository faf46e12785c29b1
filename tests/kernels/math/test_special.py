import math as reference

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

from ndops import OpError, math, ops
from tests.support.draws import Draws

DIFFERENCES = dict.fromkeys(
    ("igamma", "igammac"),
    "An `a` of 0 gives the limit, and a negative `a` or `x` gives NaN. For any `a` up to 1e-6, "
    "ND4J takes `igamma` as 0.",
)


def samples():
    for cls in (ops.Erf, ops.Erfc, ops.Lgamma, ops.Digamma):
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 3))
        yield cls(draw.uniform(1, 15, 4, dtype=np.float32))
        yield cls(np.array(-1.25))
    for cls in (ops.Igamma, ops.Igammac):
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 3), draw.positive(3))
        yield cls(*draw.positive(2, 4, dtype=np.float32))
        yield cls(draw.positive(), draw.positive(2))
    for shape, dtype in (((2, 3), np.float64), ((4,), np.float32), ((), np.float64)):
        draw = Draws(f"special {shape}")
        a, b = (draw.positive(*shape, dtype=dtype) for _ in range(2))
        yield ops.Polygamma(draw.integers(0, 4, *shape, dtype=dtype), a)
        yield ops.Zeta(draw.uniform(1.5, 4, *shape, dtype=dtype), b)
        yield ops.Betainc(a, b, draw.uniform(0.1, 0.9, *shape, dtype=dtype))


@pytest.mark.parametrize("name", ["erf", "erfc", "lgamma"])
def test_values_are_the_standard_librarys(name):
    values = [-2.5, -0.5, 0.25, 3.0, 20.0]
    assert_allclose(getattr(math, name)(values), list(map(getattr(reference, name), values)))


def test_digamma_steps_by_reciprocals_and_is_infinite_at_its_poles():
    assert_allclose(math.digamma([1.0, 2.0, 3.0]), np.array([0, 1, 1.5]) - np.euler_gamma)
    assert math.digamma([0.0, -3.0]).tolist() == [np.inf, np.inf]


def test_zeta_and_polygamma_are_their_series():
    series = ((1.5 + np.arange(10_000)) ** -4.0).sum()
    assert_allclose(math.zeta(4.0, 1.5), series)
    assert_allclose(math.polygamma([3, 0], 1.5), [6 * series, math.digamma(1.5)])


def test_incomplete_functions_are_their_integrals():
    lower = quad(lambda t: t**1.5 * np.exp(-t), 0, 3)[0] / reference.gamma(2.5)
    assert_allclose([math.igamma(2.5, 3.0), math.igammac(2.5, 3.0)], [lower, 1 - lower])
    part, whole = (quad(lambda t: t**1.5 * (1 - t) ** 3, 0, end)[0] for end in (0.3, 1))
    assert_allclose(math.betainc(2.5, 4.0, 0.3), part / whole)


def test_incomplete_gamma_at_the_edge_of_its_domain():
    a, x = [0.0, 1e-7, -1.0, 1.0], [2.0, 2.0, 2.0, -1.0]
    assert_allclose(math.igamma(a, x), [1, 1, np.nan, np.nan], atol=1e-6)
    assert_allclose(math.igammac(a, x), [0, 0, np.nan, np.nan], atol=1e-6)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (math.polygamma, (-1, 2.0)),
        (math.zeta, (1.0, 2.0)),
        (math.zeta, (2.0, 0.0)),
        (math.betainc, (1.0, 0.0, 0.5)),
        (math.betainc, (1.0, 1.0, 1.5)),
    ],
)
def test_arguments_outside_the_domain_are_refused(function, arguments):
    with pytest.raises(OpError, match="must"):
        function(*arguments)
