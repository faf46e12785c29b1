"""The types in generated signatures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Scalar: TypeAlias = int | float | np.generic
"""One number. A Python number is weak; a NumPy one brings its dtype."""


@dataclass(frozen=True, eq=False)
class TensorList:
    """An immutable list of arrays of one dtype. A position never written holds None."""

    elements: tuple[Array | None, ...]
    dtype: DType


if TYPE_CHECKING:
    from numpy.random import Generator as Generator
    from typing_extensions import TypeVar

    from ..core.variable import Variable

    # With no Variable among a call's arguments nothing binds these, so they default.
    T = TypeVar("T", bound="Array | Variable", default=Array)
    L = TypeVar("L", bound="TensorList | Variable", default=TensorList)
    _R = TypeVar("_R", bound="Array | TensorList | Variable", default=Array)
else:
    from typing import TypeVar

    T = TypeVar("T")
    L = TypeVar("L")
    _R = TypeVar("_R")

    class Generator:
        """Stands for numpy.random.Generator in annotations, which is slow to import."""


_Result_co = TypeVar("_Result_co", covariant=True)


class Symbolic(Generic[_Result_co]):
    """The base of Variable. It tells type checkers that a Variable gives a Variable."""

    __slots__ = ()


Tensor: TypeAlias = ArrayLike | Symbolic[_R]
Tensors: TypeAlias = ArrayLike | Symbolic[_R] | Sequence[ArrayLike | Symbolic[_R]]
Dynamic: TypeAlias = Array | np.number[Any] | Symbolic[_R]
"""An option, such as an axis, given as a tensor."""
