import itertools

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

from ndops import OpError, linalg, ops
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.matrices import SQUARES, dominant, positive_definite
from tests.support.samples import differs

DIFFERENCES = {
    "log_matrix_determinant": "ND4J leaves the result for a singular matrix unset. "
    "ndops gives -inf.",
    "lstsq": "ND4J's fast method fails on fewer equations than unknowns unless `l2` is positive. "
    "ndops gives the shortest solution, as both methods do where columns depend on each other.",
    "matrix_inverse": "ND4J refuses a matrix whose determinant is below 1e-6, however well "
    "conditioned. ndops inverts it.",
}
NOT_CHECKED_WHEN_LONG = {"lstsq": "BLAS decides the order of its sums."}


def samples():
    draw = Draws("solving")
    for at, (shape, dtype) in enumerate(SQUARES):
        a, b = dominant(draw, shape, dtype), draw.normal(*shape[:-1], 1 + at, dtype=dtype)
        yield ops.Solve(a, b, adjoint=at == 1)
        yield ops.TriangularSolve(a, b, lower=at < 2, adjoint=at > 0)
        yield ops.Inv(a[..., ::-1, :])
        yield ops.Det(a[..., ::-1, :])
        yield ops.LogAbsDet(a[..., ::-1, :])
        yield ops.Logdet(positive_definite(draw, shape, dtype))
    yield ops.TriangularSolve(dominant(draw, (2, 2), np.float64), draw.normal(2, 2), lower=False)
    yield ops.Solve(dominant(draw, (2, 3, 3), np.float64), draw.normal(3))
    yield ops.TriangularSolve(dominant(draw, (2, 2, 2), np.float64), draw.normal(2))
    yield differs(ops.Inv(np.eye(3) / 1000))

    draw = Draws("lstsq")
    yield ops.Lstsq(dominant(draw, (4, 2), np.float64), draw.normal(4, 2))
    yield ops.Lstsq(
        dominant(draw, (2, 2, 3), np.float32), draw.normal(2, 2, 1, dtype=np.float32), l2=0.5
    )
    yield ops.Lstsq(draw.normal(3, 3), draw.normal(3, 2), l2=0.5, fast=False)
    yield ops.Lstsq(draw.normal(3, 4), draw.normal(3, 1), fast=False)
    yield ops.Lstsq(draw.normal(4, 2), draw.normal(4, 1), fast=False)
    yield differs(ops.Lstsq(draw.normal(2, 4), draw.normal(2, 1)))


@pytest.mark.parametrize(("lower", "adjoint"), list(itertools.product([False, True], repeat=2)))
def test_solutions_satisfy_their_equations(lower, adjoint):
    a, b = dominant(Draws("a"), (2, 1, 3, 3), np.float64), Draws("b").normal(4, 3, 2)
    triangle = np.tril(a) if lower else np.triu(a)
    for matrix, solution in [
        (a, linalg.solve(a, b, adjoint=adjoint)),
        (triangle, linalg.triangular_solve(a, b, lower=lower, adjoint=adjoint)),
    ]:
        assert_allclose((matrix.mT if adjoint else matrix) @ solution, [b, b])
    check_gradient(ops.TriangularSolve(a, b, lower=lower, adjoint=adjoint), order=2)


@pytest.mark.parametrize("shape", [(5, 3), (3, 3), (2, 4)])
@pytest.mark.parametrize("l2", [0, 0.3])
def test_lstsq_matches_scipy(shape, l2):
    a, b = Draws("a").normal(*shape), Draws("b").normal(shape[0])
    penalised = np.vstack([a, np.sqrt(l2) * np.eye(shape[1])]), np.pad(b, (0, shape[1]))
    assert_allclose(linalg.lstsq(a, b, l2=l2), scipy.linalg.lstsq(*penalised)[0])
    basic = scipy.linalg.lstsq(a[:, : shape[0]], b)[0]
    expected = (
        scipy.linalg.lstsq(*penalised)[0] if l2 else np.pad(basic, (0, shape[1] - len(basic)))
    )
    assert_allclose(linalg.lstsq(a, b, l2=l2, fast=False), expected)


def test_determinants_are_products_of_eigenvalues():
    x = positive_definite(Draws("x"), (2, 3, 3), np.float64)
    product = np.linalg.eigvalsh(x).prod(-1)
    assert_allclose(linalg.det(-x), -product)
    assert_allclose([linalg.log_abs_det(-x), linalg.logdet(x)], [np.log(product)] * 2)
    assert_allclose(linalg.log_abs_det(x * 1e200), np.log(product) + 600 * np.log(10))
    assert linalg.log_abs_det(np.ones((2, 2))) == -np.inf


def test_inv_takes_a_small_determinant():
    x = dominant(Draws("x"), (3, 3), np.float64) / 1000
    assert_allclose(linalg.inv(x) @ x, np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: linalg.inv(np.ones((2, 2))), "Singular"),
        (lambda: linalg.solve(np.ones((2, 2)), np.ones(2)), "Singular"),
        (lambda: linalg.solve(np.eye(2), np.ones(3)), "rows of a and of b"),
        (lambda: linalg.triangular_solve(np.eye(2, 3), np.ones(2)), 'a must have shape "... n n"'),
        (lambda: linalg.logdet(-np.eye(2)), "positive definite"),
    ],
)
def test_misfits_are_refused(call, words):
    with pytest.raises(OpError, match=words):
        call()


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "columns", "rank"), [(9, 4, 2), (4, 4, 3), (3, 5, 2), (3, 2, 0)])
def test_lstsq_of_dependent_columns_is_the_shortest_solution(rows, columns, rank, dtype, fast):
    draw = Draws("deficient")
    a, b = draw.normal(20, rows, rank) @ draw.normal(20, rank, columns), draw.normal(20, rows, 1)
    for matrix, side in zip(a, b, strict=True):
        expected = np.linalg.pinv(matrix, 1e-10) @ side
        found = linalg.lstsq(matrix.astype(dtype), side.astype(dtype), fast=fast)
        assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("fast", [True, False])
def test_the_units_of_columns_do_not_decide_their_rank(fast):
    years = np.arange(1990.0, 2021)
    a = np.float32(np.vander(years, 3))
    assert_allclose(linalg.lstsq(a, (years - 2000) ** 2, fast=fast), [1, -4000, 4e6], rtol=1e-4)


@pytest.mark.parametrize("fast", [True, False])
def test_lstsq_of_no_equations_is_zero(fast):
    solution = linalg.lstsq(np.zeros((0, 3)), np.zeros((0, 2)), l2=0.5, fast=fast)
    assert solution.tolist() == [[0, 0]] * 3
