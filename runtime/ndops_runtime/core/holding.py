"""Give a user's kernel the dtypes of its shape rule when it runs eagerly, as a graph does.

A graph casts such a result within its kind, float64 to float32 say, and refuses any other. An
eager call makes the same cast, so the two never give different results. Where a graph would
refuse, the eager result stands, since an op need not suit graphs to be called.

The rule costs far more than a small kernel. So a function asks it once for each pattern of
dtypes, ranks and options, and again only if that pattern needed a cast.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from ..errors import GraphError
from ..values.arrays import conformed
from ..values.specs import TensorSpec
from ..values.types import TensorList
from .op import Op, assembled, generated_class

_Kernel = TypeVar("_Kernel", bound=Callable[..., Any])
_MOST_PATTERNS = 4096
_faithful: set[object] = set()


def runs_users_code(op: Op) -> bool:
    if op.custom_id is None:
        return False
    is_only_linked = op.descriptor.links_to and not op.descriptor.kernels
    return not is_only_linked or type(op) is not generated_class(op)


def with_ruled_dtypes(op: Op, results: Sequence[Any]) -> Sequence[Any]:
    """`results` itself if none needs a cast. None stands for an absent output."""
    try:
        specs = op.output_specs()
    except Exception:
        return results  # the op has no rule, or none for this call
    present = [at for at, result in enumerate(results) if result is not None]
    if len(present) != len(specs):
        return results
    changed = None
    for at, spec in zip(present, specs, strict=True):
        if isinstance(results[at], TensorList):
            continue
        array = np.asarray(results[at])
        if array.dtype == spec.dtype:
            continue
        changed = changed or list(results)
        try:
            changed[at] = conformed(array, TensorSpec(None, spec.dtype), op.op_name)
        except GraphError:
            changed[at] = array
    return changed or results


def held(cls: type[Op], kernel: _Kernel) -> _Kernel:
    """The kernel of a function that builds no op, with `with_ruled_dtypes` after it."""

    def run(**arguments: object) -> object:
        result = kernel(**arguments)
        pattern = cls, _pattern(result), *map(_pattern, arguments.values())
        if pattern in _faithful:
            return result
        outputs = cls.descriptor.outputs
        is_single = len(outputs) == 1 and not outputs[0].many
        results = [result] if is_single else list(result)
        ruled = with_ruled_dtypes(assembled(cls, arguments), results)
        if ruled is results:
            if len(_faithful) >= _MOST_PATTERNS:
                _faithful.clear()
            _faithful.add(pattern)
        return ruled[0] if is_single else ruled

    return cast(_Kernel, run)


def _pattern(value: object) -> object:
    """All of a value that a dtype may plausibly depend on."""
    if type(value) is np.ndarray:
        return value.dtype, value.ndim
    if isinstance(value, (int, str, np.dtype)):
        return value
    if isinstance(value, (list, tuple)):
        return tuple(map(_pattern, value))
    return value.dtype if isinstance(value, (np.ndarray, TensorList)) else type(value)
