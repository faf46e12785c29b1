"""Linear algebra. ONNX cannot solve or factor, so a loop eliminates one column on each trip."""

from __future__ import annotations

from collections.abc import Sequence

from .....ir.variable import Variable
from .....kernels.linalg.einsum import spelled_out
from .....ops.catalogue import catalogue
from ....conversion import tools
from ....conversion.loops import counted_loop
from . import onnx


def eliminate(x: Variable) -> Sequence[Variable]:
    """By Gauss and Jordan: the reduced rows, and the pivots, negated where rows were swapped."""
    gather, equals = catalogue.base.gather, catalogue.math.equals
    rows = catalogue.base.range(catalogue.base.size_at(x, -2))[:, None]

    def step(at: Variable, so_far: Sequence[Variable]) -> Sequence[Variable]:
        matrices, pivots = so_far
        sizes = onnx.Where(rows >= at, abs(gather(matrices, at[None], -1)), -1)
        best = catalogue.math.argmax(sizes, -2, keepdims=True)
        sources = onnx.Where(equals(rows, at), best, onnx.Where(equals(rows, best), at, rows))
        ordered = onnx.GatherElements(
            matrices, onnx.Expand(sources, catalogue.base.shape_of(x)), axis=-2
        )
        row, column = gather(ordered, at[None], -2), gather(ordered, at[None], -1)
        pivot = gather(row, at[None], -1)
        scaled = catalogue.math.divide_no_nan(row, pivot)
        signed = onnx.Where(equals(best, at), pivot, -pivot)
        is_own = equals(rows, at)
        return onnx.Where(is_own, scaled, ordered - column * scaled), onnx.Where(
            is_own, signed, pivots
        )

    return counted_loop(catalogue.base.size_at(x, -2), [x, x[..., :1]], step)


def cholesky(x: Variable) -> Variable:
    gather = catalogue.base.gather
    steps = catalogue.base.range(catalogue.base.size_at(x, -1))

    def step(at: Variable, so_far: Sequence[Variable]) -> Sequence[Variable]:
        rest, lower = so_far
        column = gather(rest, at[None], -1)
        column = onnx.Where(
            steps[:, None] >= at, column / catalogue.math.sqrt(gather(column, at[None], -2)), 0
        )
        outer = column * catalogue.base.expand_dims(column[..., 0], -2)
        return rest - outer, onnx.Where(catalogue.math.equals(steps, at), column, lower)

    return counted_loop(catalogue.base.size_at(x, -2), [x, x], step)[1]


def einsum(xs: Sequence[Variable], equation: str) -> Variable:
    """Without ellipses, nor axes of size 1 that broadcast, of which ONNX mistakes the shape."""
    terms, result = spelled_out(equation, tuple(map(tools.rank_of, xs)))
    shapes = [
        list(zip(term, x.shape or (), strict=True)) for term, x in zip(terms, xs, strict=True)
    ]
    long = {letter for shape in shapes for letter, size in shape if size != 1}
    operands, kept = [], []
    for x, shape in zip(xs, shapes, strict=True):
        idle = [at for at, (letter, size) in enumerate(shape) if size == 1 and letter in long]
        operands.append(onnx.Squeeze(x, idle) if idle else x)
        kept.append("".join(letter for at, (letter, _) in enumerate(shape) if at not in idle))
    return tools.tensor(onnx.Einsum(*operands, equation=f"{','.join(kept)}->{result}"))
