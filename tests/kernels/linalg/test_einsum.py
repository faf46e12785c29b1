import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, linalg, ops
from ndops.testing import check_gradient
from tests.support.definitions import by_definition
from tests.support.draws import Draws

CASES = {
    "bij,bjk->bik": [(2, 3, 4), (2, 4, 5)],
    "...ij, ...kj": [(2, 1, 3, 4), (3, 2, 4)],
    "ii->i": [(3, 3)],
    "iji": [(2, 3, 2)],
    "i,i": [(3,), (3,)],
    "ba,A": [(2, 3), (4,)],
    ",ij->j": [(), (2, 3)],
    "ij,jk,kl,l->i": [(2, 3), (3, 4), (4, 2), (2,)],
    "bhqd,bkhd->bhqk": [(2, 3, 8, 8), (2, 7, 3, 8)],
    "iii,ij->ji": [(2, 2, 2), (2, 3)],
}


def call_of(equation):
    return ops.Einsum([Draws(equation).normal(*shape) for shape in CASES[equation]], equation)


def samples():
    return map(call_of, list(CASES)[:5])


@pytest.mark.parametrize("equation", CASES)
def test_against_numpys_plain_loops(equation):
    op = call_of(equation)
    expected = np.einsum(equation, *op.arguments["xs"])
    assert op.output_specs()[0].shape == expected.shape
    for found in (*ndops.execute(op), *by_definition(op)):
        assert_allclose(found, expected, atol=1e-12, strict=True)


def test_further_axes_may_be_summed():
    assert linalg.einsum([np.ones((2, 3, 4))], "...i->i").tolist() == [6] * 4


def test_a_summed_axis_broadcasts():
    x, y = np.array([[2.0], [3.0]]), np.array([[1.0, 2.0, 3.0]])
    assert linalg.einsum([x, y], "ij,kj->i").tolist() == [12, 18]
    check_gradient(lambda x, y: linalg.einsum([x, y], "ij,kj->i"), x, y)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij,j1", "no equation"),
        ("ij", "1 operands, but 2"),
        ("ijk,jk", "does not fit an operand"),
        ("ij,jk->ik", "do not fit"),
        ("ii,kl", "diagonal i"),
        ("ij,kl->ii", "each once"),
        ("ij,kl->m", "each once"),
    ],
)
def test_bad_equations(equation, message):
    with pytest.raises(OpError, match=message):
        linalg.einsum([np.ones((2, 3)), np.ones((2, 3))], equation)
