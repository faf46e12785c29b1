"""A sparse vector that never changes. Setting a position makes another, in logarithmic time.

It is a tree of dicts with 32 children each. A new version copies the dicts on one path, and
shares the rest, so a loop may append on every trip and still keep each earlier version.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

_Item = TypeVar("_Item")
_Branch = dict[int, Any]  # of further branches, and at the bottom of items
_BITS = 5
_MASK = 2**_BITS - 1


class Trie(Generic[_Item]):
    __slots__ = ("_root", "_shift", "count")

    def __init__(self, root: _Branch | None = None, shift: int = 0, count: int = 0) -> None:
        self._root, self._shift = root or {}, shift
        self.count = count
        """How many positions hold an item."""

    def get(self, position: int) -> _Item | None:
        if position < 0 or position >> self._shift > _MASK:
            return None
        branch = self._root
        for shift in range(self._shift, 0, -_BITS):
            branch = branch.get(position >> shift & _MASK, {})
        return branch.get(position & _MASK)

    def set(self, position: int, item: _Item | None) -> Trie[_Item]:
        """The vector with `item` at `position`. None clears it."""
        others = self.count if self.get(position) is None else self.count - 1
        count = others if item is None else others + 1
        root, shift = self._root, self._shift
        while position >> shift > _MASK:
            root, shift = {0: root} if root else {}, shift + _BITS
        return Trie(_with_item(root, shift, position, item), shift, count)

    def items(self) -> Iterator[tuple[int, _Item]]:
        """Each position that holds an item, in rising order."""
        return _items(self._root, self._shift, 0)


def _with_item(branch: _Branch, shift: int, position: int, item: object) -> _Branch:
    key = position >> shift & _MASK
    if shift:
        item = _with_item(branch.get(key, {}), shift - _BITS, position, item) or None
    changed = {**branch, key: item}
    if item is None:
        del changed[key]
    return changed


def _items(branch: _Branch, shift: int, start: int) -> Iterator[tuple[int, Any]]:
    for key in sorted(branch):
        if shift:
            yield from _items(branch[key], shift - _BITS, start + (key << shift))
        else:
            yield start + key, branch[key]
