"""The part of the API for kernels and the functions beside them. It loads on first use."""

from ..formulas.copied_elements import positions_of, routed_back
from ..kernels.arguments.checks import check_indices
from ..kernels.numerics.precision import in_float32
from ..signature.slots import Slots
from ..values.specs import broadcast_shapes, reduced_shape, same_size

__all__ = [
    "Slots",
    "broadcast_shapes",
    "check_indices",
    "in_float32",
    "positions_of",
    "reduced_shape",
    "routed_back",
    "same_size",
]
