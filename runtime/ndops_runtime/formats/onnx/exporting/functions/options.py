"""Options of several integers, such as shapes, which may arrive as tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from ....conversion.op_calls import called_with as called_with
from . import onnx

Sizes: TypeAlias = Sequence[Any] | Variable
"""Integers, of which any or all may be tensors."""


def as_vector(option: Sizes) -> Variable:
    """An option of several integers, as one int64 vector."""
    if not isinstance(option, Variable):
        return tools.vector(option)
    return tools.tensor(option if option.ndim == 1 else onnx.Reshape(option, [-1]), np.int64)


def entries(option: Sizes) -> list[Any]:
    """An option of several integers, as a list. Those that only a run can tell are Variables."""
    if not isinstance(option, Variable):
        return list(option)
    if option.spec.size is None:
        tools.refuse(f"it needs the length of {option.name!r}, which is not known")
    vector = as_vector(option)
    return [tools.scalar(catalogue.base.gather(vector, at)) for at in range(option.spec.size)]
