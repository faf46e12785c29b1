"""The classes and functions that a pickle may name, and that have no other public path.

Stored pickles rely on these names, so none may be changed or removed.
"""

from ..errors import NoShapeRule, TooLargeError
from ..execution.profiling import NodeProfile, Profile
from ..formats.flat_steps import Link
from ..formats.samediff.tensor_arrays import Concatenated, Filled, Length
from ..formats.samediff.unknown_ops import KeptOp
from ..ir.list_gradient_ops import Cleared, Empty, Get, Joined, Pieces, Put, Shifted, Sum
from ..ir.structural_ops import Absent, Cond, Taken, While
from ..ir.variable import Variables, restore_variable
from ..ops.builder import Builder
from ..ops.gradient_shapes import CheckedGradient
from ..ops.op import restore_op
from ..ops.registry import OpTable, restore_class
from ..values.specs import TensorListSpec

__all__ = [
    "Absent",
    "Builder",
    "CheckedGradient",
    "Cleared",
    "Concatenated",
    "Cond",
    "Empty",
    "Filled",
    "Get",
    "Joined",
    "KeptOp",
    "Length",
    "Link",
    "NoShapeRule",
    "NodeProfile",
    "OpTable",
    "Pieces",
    "Profile",
    "Put",
    "Shifted",
    "Sum",
    "Taken",
    "TensorListSpec",
    "TooLargeError",
    "Variables",
    "While",
    "restore_class",
    "restore_op",
    "restore_variable",
]
