"""The state that an updater carries from step to step."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from ...values.dtypes import FLOAT32, is_half
from ...values.specs import TensorSpec
from ...values.types import Array, DType

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result", bound=tuple[Array, ...])
_STATES = ("history", "velocity", "s", "v", "u", "m", "v_max")  # in the order of the outputs


def _next_dtype(gradient: DType, state: DType) -> DType:
    """Return a state's next dtype: the gradient's, unless that would narrow it to 16 bits."""
    return state if is_half(gradient) and not is_half(state) else gradient


def step_specs(gradient: TensorSpec, **values: Any) -> list[TensorSpec]:
    dtypes = [_next_dtype(gradient.dtype, values[name].dtype) for name in _STATES if name in values]
    return [gradient, *(TensorSpec(gradient.shape, dtype) for dtype in dtypes)]


def keeping_state(kernel: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Run an updater in one dtype of at least 32 bits, and cast each result to its own dtype.

    The kernel takes the gradient and then the states, and returns the update and then the states.
    """
    names = list(inspect.signature(kernel).parameters)
    run_kernel: Callable[..., tuple[Array, ...]] = kernel

    @functools.wraps(kernel)
    def run(*args: Any, **kwargs: Any) -> tuple[Array, ...]:
        dtypes = {value.dtype for value in (*args, *kwargs.values()) if type(value) is np.ndarray}
        if len(dtypes) == 1 and dtypes.pop().itemsize > 2:
            return run_kernel(*args, **kwargs)
        given = dict(zip(names, args, strict=False), **kwargs)
        own = given["gradient"].dtype
        tensors = [name for name in names if type(given[name]) is np.ndarray]
        wide = FLOAT32 if is_half(own) else own
        update, *states = run_kernel(**given | {name: given[name].astype(wide) for name in tensors})
        with np.errstate(under="ignore"):
            return update.astype(own), *(
                _cast_state(state, _next_dtype(own, given[name].dtype), name)
                for name, state in zip(tensors[1:], states, strict=True)
            )

    return cast(Callable[_Parameters, _Result], run)


def _cast_state(state: Array, dtype: DType, name: str) -> Array:
    stored = np.asarray(state, dtype)
    if is_half(dtype) and np.any((stored == 0) & (np.abs(state) > 1e-30)):
        warnings.warn(
            f"the state {name} underflows in {dtype}, so later steps will be wrong; "
            "start it as float32",
            RuntimeWarning,
            stacklevel=2,
        )
    return stored
