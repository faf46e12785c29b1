import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops import OpError, linalg, ops
from tests.support.draws import Draws

MATRICES = np.arange(1.0, 25).reshape(2, 3, 4)


def samples():
    draw = Draws("diag")
    yield ops.Diag(draw.normal(3))
    yield ops.Diag(draw.normal(2, 2, dtype=np.float32))
    yield ops.Diag(draw.integers(1, 9, 3, 1))
    yield ops.Diag(draw.normal())
    yield ops.DiagPart(draw.normal(3, 3))
    yield ops.DiagPart(draw.normal(2, 2, 2, 2, dtype=np.float32))
    yield ops.DiagPart(draw.integers(1, 9, 2, 2))
    yield ops.DiagPart(draw.normal(1, 3, 1, 3))

    draw = Draws("matrices")
    for shape, dtype, k in [
        ((3, 3), np.float64, 0),
        ((2, 2, 3), np.float32, 1),
        ((4, 2), np.float64, -1),
    ]:
        x = draw.normal(*shape, dtype=dtype)
        diagonal = draw.normal(*shape[:-2], min(shape[-2:]), dtype=dtype)
        yield ops.MatrixDiag(diagonal)
        yield ops.MatrixDiagPart(x)
        yield ops.MatrixSetDiag(x, diagonal)
        yield ops.Trace(x)
        yield ops.Triu(x, k=k)
        yield ops.BandPart(x, k, 1 - abs(k))
    yield ops.MatrixDiag(draw.booleans(2, 2))
    yield ops.MatrixSetDiag(draw.integers(0, 9, 2, 2), draw.integers(0, 9, 2))
    yield ops.Triu(draw.normal(3), k=-1)

    yield ops.Eye(3)
    yield ops.Eye(2, 3, dtype=np.float64)
    yield ops.Eye(3, 2, (2, 1), dtype=np.int32)
    yield ops.Eye(2, 3, (2,))
    yield ops.Tri(3)
    yield ops.Tri(2, columns=4, k=1, dtype=np.float64)
    yield ops.Tri(3, k=-1, dtype=np.int32)


def test_diag_and_diag_part_undo_each_other():
    x = MATRICES[0]
    spread = linalg.diag(x)
    assert_array_equal(spread, np.einsum("ij,ik,jl->ijkl", x, np.eye(3), np.eye(4)))
    assert_array_equal(linalg.diag_part(spread), x)
    assert linalg.diag([[1, 2]]).tolist() == [[1, 0], [0, 2]]
    assert linalg.diag_part(linalg.diag(np.zeros(0))).shape == (0,)


def test_batched_diagonals_match_numpy_on_each_matrix():
    diagonals = np.array([np.diag(matrix) for matrix in MATRICES])
    assert_array_equal(linalg.matrix_diag_part(MATRICES), diagonals)
    assert_array_equal(linalg.matrix_diag(diagonals), [np.diag(diagonal) for diagonal in diagonals])
    assert_allclose(linalg.trace(MATRICES), diagonals.sum(1))
    assert_array_equal(
        linalg.matrix_set_diag(MATRICES, -diagonals), MATRICES * (1 - 2 * np.eye(3, 4))
    )


@pytest.mark.parametrize(("lower", "upper"), list(itertools.product([-1, 0, 1, 9], repeat=2)))
def test_bands_and_triangles_match_a_loop(lower, upper):
    def mask(keeps):
        return np.array([[keeps(j - i) for j in range(4)] for i in range(3)])

    band = mask(lambda at: (lower < 0 or -at <= lower) and (upper < 0 or at <= upper))
    assert_array_equal(linalg.band_part(MATRICES, lower, upper), MATRICES * band)
    assert_array_equal(linalg.triu(MATRICES, k=lower), MATRICES * mask(lambda at: at >= lower))
    assert_array_equal(linalg.tri(3, columns=4, k=upper), mask(lambda at: at <= upper))


def test_eye_reads_each_of_nd4js_layouts():
    def builder():
        return ndops.DynamicCustomOp.builder("eye")

    for call in [
        builder().add_integer_arguments(2, 3, 4),
        builder().add_integer_arguments(-102, 2, 3, 4),
        builder().add_inputs(np.array([2, 3, 4])),
        builder().add_inputs(np.array([2]), np.array([3]), np.array([4])),
    ]:
        (result,) = ndops.execute(call.add_floating_point_arguments(6).build())
        assert_array_equal(result, np.array([np.eye(2, 3)] * 4), strict=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: linalg.diag(MATRICES[None]), "x.ndim <= 3"),
        (lambda: linalg.diag_part(MATRICES), "x.ndim in .2, 4, 6"),
        (lambda: linalg.diag_part(MATRICES[0]), "second half"),
        (lambda: linalg.matrix_diag(1.0), 'must have shape "... n"'),
        (lambda: linalg.matrix_set_diag(MATRICES, np.ones(3)), "diagonal must have shape"),
        (lambda: linalg.trace([1.0]), 'must have shape "... m n"'),
        (lambda: linalg.tri(-1), "negative"),
    ],
)
def test_misfits_are_refused(call, words):
    with pytest.raises(OpError, match=words):
        call()
