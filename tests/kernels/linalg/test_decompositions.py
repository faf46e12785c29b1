import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, linalg, ops
from ndops.testing import check_gradient
from tests.support.derivatives import gradient
from tests.support.draws import Draws
from tests.support.matrices import SQUARES, dominant, positive_definite
from tests.support.samples import differs

DIFFERENCES = {
    "cholesky": "ND4J refuses a matrix whose determinant is below 1e-6, or that rounding has left "
    "slightly asymmetric. ndops factors it.",
    "eig": "The order of the eigenvalues, and the sign or phase of each vector, are LAPACK's, and "
    "may not be ND4J's.",
    "lu": "ND4J refuses some singular matrices. ndops factors them, with a zero on the diagonal.",
    "qr": "ND4J gives NaN for a column that is already reduced, and factors of the wrong shape "
    "for a wide matrix without `full_matrices`. ndops factors both as NumPy does, up to signs.",
    "svd": "The sign of each pair of singular vectors is LAPACK's, and may not be ND4J's.",
}
SHAPES = [(3, 3), (2, 5, 2), (4, 3), (2, 2, 4), (1, 1), (3, 1), (0, 2, 2), (0, 0)]
NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["qr", "lu", "sqrtm", "svd", "eig", "cholesky"],
    "A matrix of repeated rows is singular, so its factors are not determined.",
)

CHANGES_NOTHING = {
    "svd.full_matrices": "Without u and v there is nothing to complete, as in NumPy."
}


def samples():
    draw = Draws("decompositions")
    for shape, dtype in SQUARES:
        yield ops.Cholesky(positive_definite(draw, shape, dtype))
        yield ops.Lu(dominant(draw, shape, dtype)[..., ::-1, :])
        yield ops.Sqrtm(dominant(draw, shape, dtype))
    yield ops.Lu(draw.normal(4, 4), index_dtype=np.int64)
    yield differs(ops.Lu(np.array([[0.0, 1], [0, 2]])))
    yield differs(ops.Cholesky(np.eye(8) / 8))

    draw = Draws("qr")
    yield ops.Qr(draw.normal(4, 2))
    yield ops.Qr(draw.normal(2, 3, 3, dtype=np.float32))
    yield ops.Qr(draw.normal(5, 2), full_matrices=True)
    yield ops.Qr(draw.normal(2, 3, 2), full_matrices=True)
    yield ops.Qr(draw.normal(2, 4), full_matrices=True)
    yield differs(ops.Qr(draw.normal(2, 3)))
    yield differs(ops.Qr(np.eye(3, 2)))

    draw = Draws("svd")
    yield ops.Svd(draw.normal(4, 3), compute_uv=False)
    yield ops.Svd(draw.normal(2, 2, 3, dtype=np.float32), compute_uv=False)
    yield ops.Svd(draw.normal(3, 3), full_matrices=True, compute_uv=False)
    yield ops.Svd(draw.normal(4, 3))
    yield differs(ops.Svd(draw.normal(2, 2, 3)))
    yield differs(ops.Svd(draw.normal(2, 3, 3), full_matrices=True))

    draw = Draws("eig")
    yield ops.Eig(np.triu(draw.normal(3, 3)) + np.diag([9, 5, 1]))
    yield ops.Eig(np.float32([[3, 1], [2, -1]]))
    yield ops.Eig(np.array([[1.0, 2], [3, 4]]))
    yield differs(ops.Eig(positive_definite(draw, (3, 3), np.float64)))
    yield differs(ops.Eig(np.array([[1.0, -2], [3, 0.5]])))


@pytest.mark.parametrize("shape", [(3, 3), (2, 4, 4), (2, 1, 1), (0, 2, 2), (0, 0)])
def test_square_factors_multiply_back(shape):
    draw = Draws("squares")
    x = positive_definite(draw, shape, np.float64) / 1000
    factor = linalg.cholesky(x)
    assert_allclose(np.tril(factor) @ factor.mT, x, atol=1e-15)

    x = dominant(draw, shape, np.float64)
    assert_allclose(linalg.sqrtm(x @ x), x, atol=1e-12)

    x = draw.normal(*shape)
    factors, permutation = linalg.lu(x)
    lower = np.tril(factors, -1) + np.eye(shape[-1])
    assert_allclose(lower @ np.triu(factors), np.take_along_axis(x, permutation[..., None], -2))
    assert np.all(np.abs(lower) <= 1)

    values, vectors = (pairs @ [1, 1j] for pairs in linalg.eig(x))
    assert_allclose(x @ vectors, vectors * values[..., None, :], atol=1e-12)
    assert_allclose(np.linalg.norm(vectors, axis=-2), 1)


def assert_orthonormal(columns):
    assert_allclose(columns.mT @ columns - np.eye(columns.shape[-1]), 0, atol=1e-7)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    "x",
    [
        *(Draws("qr").normal(*shape) for shape in SHAPES),
        np.eye(4, 2),
        np.eye(4, 2) + 1e-5,
        np.zeros((3, 2)),
    ],
    ids=lambda x: str(x.shape),
)
def test_qr_and_svd_multiply_back(x, full):
    q, r = linalg.qr(x, full_matrices=full)
    assert_allclose(q @ r, x, atol=1e-12)
    assert_array_equal(r, np.triu(r))
    s, u, v = linalg.svd(x, full_matrices=full)
    count = s.shape[-1]
    assert_allclose(u[..., :count] * s[..., None, :] @ v[..., :count].mT, x, atol=1e-12)
    assert np.all(np.diff(s) <= 0)
    for columns in (q, u, v):
        assert_orthonormal(columns)


def test_qr_takes_its_signs_from_the_diagonal():
    x = Draws("signs").normal(6, 4, 3)
    assert_array_equal(linalg.qr(x).r.diagonal(0, 1, 2) > 0, x.diagonal(0, 1, 2) > 0)


def test_a_singular_matrix_has_lu_factors():
    assert linalg.lu([[0.0, 1.0], [0.0, 2.0]]).factors.tolist() == [[0, 1], [0, 2]]


def test_equal_singular_values_have_a_gradient():
    check_gradient(lambda x: linalg.trace(linalg.matrix_diag(linalg.svd(x).s)), np.eye(3))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: linalg.cholesky([[2.0, 1.0], [0.0, 2.0]]), "symmetric"),
        (lambda: linalg.cholesky(-np.eye(2)), "positive definite"),
        (lambda: linalg.sqrtm(-np.eye(2)), "negative eigenvalue"),
        (lambda: linalg.eig(np.ones((2, 3))), 'must have shape "... n n"'),
        (lambda: linalg.lu(np.eye(2), index_dtype=np.int8), "index_dtype in .'int32', 'int64'"),
        (lambda: linalg.qr([1.0]), 'must have shape "... m n"'),
        (lambda: check_gradient(ops.Svd(np.eye(3, 2), full_matrices=True)), "square"),
    ],
)
def test_misfits_are_refused(call, words):
    with pytest.raises(ValueError if "square" in words else OpError, match=words):
        call()


def rebuilt_from_svd(x):
    s, u, v = linalg.svd(x)
    return linalg.matmul(u * s, v, transpose_y=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("values", [(3, 3, 1), (2, 2, 2), (3, 0, 0), (3, 2, 0)])
def test_undetermined_singular_vectors_have_no_gradient(values, dtype):
    left, right = (np.linalg.qr(Draws("turn").normal(size, 3))[0] for size in (4, 3))
    x = (left * values @ right if all(values) else np.eye(4, 3) * values).astype(dtype)
    with pytest.raises(OpError, match="repeat or vanish"):
        gradient(rebuilt_from_svd, x)


def test_what_a_degenerate_matrix_does_determine_has_a_gradient():
    x = np.diag([3.0, 1, 1])
    assert_allclose(gradient(lambda x: linalg.svd(x).s, x), np.eye(3))
    top = gradient(lambda x: linalg.svd(x).u[0, 0] * linalg.svd(x).u[1, 0], x)
    assert_allclose(top, [[0, 1 / 8, 0], [3 / 8, 0, 0], [0, 0, 0]])
    assert_allclose(gradient(rebuilt_from_svd, np.diag([3.0, 2, 0])), np.ones((3, 3)))
