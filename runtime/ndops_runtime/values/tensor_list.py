"""An immutable list of arrays. Writing a position gives a new list, in logarithmic time.

The arrays lie in a tree of dicts with 32 children each. A new list copies the dicts on one path,
and shares the rest, so a loop may append on every trip and still keep each earlier list.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..public_paths import public

if TYPE_CHECKING:
    from .types import Array, DType

_Branch = dict[int, Any]  # of further branches, and at the bottom of arrays
_BITS = 5
_WIDTH = 2**_BITS
_MASK = _WIDTH - 1


@public("ndops")
class TensorList:
    """An immutable list of arrays of one dtype. A position never written holds None."""

    # A position's key in the root is `position >> _shift`. Each level below takes five more bits.
    __slots__ = ("_count", "_dtype", "_length", "_root", "_shift")

    def __init__(self, elements: Iterable[Array | None], dtype: DType) -> None:
        elements = tuple(elements)
        self._length, self._dtype = len(elements), dtype
        level, self._shift = _grouped(elements), 0
        self._count = sum(len(leaf) for leaf in level if leaf)
        while len(level) > 1:
            level, self._shift = _grouped(level), self._shift + _BITS
        self._root: _Branch = level[0] if level and level[0] else {}

    @property
    def elements(self) -> tuple[Array | None, ...]:
        elements: list[Array | None] = [None] * self._length
        for start, leaf in _leaves(self._root, self._shift, 0):
            elements[start : start + _WIDTH] = map(leaf.get, range(_WIDTH))
        return tuple(elements[: self._length])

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
        return self._count

    def __len__(self) -> int:
        return self._length

    def __bool__(self) -> bool:
        return True  # also when it is empty, as code that tests an optional list expects

    def __iter__(self) -> Iterator[Array | None]:
        return iter(self.elements)

    def get(self, position: int) -> Array | None:
        if not 0 <= position < self._length:
            return None
        branch = self._root
        for shift in range(self._shift, 0, -_BITS):
            branch = branch.get(position >> shift & _MASK, {})
        return branch.get(position & _MASK)

    def entries(self) -> Iterator[tuple[int, Array]]:
        """The written positions in rising order, each with its array."""
        for start, leaf in _leaves(self._root, self._shift, 0):
            for key in sorted(leaf):
                yield start + key, leaf[key]

    def updated(
        self, writes: Iterable[tuple[int, Array | None]], dtype: DType | None = None
    ) -> TensorList:
        """A list with these arrays in place, grown to hold them. It shares all the others."""
        length, changes = self._length, dict(writes)
        dtype = self._dtype if dtype is None else dtype
        for position in changes:
            if position < 0:
                raise ValueError(f"a position must not be negative, but is {position}")
            length = max(length, position + 1)
        if 2 * len(changes) > length:  # building anew is then cheaper than copying each path
            before = itertools.chain(self.elements, itertools.repeat(None))
            return TensorList(map(changes.get, range(length), before), dtype)
        root, shift, count = self._root, self._shift, self._count
        while length > _WIDTH << shift:
            root, shift = {0: root} if root else {}, shift + _BITS
        for position, element in changes.items():
            root = _with_element(root, shift, position, element)
            count += (element is not None) - (self.get(position) is not None)
        result = object.__new__(TensorList)
        result._root, result._shift, result._count = root, shift, count
        result._length, result._dtype = length, dtype
        return result

    def __repr__(self) -> str:
        return f"TensorList(elements={self.elements!r}, dtype={self._dtype!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {"elements": self.elements, "dtype": self._dtype}

    def __setstate__(self, state: dict[str, Any]) -> None:
        TensorList.__init__(self, **state)


def _grouped(children: Sequence[object]) -> list[_Branch | None]:
    groups = (children[at : at + _WIDTH] for at in range(0, len(children), _WIDTH))
    return [
        {key: child for key, child in enumerate(group) if child is not None} or None
        for group in groups
    ]


def _with_element(branch: _Branch, shift: int, position: int, element: object) -> _Branch:
    """A copy of the branch with `element` at `position`. None clears it."""
    key = position >> shift & _MASK
    if shift:
        element = _with_element(branch.get(key, {}), shift - _BITS, position, element) or None
    changed = {**branch, key: element}
    if element is None:
        del changed[key]
    return changed


def _leaves(branch: _Branch, shift: int, start: int) -> Iterator[tuple[int, _Branch]]:
    """The dicts at the bottom, in order, each with its first position."""
    if shift:
        for key in sorted(branch):
            yield from _leaves(branch[key], shift - _BITS, start + (key << shift))
    else:
        yield start, branch
