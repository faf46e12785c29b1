"""Sums of products, in Einstein's notation."""

from __future__ import annotations

import functools
import math
import re
import string
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...ops.catalogue import catalogue
from ...values.specs import Shape, Size, TensorSpec, broadcast_shapes, same_size
from ...values.types import Array
from ..arguments.sizes import sizes_of, stack_sizes
from ..numerics.precision import in_float32, multiply_as_floats

if TYPE_CHECKING:
    from ...ir.variable import Variable

_TERM = r"[A-Za-z]*(?:\.\.\.)?[A-Za-z]*"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->({_TERM}))?")
_LEAST_FOR_BLAS = 2048


def _terms(equation: str, count: int) -> tuple[list[str], str | None]:
    found = _EQUATION.fullmatch("".join(equation.split()))
    if not found:
        raise ValueError(f"{equation!r} is no equation such as 'ij,jk->ik'")
    terms = found[1].split(",")
    if len(terms) != count:
        raise ValueError(f"{equation!r} has {len(terms)} operands, but {count} are given")
    return terms, found[2]


@functools.lru_cache(maxsize=256)
def spelled_out(equation: str, ranks: tuple[int, ...]) -> tuple[tuple[str, ...], str]:
    """A letter for each axis of each operand, and of the result."""
    terms, result = _terms(equation, len(ranks))
    extras = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    for term, rank, extra in zip(terms, ranks, extras, strict=True):
        if extra < 0 or (extra and "..." not in term):
            raise ValueError(f"{term!r} does not fit an operand with {rank} axes")
    free = [letter for letter in string.ascii_letters if letter not in equation]
    if len(free) < max(extras):
        raise ValueError(f"{equation!r} has more axes than there are letters")
    dots, named = "".join(free[: max(extras)]), "".join(terms).replace(".", "")
    if result is None:
        result = "..." + "".join(sorted(letter for letter in named if named.count(letter) == 1))
    kept = result.replace(".", "")
    if len(set(kept)) < len(kept) or not set(kept) <= set(named):
        raise ValueError(f"the result in {equation!r} must name axes of the operands, each once")
    spelled = (
        term.replace("...", dots[len(dots) - extra :])
        for term, extra in zip(terms, extras, strict=True)
    )
    return tuple(spelled), result.replace("...", dots)


def _result_shape(terms: Sequence[str], result: str, shapes: Sequence[Shape]) -> Shape:
    sizes: dict[str, Shape | None] = {}
    for term, shape in zip(terms, shapes, strict=True):
        own: dict[str, Size] = {}
        for letter, size in zip(term, shape, strict=True):
            own[letter] = same_size(own.get(letter), size, f"the sizes of the diagonal {letter}")
        for letter, size in own.items():
            try:
                sizes[letter] = broadcast_shapes(sizes.get(letter, ()), (size,))
            except ValueError:
                raise ValueError(f"shapes {shapes} do not fit {','.join(terms)}") from None
    return tuple(size for letter in result for size in sizes[letter] or ())


@in_float32
def einsum(xs: list[Array], equation: str) -> Array:
    terms, result = spelled_out(equation, tuple(x.ndim for x in xs))
    _result_shape(terms, result, [x.shape for x in xs])
    is_large = len(xs) > 1 and math.prod(x.size for x in xs) > _LEAST_FOR_BLAS
    contract = functools.partial(np.einsum, f"{','.join(terms)}->{result}", optimize=is_large)
    if is_large and len(xs) == 2 and xs[0].dtype.kind in "iu":
        sizes = dict(sorted(zip("".join(terms), xs[0].shape + xs[1].shape, strict=True)))
        count = math.prod(size for letter, size in sizes.items() if letter not in result)
        return multiply_as_floats(contract, xs[0], xs[1], count)
    return np.asarray(contract(*xs), xs[0].dtype)


def einsum_specs(xs: list[TensorSpec], equation: str) -> TensorSpec:
    shapes: list[Shape] = []
    for x, term in zip(xs, _terms(equation, len(xs))[0], strict=True):
        if x.shape is None and "..." in term:
            return TensorSpec(None, x.dtype)
        shapes.append((None,) * len(term) if x.shape is None else x.shape)
    terms, result = spelled_out(equation, tuple(map(len, shapes)))
    return TensorSpec(_result_shape(terms, result, shapes), xs[0].dtype)


class _Factor(NamedTuple):
    tensor: Variable
    letters: str

    def arranged(self, letters: str) -> Variable:
        order = [self.letters.index(letter) for letter in letters]
        return (
            self.tensor if letters == self.letters else catalogue.base.transpose(self.tensor, order)
        )

    def without_repeats(self) -> _Factor:
        letter = next((label for label in self.letters if self.letters.count(label) > 1), None)
        if letter is None:
            return self
        pair = self.letters.index(letter), self.letters.rindex(letter)
        others = [axis for axis in range(len(self.letters)) if axis not in pair]
        diagonal = catalogue.linalg.matrix_diag_part(
            catalogue.base.transpose(self.tensor, (*others, *pair))
        )
        return _Factor(
            diagonal, "".join(self.letters[at] for at in others) + letter
        ).without_repeats()

    def summed_to(self, needed: str) -> _Factor:
        axes = [axis for axis, letter in enumerate(self.letters) if letter not in needed]
        tensor = self.tensor
        if axes:  # integers keep their dtype, as in a matrix product
            tensor = catalogue.math.reduce_sum(tensor, axes, dtype=tensor.dtype)
        return _Factor(tensor, _among(self.letters, needed))

    def size(self, letter: str) -> Size:
        return None if self.tensor.shape is None else self.tensor.shape[self.letters.index(letter)]


def _among(letters: str, others: str, wanted: bool = True) -> str:
    return "".join(letter for letter in letters if (letter in others) == wanted)


def _product(x: _Factor, y: _Factor, needed: str) -> _Factor:
    """The product of two factors by one `matmul`, with only the `needed` axes left."""
    # An axis that broadcasts is summed in each factor alone.
    shared = "".join(
        letter
        for letter in _among(x.letters, y.letters)
        if 1 not in (x.size(letter), y.size(letter))
    )
    x, y = x.summed_to(needed + shared), y.summed_to(needed + shared)
    batch, inner = _among(_among(x.letters, y.letters), needed), _among(shared, needed, False)
    rows, columns = _among(x.letters, y.letters, False), _among(y.letters, x.letters, False)
    matrices, outer_sizes = [], []
    for factor, outer in ((x, rows), (y, columns)):
        tensor = factor.arranged(batch + outer + inner)
        sizes, middle = sizes_of(tensor), len(batch + outer)
        outer_sizes += sizes[len(batch) : middle]
        merged = math.prod(sizes[len(batch) : middle]), math.prod(sizes[middle:])
        matrices.append(
            catalogue.base.reshape(tensor, stack_sizes([*sizes[: len(batch)], *merged]))
        )
    product = catalogue.linalg.matmul(matrices[0], matrices[1], transpose_y=True)
    shape = stack_sizes([*sizes_of(product)[: len(batch)], *outer_sizes])
    return _Factor(catalogue.base.reshape(product, shape), batch + rows + columns)


def einsum_definition(xs: list[Variable], equation: str) -> Variable:
    terms, result = spelled_out(equation, tuple(len(sizes_of(x, "each operand")) for x in xs))
    product, *others = (_Factor(*pair).without_repeats() for pair in zip(xs, terms, strict=True))
    for at, factor in enumerate(others, 2):
        product = _product(product, factor, result + "".join(terms[at:]))
    return product.summed_to(result).arranged(result)
