"""`variable[key]`, with NumPy's meaning, as a strided slice and gathers."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from ..errors import OpError
from ..ops.catalogue import catalogue
from ..values.dtypes import INT64
from ..values.types import Symbolic
from .stacked_lists import stack_variables

_WHOLE = slice(None)
_FAR = 2**63 - 2
"""Beyond any size. Python's integers may be too large for a slot."""


def apply_subscript(x: Any, key: object) -> Any:
    try:
        items = [_check_item(given) for given in (key if isinstance(key, tuple) else (key,))]
    except (TypeError, ValueError) as error:
        raise OpError(f"cannot index {x!r} with {key!r}: {error}") from None
    if sum(item is ... for item in items) > 1:
        raise OpError(f"a subscript of {x!r} may hold only one '...'")
    taken = sum(map(_axes_taken, items))
    if x.ndim == 0 and taken:
        raise OpError(f"{x!r} is a scalar, and has no axis to index")
    if x.ndim is not None and taken > x.ndim:
        raise OpError(f"{x!r} has {x.ndim} axes, but the subscript indexes {taken}")
    if not any(map(_is_tensor, items)):
        return _sliced(x, items)

    # Apply the slices and integers first, and keep whole each axis that a tensor indexes.
    parts = [_slice_parts(item) for item in items]
    basic = [part for group in parts for part in group]
    if not all(part is ... or part is _WHOLE for part in basic):
        x = _sliced(x, basic)
    widths = [sum(not isinstance(part, int) for part in group) for group in parts]
    gap = next((at for at, item in enumerate(items) if item is ...), len(items))
    picks: dict[int, Any] = {}
    for at, item in enumerate(items):
        if _is_tensor(item):
            # Past `...`, axes count from the end, so no rank is needed.
            axis = sum(widths[:at]) if at < gap else (x.ndim or 0) - sum(widths[at:])
            is_mask = item.dtype == bool
            picks |= (
                _where_true(x, item, axis)
                if is_mask
                else {axis: _wrap_negative_indices(x, item, axis)}
            )
    places = [at for at, item in enumerate(items) if _is_tensor(item) or isinstance(item, int)]
    return _index_by_tensors(x, picks, are_adjacent=places[-1] - places[0] < len(places))


def _check_item(given: Any) -> Any:
    """None, `...`, an int, a slice, or an array or Variable of integers or booleans."""
    if given is None or given is ...:
        return given
    if isinstance(given, slice):
        bounds = [_bound(bound) for bound in (given.start, given.stop, given.step)]
        return _WHOLE if all(bound is None for bound in bounds) else slice(*bounds)
    if hasattr(given, "__index__") and not isinstance(given, (bool, np.bool_, np.ndarray)):
        return operator.index(given)
    given = stack_variables(given)
    tensor: Any = given if isinstance(given, Symbolic) else np.asarray(given)
    if isinstance(given, (list, tuple)) and not np.size(given):
        return tensor.astype(INT64)
    if tensor.dtype.kind not in "biu":
        raise TypeError(f"an index must hold integers or booleans, not {tensor.dtype}")
    if tensor.dtype == bool and tensor.ndim is None:
        raise ValueError("the rank of a mask must be known")
    return tensor


def _bound(bound: Any) -> Any:
    if not isinstance(bound, Symbolic):
        return None if bound is None else min(max(operator.index(bound), -_FAR), _FAR)
    if bound.dtype.kind not in "iu" or bound.spec.shape:
        raise TypeError("the bounds and the step of a slice must be integer scalars")
    return (bound if bound.spec.shape == () else catalogue.base.reshape(bound, ())).astype(INT64)


def _is_tensor(item: object) -> bool:
    return isinstance(item, (Symbolic, np.ndarray))


def _axes_taken(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return int(item.ndim) if _is_tensor(item) and item.dtype == bool else 1


def _slice_parts(item: Any) -> list[Any]:
    """The entries that an item adds to the strided slice. A scalar mask indexes a new axis."""
    return ([_WHOLE] * _axes_taken(item) or [None]) if _is_tensor(item) else [item]


def _sliced(x: Any, items: list[Any]) -> Any:
    is_dynamic = any(isinstance(bound, Symbolic) for item in items for bound in _entry(item))
    if is_dynamic and x.ndim is not None and ... in items:  # Java ignores an ellipsis
        at = items.index(...)
        items[at : at + 1] = [_WHOLE] * (x.ndim - sum(map(_axes_taken, items)))
    flags = {
        "begin_mask": [isinstance(item, slice) and item.start is None for item in items],
        "end_mask": [isinstance(item, slice) and item.stop is None for item in items],
        "ellipsis_mask": [item is ... for item in items],
        "new_axis_mask": [item is None for item in items],
        "shrink_axis_mask": [isinstance(item, int) for item in items],
    }
    masks = {name: sum(bit << at for at, bit in enumerate(bits)) for name, bits in flags.items()}
    begin, end, strides = (stack_variables([_entry(item)[at] for item in items]) for at in range(3))
    return catalogue.base.strided_slice(x, begin, end, strides, **masks)


def _entry(item: Any) -> tuple[Any, ...]:
    if isinstance(item, slice):
        parts = zip((item.start, item.stop, item.step), (0, 0, 1), strict=True)
        return tuple(default if part is None else part for part, default in parts)
    return (item, item + 1, 1) if isinstance(item, int) else (0, 0, 1)


def _size(x: Any, axis: int) -> Any:
    size = None if x.shape is None else x.shape[axis]
    return catalogue.base.size_at(x, axis) if size is None else size


def _wrap_negative_indices(x: Any, indices: Any, axis: int) -> Any:
    """Make negative indices positive for `gather`.

    Those out of range stay, so that it refuses them.
    """
    if indices.dtype.kind == "u" or (isinstance(indices, np.ndarray) and (indices >= 0).all()):
        return indices
    indices, size = indices.astype(INT64), _size(x, axis)
    return catalogue.base.select((indices < 0) & (indices >= -size), indices + size, indices)


def _where_true(x: Any, mask: Any, axis: int) -> dict[int, Any]:
    """The indices that a mask stands for, on each axis that it covers."""
    mask = mask if mask.ndim else mask[None]
    sizes = [_size(x, axis + at) for at in range(mask.ndim)]
    pairs = list(zip(mask.shape, sizes, strict=True))
    known = [(own, size) for own, size in pairs if own is not None and isinstance(size, int)]
    if any(own != size for own, size in known):
        raise OpError(f"a mask of shape {mask.shape} does not fit {x!r} at axis {axis}")
    # In a run, the reshape and the broadcast both succeed only if the mask has the right shape.
    if len(known) < len(pairs):
        shape = stack_variables(sizes)
        mask = catalogue.base.reshape(mask, shape) & catalogue.base.broadcast_to(mask, shape)
    found = catalogue.base.argwhere(mask)
    return {axis + at: found[:, at] for at in range(len(sizes))}


def _index_by_tensors(x: Any, picks: dict[int, Any], are_adjacent: bool) -> Any:
    """Index `x` with the tensors in `picks`, which has one for each of some axes.

    As in NumPy, the axes of the indices replace the indexed axes if those are adjacent, and
    otherwise come first.
    """
    while scalars := [axis for axis, indices in picks.items() if indices.ndim == 0]:
        gone = scalars[0]
        x = catalogue.base.gather(x, picks.pop(gone), gone)
        picks = {axis - (0 <= gone < axis) + (axis < gone < 0): at for axis, at in picks.items()}
    if not picks:
        return x
    first = next(iter(picks))
    if len(picks) == 1 and are_adjacent:
        return catalogue.base.gather(x, picks[first], first)
    x = _move_to_front(x, list(picks))
    if len(picks) == 1:
        return catalogue.base.gather(x, picks[first])
    tensors = [indices.astype(INT64) for indices in picks.values()]
    zeros = functools.reduce(catalogue.math.add, map(catalogue.base.zeros_like, tensors))
    x = catalogue.base.gather_nd(x, catalogue.base.stack([at + zeros for at in tensors], axis=-1))
    if not are_adjacent or first == 0:
        return x
    return _move_to_front(x, [_rank(zeros) + at for at in range(first)])


def _move_to_front(x: Any, axes: list[int]) -> Any:
    if axes == list(range(len(axes))):
        return x
    return x.transpose(axes + [axis for axis in range(_rank(x)) if axis not in axes])


def _rank(x: Any) -> int:
    if x.ndim is None:
        raise OpError(f"this subscript moves axes, so the rank of {x!r} must be known")
    return len(x.shape)
