"""Refuse a bad setting where it is given."""

import dataclasses
import math
import numbers
from typing import Annotated, Any, NamedTuple, get_args

import numpy as np

from ..errors import GraphError


class AtLeast(NamedTuple):
    """The lower bound of a setting, in its annotation."""

    least: float


Amount = Annotated[float, AtLeast(0)]
Finite = Annotated[float, AtLeast(-math.inf)]
Count = Annotated[int, AtLeast(0)]
PositiveCount = Annotated[int, AtLeast(1)]


def check_fields(settings: Any) -> None:
    """Check the fields of a dataclass that are annotated with `AtLeast`, and hold no schedule.

    NumPy scalars become Python numbers, so that steps round alike after a save and a load.
    """
    for name, value in vars(settings).items():
        if isinstance(value, np.generic):
            object.__setattr__(settings, name, value.item())
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name, None)
        match get_args(field.type):
            case kind, AtLeast(least) if kind in (int, float) or not callable(value):
                check = check_count if kind is int else check_number
                check(type(settings).__name__, field.name, value, least)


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


def check_count(owner: str, name: str, value: object, least: float = 1) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        wanted = "a positive integer" if least == 1 else f"an integer of at least {least}"
        raise GraphError(f"{owner}: {name} must be {wanted}, not {value!r}")
