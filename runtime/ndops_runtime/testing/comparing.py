"""Compare results with each other and with specs, and say where they differ."""

from __future__ import annotations

import contextlib
import re
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import OpError
from ..values.dtypes import are_same, is_float
from ..values.specs import TensorSpec, fits
from ..values.types import Array, TensorList


class Gap(Exception):
    """The op lacks what a check needs, such as a gradient. Only a strict check fails on it."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def describe_error(error: BaseException) -> str:
    """An error's message, with the line of the user's code that raised it."""
    if type(error) is AssertionError and str(error):
        return str(error)
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    places = [f" (at {frame.filename}:{frame.lineno})" for frame in frames if _is_users(frame)]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"


def original_error(error: BaseException) -> BaseException:
    """The original error, which the runtime wrapped in this one."""
    earlier = error.__cause__ or error.__context__
    return original_error(earlier) if earlier and isinstance(error, OpError) else error


def is_raised_by_user(error: BaseException) -> bool:
    """Whether a `raise` or an `assert` in the user's code made it, and so it is no accident."""
    frames = traceback.extract_tb(original_error(error).__traceback__)[-1:]
    return any(
        _is_users(frame) and re.search(r"\b(raise|assert)\b", frame.line or "") for frame in frames
    )


def _is_users(frame: traceback.FrameSummary) -> bool:
    path = Path(frame.filename)
    libraries = Path(__file__).parents[1], Path(np.__file__).parent, Path(traceback.__file__).parent
    return path.is_file() and not any(map(path.is_relative_to, libraries))


@contextlib.contextmanager
def failures_prefixed(words: str) -> Iterator[None]:
    """Prefix the message of any failure inside with `words`, such as "saved and loaded"."""
    try:
        yield
    except Gap:
        raise
    except Exception as error:
        raise AssertionError(f"{words}, {describe_error(error)}") from error


def as_results(returned: Any) -> list[Array]:
    """What a function returned, as `execute` lists it."""
    if isinstance(returned, (tuple, list)):
        return [result for output in returned for result in as_results(output)]
    return [] if returned is None else [returned]


def assert_same_results(
    actual: Sequence[Array | TensorList],
    expected: Sequence[Array | TensorList],
    tolerance: float = 1e-5,
    scale: float = 1,
) -> None:
    """The tolerance is relative to each element, or to `scale` for those that are smaller."""
    require(len(actual) == len(expected), f"there are {len(actual)} outputs, not {len(expected)}")
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        if not isinstance(wanted, TensorList):
            _assert_same_array(f"output {index}", got, wanted, tolerance, scale)
            continue
        if not isinstance(got, TensorList) or len(got.elements) != len(wanted.elements):
            raise AssertionError(f"output {index} is {got!r}, not {wanted!r}")
        for at, (element, other) in enumerate(zip(got.elements, wanted.elements, strict=True)):
            subject = f"element {at} of output {index}"
            if other is None:
                require(element is None, f"{subject} should be absent")
            else:
                _assert_same_array(subject, element, other, tolerance, scale)


def _assert_same_array(
    subject: str, got: object, wanted: Array, tolerance: float, scale: float
) -> None:
    if type(got) is not np.ndarray:
        raise AssertionError(f"{subject} is a {type(got).__name__}, not an array")
    require(got.shape == wanted.shape, f"{subject} has shape {got.shape}, not {wanted.shape}")
    require(are_same(got.dtype, wanted.dtype), f"{subject} is {got.dtype}, not {wanted.dtype}")
    if is_float(wanted.dtype) or wanted.dtype.kind == "c":
        slack = max(tolerance, 2e-2) if wanted.itemsize == 2 else tolerance
        wide = complex if wanted.dtype.kind == "c" else float
        agrees = np.isclose(
            got.astype(wide), wanted.astype(wide), slack, slack * scale, equal_nan=True
        )
    else:
        agrees = np.asarray(got == wanted)
    if not agrees.all():
        at = tuple(map(int, np.argwhere(~agrees)[0]))
        raise AssertionError(f"{subject} at {at} is {got[at]}, not {wanted[at]}")


def assert_specs_fit(
    specs: Sequence[TensorSpec], results: Sequence[Array | TensorList], *, exactly: bool = True
) -> None:
    """Unless `exactly`, a spec may leave sizes free."""
    require(
        len(specs) == len(results),
        f"there are {len(results)} outputs, but the shape rule says {len(specs)}",
    )
    for index, (spec, result) in enumerate(zip(specs, results, strict=True)):
        require(
            are_same(spec.dtype, result.dtype),
            f"output {index} has dtype {result.dtype}, but the shape rule says {spec.dtype}; "
            "a kernel should cast its result, as with `.astype(x.dtype)`",
        )
        if isinstance(result, np.ndarray):
            require(
                spec.shape == result.shape if exactly else fits(spec.shape, result.shape),
                f"output {index} has shape {result.shape}, but the shape rule says {spec.shape}",
            )
