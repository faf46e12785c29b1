"""What the export and the lowering ask of a whole call, which their formulas name `op`."""

from __future__ import annotations

from typing import Any

from ...ops.op import Op, is_from_catalogue
from ...values.types import DType
from . import tools


def is_in_nd4j(op: Op) -> bool:
    return is_from_catalogue(op) and not op.descriptor.is_extension


def called_with(op: Op, **changes: object) -> Any:
    """Add a node of the same op, with these arguments changed."""
    return tools.built(op.replace(**changes))


def result_dtype(op: Op) -> DType:
    return op.output_specs()[0].dtype
