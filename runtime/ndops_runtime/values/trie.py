"""An immutable sparse vector. Setting a position returns a new one, in logarithmic time.

It is a tree of dicts with 32 children each. A new version copies the dicts on one path, and shares
the rest, so a loop may append on every trip and still keep each earlier version.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar

_Item = TypeVar("_Item")
_Branch = dict[int, Any]  # of further branches, and at the bottom of items
_BITS = 5
_WIDTH = 2**_BITS
_MASK = _WIDTH - 1


class Trie(Generic[_Item]):
    __slots__ = ("_root", "_shift", "count")

    def __init__(self, root: _Branch | None, shift: int, count: int) -> None:
        self._root, self._shift = root or {}, shift
        self.count = count
        """How many positions hold an item."""

    @classmethod
    def of(cls, items: Sequence[_Item | None]) -> Trie[_Item]:
        """Built from the bottom up, in linear time. None leaves a position empty."""
        level, shift = _grouped(items), 0
        count = sum(len(leaf) for leaf in level if leaf)
        while len(level) > 1:
            level, shift = _grouped(level), shift + _BITS
        return cls(level[0] if level else None, shift, count)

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
        for start, leaf in _leaves(self._root, self._shift, 0):
            for key in sorted(leaf):
                yield start + key, leaf[key]

    def listed(self, length: int) -> list[_Item | None]:
        """The first `length` positions, with None for the empty ones."""
        items: list[_Item | None] = [None] * length
        for start, leaf in _leaves(self._root, self._shift, 0):
            items[start : start + _WIDTH] = map(leaf.get, range(_WIDTH))
        return items[:length]


def _grouped(children: Sequence[object]) -> list[_Branch | None]:
    groups = (children[at : at + _WIDTH] for at in range(0, len(children), _WIDTH))
    return [
        {key: child for key, child in enumerate(group) if child is not None} or None
        for group in groups
    ]


def _with_item(branch: _Branch, shift: int, position: int, item: object) -> _Branch:
    key = position >> shift & _MASK
    if shift:
        item = _with_item(branch.get(key, {}), shift - _BITS, position, item) or None
    changed = {**branch, key: item}
    if item is None:
        del changed[key]
    return changed


def _leaves(branch: _Branch, shift: int, start: int) -> Iterator[tuple[int, _Branch]]:
    if not shift:
        yield start, branch
        return
    for key in sorted(branch):
        yield from _leaves(branch[key], shift - _BITS, start + (key << shift))
