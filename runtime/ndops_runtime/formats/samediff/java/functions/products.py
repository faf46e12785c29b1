"""Matrix products. Java multiplies only matrices, or stacks with the same leading axes."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools
from .calls import called_with, plain
from .elementwise import ones_beside, stretched
from .indexing import shaped


def swapped(x: Variable) -> Variable:
    rank = tools.rank_of(x)
    return catalogue.base.permute(x, [*range(rank - 2), rank - 1, rank - 2]) if rank > 1 else x


def matmul(
    x: Variable,
    y: Variable,
    transpose_x: bool,
    transpose_y: bool,
    transpose_result: bool,
    alpha: float,
) -> Variable:
    ranks = tools.rank_of(x), tools.rank_of(y)
    if ranks[0] == 1:
        x, transpose_x = x[None], False
    if ranks[1] == 1:
        y, transpose_y = y[:, None], False
    if x.ndim != 2 and y.ndim == 2:
        x = swapped(x) if transpose_x else x
        *leading, inner = tools.sizes_of(x)
        rows = shaped(x, [-1, inner])
        product = catalogue.linalg.matmul(rows, y, transpose_y=transpose_y)
        product = shaped(product, [*leading, tools.sizes_of(product)[1]])
    else:
        x, y = _on_one_batch(x, y)
        product = catalogue.linalg.matmul(x, y, transpose_x=transpose_x, transpose_y=transpose_y)
    if added := [axis for axis, rank in zip((-2, -1), ranks, strict=True) if rank == 1]:
        product = catalogue.base.squeeze(
            product, [tools.from_front(axis, product) for axis in added]
        )
    product = swapped(product) if transpose_result else product
    return product if alpha == 1 else product * alpha


def trained_matmul(op: Op, x: Variable, y: Variable, transpose_y: bool) -> Variable:
    """Java's gradient is wrong for a product of one element, so that gets a spare column."""
    options = {name: op.arguments[name] for name in ("transpose_x", "transpose_result", "alpha")}
    (spec,) = op.output_specs()
    if any(size not in (1, None) for size in spec.shape or ()):
        return matmul(x, y, transpose_y=transpose_y, **options)
    is_vector = tools.rank_of(y) == 1
    columns = y[:, None] if is_vector else swapped(y) if transpose_y else y
    wide = catalogue.base.concat([columns, columns[..., :1]], -1)
    product = matmul(x, wide, transpose_y=False, **options | {"transpose_result": False})
    product = product[..., 0] if is_vector else product[..., :-1]
    return swapped(product) if options["transpose_result"] else product


def _on_one_batch(x: Variable, y: Variable) -> list[Variable]:
    batches = [(operand.shape or ())[:-2] for operand in (x, y)]
    if batches[0] == batches[1] and None not in batches[0]:
        return [x, y]
    ones = ones_beside(x[..., :1, :1], y[..., :1, :1])
    whole = (ones.shape or ())[:-2]
    return [
        operand if batch == whole and None not in whole else stretched(operand, ones)
        for operand, batch in zip((x, y), batches, strict=True)
    ]


def tensordot(x: Variable, y: Variable, x_axes: Any, y_axes: Any) -> Variable:
    def as_matrix(operand: Variable, axes: Any) -> tuple[Variable, list[Any]]:
        """The summed axes come last. It also gives the sizes of the others."""
        sizes = tools.sizes_of(operand)
        summed = [tools.from_front(axis, operand) for axis in plain(axes)]
        others = [axis for axis in range(len(sizes)) if axis not in summed]
        kept = [sizes[axis] for axis in others]
        inner = tools.product(sizes[axis] for axis in summed)
        moved = catalogue.base.permute(operand, [*others, *summed])
        return shaped(moved, [tools.product(kept), inner]), kept

    (left, rows), (right, columns) = as_matrix(x, x_axes), as_matrix(y, y_axes)
    return shaped(catalogue.linalg.matmul(left, right, transpose_y=True), [*rows, *columns])


def volume_scale(x: Variable) -> Variable:
    """For each matrix, the factor that would bring its determinant up to 1 if taken out."""
    volume = catalogue.math.abs(catalogue.linalg.det(tools.tensor(x, "float64")))
    bounded = catalogue.math.clip_by_value(volume, 1e-300, 1)
    order = tools.tensor(tools.sizes_of(x)[-1], "float64")
    return tools.tensor(bounded ** (1 / order), x.dtype)[..., None, None]


def solved(op: Op, a: Variable, b: Variable) -> Variable:
    """Java takes no vector for b."""
    is_vector = tools.rank_of(b) == 1
    a, b = _on_one_batch(a, b[:, None] if is_vector else b)
    solution: Variable = called_with(op, a=a, b=b)
    return solution[..., 0] if is_vector else solution
