"""TensorFlow's tensor arrays, as ND4J's files hold them.

There, ops change a shared array through its handle, and a "flow" input puts them in order.
Here the flow itself carries the contents, as a dict in a 0-d object array.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..values.types import Array


def _wrapped(size: int, elements: dict[int, Array]) -> Array:
    flow = np.empty((), object)
    flow[()] = size, elements
    return flow


def _contents(handle: Array, flow: tuple[Array, ...]) -> tuple[int, dict[int, Array]]:
    carrier = flow[-1] if flow and flow[-1].dtype == object else handle
    if carrier.dtype != object:
        raise ValueError("its first input is no tensor array")
    contents: tuple[int, dict[int, Array]] = carrier.item()
    return contents


def _put(handle: Array, flow: tuple[Array, ...], indices: Any, values: Iterable[Array]) -> Array:
    size, elements = _contents(handle, flow)
    written = elements | dict(zip(np.ravel(indices).tolist(), map(np.asarray, values), strict=True))
    return _wrapped(max(size, max(written, default=-1) + 1), written)


def _get(handle: Array, flow: tuple[Array, ...], indices: Any = None) -> list[Array]:
    size, elements = _contents(handle, flow)
    listed = (
        range(size)
        if indices is None or np.ravel(indices).tolist() == [-1]
        else np.ravel(indices).tolist()
    )
    for index in listed:
        if index not in elements:
            raise ValueError(f"element {index} of the tensor array was never written")
    return [elements[index] for index in listed]


def _split(handle: Array, x: Array, sizes: Array, *flow: Array) -> Array:
    return _put(handle, flow, range(sizes.size), np.split(x, np.cumsum(sizes)[:-1]))


_BY_NAMES: dict[str, Callable[..., Array]] = {
    "tensorarrayv3 create_list": lambda size=0, *_: _wrapped(int(np.ravel(size)[0]), {}),
    "tensorarraywritev3 write_list": lambda handle, at, x, *flow: _put(handle, flow, at, [x]),
    "tensorarrayscatterv3 scatter_list": lambda handle, at, x, *flow: _put(handle, flow, at, x),
    "tensorarraysplitv3 split_list": _split,
    "tensorarrayreadv3 read_list": lambda handle, at, *flow: _get(handle, flow, at)[0].copy(),
    "tensorarraygatherv3 gather_list": lambda handle, at, *flow: np.stack(_get(handle, flow, at)),
    "tensorarrayconcatv3 stack_list": lambda handle, *flow: np.concatenate(_get(handle, flow)),
    "tensorarraysizev3 size_list": lambda handle, *flow: np.array(
        _contents(handle, flow)[0], np.int32
    ),
}
TENSOR_ARRAY_OPS = {name: run for names, run in _BY_NAMES.items() for name in names.split()}
