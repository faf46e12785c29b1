"""The types in generated signatures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..ir.variable import Variable
from ..values.types import Array, Symbolic, TensorList

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    # If a call has no Variable among its arguments, nothing binds these, and their defaults apply.
    T = TypeVar("T", bound=Array | Variable, default=Array)
    L = TypeVar("L", bound=TensorList | Variable, default=TensorList)
    _R = TypeVar("_R", bound=Array | TensorList | Variable, default=Array)
else:
    from typing import TypeVar

    T = TypeVar("T")
    L = TypeVar("L")
    _R = TypeVar("_R")

Tensor: TypeAlias = ArrayLike | Symbolic[_R]
Tensors: TypeAlias = ArrayLike | Symbolic[_R] | Sequence[ArrayLike | Symbolic[_R]]
Dynamic: TypeAlias = Array | np.number[Any] | Symbolic[_R]
"""An option, such as an axis, given as a tensor."""
