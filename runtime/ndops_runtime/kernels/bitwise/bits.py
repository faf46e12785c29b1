"""Work on the bits of integers."""

import numpy as np

from ...values.dtypes import INT64
from ...values.types import Array


def toggle_bits(xs: list[Array]) -> list[Array]:
    return [np.invert(x) for x in xs]


def _check_places(places: Array) -> Array:
    if places.min(initial=0) < 0:
        raise ValueError("places must not be negative")
    return places


def left_shift(x: Array, places: Array) -> Array:
    return np.left_shift(x, _check_places(places))


def right_shift(x: Array, places: Array) -> Array:
    return np.right_shift(x, _check_places(places))


def _unsigned(x: Array) -> Array:
    """The same bits, in a dtype that has no sign to extend."""
    return x.view(f"u{x.itemsize}")


def rotate_left(x: Array, places: Array) -> Array:
    bits, width = _unsigned(x), 8 * x.itemsize
    places = places.astype(bits.dtype) % width  # the cast keeps even a negative's remainder
    return np.asarray(bits << places | bits >> (width - places)).view(x.dtype)


def rotate_right(x: Array, places: Array) -> Array:
    width = 8 * x.itemsize
    return rotate_left(x, np.asarray(width - places % width))


def hamming_distance(x: Array, y: Array) -> Array:
    return np.asarray(np.bitwise_count(_unsigned(x.ravel() ^ y.ravel())).sum(dtype=INT64))
