"""ND4J's ops that read and write through a mask."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values.dtypes import INT64
from ...values.specs import TensorSpec, broadcast_shapes, fits, same_shape, same_size, spec_of
from ...values.types import Array
from ..arguments.checks import check_unused
from ..arguments.constants import exact_if_constant
from ..base.selecting import check_paired, select, true_count
from .conditions import EPS, meets_condition, unused_options


def where_np(condition: Array, x: Array | None, y: Array | None, broadcast: bool) -> list[Array]:
    check_paired(x, y)
    if x is None or y is None:
        return [
            np.asarray(coordinates, INT64) for coordinates in np.atleast_1d(condition).nonzero()
        ]
    where_np_specs(spec_of(condition), spec_of(x), spec_of(y), broadcast)
    if condition.shape != x.shape:
        return [select(condition if broadcast else condition.ravel(), x, y, broadcast)]
    result = x.copy()
    result[condition] = y.ravel()[: np.count_nonzero(condition)]
    return [result]


def where_np_specs(
    condition: TensorSpec, x: TensorSpec | None, y: TensorSpec | None, broadcast: bool
) -> list[TensorSpec]:
    check_paired(x, y)
    count = true_count(condition)
    if x is None or y is None:
        if condition.shape is None:
            raise ValueError("the rank of condition must be known: it is the number of outputs")
        return [TensorSpec((count,), INT64)] * (len(condition.shape) or 1)
    if not fits(condition.shape, x.shape):
        if not x.shape:
            raise ValueError("condition must be a scalar, since x is")
        if not broadcast:
            same_size(condition.size, x.shape[0], "the size of condition and the rows of x")
        elif len(condition.shape or ()) < len(x.shape):
            same_shape(
                broadcast_shapes(condition.shape, x.shape), x.shape, "the broadcast condition"
            )
        else:  # it would assign on the runs where the shapes agree, and select on the others
            raise ValueError("condition must have the shape of x, or fewer axes; see base.select")
        same_shape(y.shape, x.shape, "y")
    elif condition.shape == x.shape and count and y.size is not None and 1 != y.size < count:
        raise ValueError(f"y has {y.size} values for {count} true elements")
    return [TensorSpec(x.shape, x.dtype)]


def where_np_from_nd4j(
    condition: Any, x: Any = None, broadcast: bool | None = None
) -> dict[str, Any]:
    return {"broadcast": False} if broadcast is None and _may_differ(condition, x) else {}


def where_np_encode(condition: Any, x: Any, y: Any, broadcast: bool) -> Slots:
    inputs = [tensor for tensor in (condition, x, y) if tensor is not None]
    return Slots(inputs, b_args=[True] if broadcast and _may_differ(condition, x) else [])


def _may_differ(condition: Any, x: Any) -> bool:
    """Whether `x` is given, and its shape may differ from that of `condition` in some run."""
    if x is None:
        return False
    mask, shape = (one.spec.shape if is_variable(one) else np.shape(one) for one in (condition, x))
    return mask is None or None in mask or mask != shape


def choose_from_nd4j(condition: str, y: object = None) -> dict[str, float]:
    return {"value": 0.0} if y is not None or "value" in unused_options(condition) else {}


def choose(x: Array, y: Array | None, condition: str, value: float) -> tuple[Array, Array]:
    if value:  # the default needs no check
        circumstance = f"on {condition!r}" if y is None else "beside y"
        check_unused(choose_from_nd4j(condition, y), circumstance, value=value)
    if y is not None and x.size == 1:
        x, y = y, x
    if y is not None and y.size != 1:
        same_size(x.size, y.size, "the sizes of x and y")
    flat = x.ravel()
    compared: Any = value if y is None else y.ravel()
    chosen = flat[meets_condition(flat, condition, compared, EPS)]
    return chosen, np.asarray(chosen.size, INT64)


def choose_specs(x: TensorSpec, y: TensorSpec | None, **options: Any) -> list[TensorSpec]:
    if y is not None and 1 not in (x.size, y.size):
        same_size(x.size, y.size, "the sizes of x and y")
    specs = TensorSpec((None,), x.dtype), TensorSpec((), INT64)
    return exact_if_constant(choose, {"x": x, "y": y, **options}, *specs)
