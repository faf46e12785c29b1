"""Limit the memory that loading a file may take, beyond the bytes that the file holds.

A few bytes can stand for a large array: a sparse or repeated tensor, strings that are padded to the
longest, or one tensor that is read many times. So the limit applies to a file's total.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

MOST_BYTES = 2**30


class Exceeded(ValueError):
    """A file asks for more than the limit."""


@dataclass
class _Allowance:
    spent: int = 0
    read: dict[int, object] = field(default_factory=dict)
    """The messages read so far, by id. Holding them keeps Python from reusing those ids."""
    unread: dict[tuple[int, int], int] = field(default_factory=dict)
    """The bytes of each file of weights, by its device and inode."""


_CURRENT = contextvars.ContextVar[_Allowance]("allowance")


@contextlib.contextmanager
def for_one_file() -> Iterator[None]:
    token = _CURRENT.set(_Allowance())
    try:
        yield
    finally:
        _CURRENT.reset(token)


def spend(size: int, subject: str) -> None:
    """Call it before allocating `size` bytes that the file does not hold."""
    allowance = _CURRENT.get(None) or _Allowance()
    allowance.spent += max(size, 0)
    if allowance.spent > MOST_BYTES:
        raise Exceeded(
            f"{subject} is too large: a file's tensors may take {MOST_BYTES >> 30} GiB in all "
            "beyond what it stores"
        )


def spend_on_padding(lengths: Sequence[int]) -> None:
    """NumPy gives each string the room of the longest, at 4 bytes a letter."""
    spend(4 * (len(lengths) * max(lengths, default=0) - sum(lengths)), "a tensor of strings")


def spend_if_read_before(message: object, size: int) -> None:
    """A tensor in a function is read again for each call."""
    allowance = _CURRENT.get(None) or _Allowance()
    if id(message) in allowance.read:
        spend(size, "a tensor that many calls repeat")
    allowance.read[id(message)] = message


def spend_on_reading(file: Path, size: int) -> None:
    """Many tensors may point to the same bytes, so reading more than the file holds counts."""
    allowance, status = _CURRENT.get(None) or _Allowance(), file.stat()
    unread = allowance.unread.get(key := (status.st_dev, status.st_ino), status.st_size)
    spend(size - unread, f"what is read again from {file.name}")
    allowance.unread[key] = max(unread - size, 0)
