"""Refuse a bad setting where it is given."""

import math
import numbers

import numpy as np

from ..errors import GraphError


def check_number(
    owner: str, name: str, value: object, least: float = 0, below: float = math.inf
) -> None:
    """The value must be finite, at least `least`, and less than `below`."""
    if (
        not isinstance(value, numbers.Real)
        or not (least <= float(value) < below)
        or math.isinf(value)
    ):
        bounds = [f" of at least {least}"] if least > -math.inf else []
        bounds += [f" below {below}"] if below < math.inf else []
        raise GraphError(
            f"{owner}: {name} must be a finite number{' and'.join(bounds)}, not {value!r}"
        )


def drop_numpy_types(settings: object) -> None:
    """Turn NumPy scalars into Python numbers, so that steps round alike after a save and a load."""
    for name, value in vars(settings).items():
        if isinstance(value, np.generic):
            object.__setattr__(settings, name, value.item())


def check_count(owner: str, name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        wanted = "a positive integer" if least == 1 else f"an integer of at least {least}"
        raise GraphError(f"{owner}: {name} must be {wanted}, not {value!r}")
