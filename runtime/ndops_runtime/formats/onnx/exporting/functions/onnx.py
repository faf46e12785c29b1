"""ONNX's ops as functions that add a node, such as `onnx.Relu(x)`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .. import onnx_ops
from ..onnx_ops import in_domain as in_domain


def __getattr__(op_type: str) -> Callable[..., Any]:
    if op_type.startswith("_"):
        raise AttributeError(op_type)
    return functools.partial(onnx_ops.added, op_type)
