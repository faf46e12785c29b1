"""The kinds of value that ops take and give."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..public_paths import public
from .trie import Trie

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


@public("ndops")
class TensorList:
    """An immutable list of arrays of one dtype. A position never written holds None."""

    __slots__ = ("_dtype", "_length", "_written")

    def __init__(self, elements: Iterable[Array | None], dtype: DType) -> None:
        elements = tuple(elements)
        self._written: Trie[Array] = Trie.of(elements)
        self._length, self._dtype = len(elements), dtype

    @property
    def elements(self) -> tuple[Array | None, ...]:
        return tuple(self._written.listed(self._length))

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def length(self) -> int:
        """The number of positions, written or not."""
        return self._length

    @property
    def count(self) -> int:
        """The number of positions that are written."""
        return self._written.count

    def __len__(self) -> int:
        return self._length

    def __bool__(self) -> bool:
        return True  # also when it is empty, as code that tests an optional list expects

    def __iter__(self) -> Iterator[Array | None]:
        return iter(self.elements)

    def get(self, position: int) -> Array | None:
        return self._written.get(position)

    def entries(self) -> Iterator[tuple[int, Array]]:
        """The written positions in rising order, each with its array."""
        return self._written.items()

    def updated(
        self, writes: Iterable[tuple[int, Array | None]], dtype: DType | None = None
    ) -> TensorList:
        """A list with these arrays in place, grown to hold them. It shares all the others."""
        written, length, changes = self._written, self._length, dict(writes)
        for position in changes:
            if position < 0:
                raise ValueError(f"a position must not be negative, but is {position}")
            length = max(length, position + 1)
        if 2 * len(changes) > length:  # building anew is then cheaper than copying each path
            written = Trie.of([*map(changes.get, range(length), written.listed(length))])
        else:
            for position, element in changes.items():
                written = written.set(position, element)
        result = object.__new__(TensorList)
        result._written, result._length = written, length
        result._dtype = self._dtype if dtype is None else dtype
        return result

    def __repr__(self) -> str:
        return f"TensorList(elements={self.elements!r}, dtype={self._dtype!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {"elements": self.elements, "dtype": self._dtype}

    def __setstate__(self, state: dict[str, Any]) -> None:
        TensorList.__init__(self, **state)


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
