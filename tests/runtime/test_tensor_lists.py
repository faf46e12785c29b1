"""A TensorList holds what a Python list would, however it was filled."""

import numpy as np
import pytest

from ndops import TensorList

DTYPE = np.dtype("int64")


def assert_holds(items, expected):
    assert list(items) == expected == list(map(items.get, range(len(items))))
    assert list(items.entries()) == [(at, x) for at, x in enumerate(expected) if x is not None]
    assert items.count == sum(x is not None for x in expected)


@pytest.mark.parametrize("length", [0, 1, 31, 32, 33, 1024, 1025])
@pytest.mark.parametrize("writes", [1, 5, 3000])
def test_few_or_many_writes_leave_the_original_alone(length, writes):
    random = np.random.default_rng(length)
    before = [np.array(at) if at % 100 < 35 else None for at in range(length)]
    changes = [
        (at, np.array(-turn) if turn % 3 else None)
        for turn, at in enumerate(random.integers(length + 40, size=writes).tolist())
    ]
    last = dict(enumerate(before)) | dict(changes)
    items = TensorList(iter(before), DTYPE)
    assert_holds(items.updated(changes), [last.get(at) for at in range(max(last) + 1)])
    assert_holds(items, before)
