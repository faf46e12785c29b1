"""The kinds of value that ops take and give."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .tensor_list import TensorList as TensorList

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Scalar: TypeAlias = int | float | np.generic
"""One number.

A Python number is weak, which means that it takes the dtype of the tensor that it is combined with.
A NumPy scalar brings its own dtype.
"""

if TYPE_CHECKING:
    from numpy.random import Generator as Generator

    from .specs import TensorSpec
else:

    class Generator:
        """Stands for numpy.random.Generator in annotations, which is slow to import."""


_Result_co = TypeVar("_Result_co", covariant=True)


class Symbolic(Generic[_Result_co]):
    """The base of Variable. It tells type checkers that a Variable gives a Variable."""

    __slots__ = ("spec",)
    spec: TensorSpec
    is_weak = False
    """Whether it stands for a Python number, as a free size in a formula does."""

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    def astype(self, dtype: DType) -> Any:
        raise NotImplementedError
