"""Cast to and from complex numbers."""

from __future__ import annotations

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools
from .. import messages


def cast(x: Variable, SrcT: int, DstT: int, Truncate: bool) -> Variable:
    """A real number keeps only the real part."""
    dtype = messages.part_dtype_of(DstT)
    if dtype.kind == "b":
        tools.refuse("a cast from complex numbers to booleans is not supported")
    if not messages.is_complex(DstT):
        return tools.tensor(x[..., 0], dtype)
    parts = tools.tensor(x, dtype)
    if messages.is_complex(SrcT):
        return parts
    return catalogue.base.stack([parts, catalogue.base.zeros_like(parts)], axis=-1)
