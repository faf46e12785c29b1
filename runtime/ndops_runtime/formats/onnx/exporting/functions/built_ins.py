"""The forms of the runtime's own ops, which no schema declares."""

from __future__ import annotations

import numpy as np

from .....ir.structural_ops import Absent, BuiltIn, Taken
from .....ops.catalogue import catalogue
from .....ops.gradient_shapes import CheckedGradient
from .....values.specs import TensorListSpec
from ....conversion import tools
from ....samediff.tensor_arrays import Concatenated, Filled, Length
from ....samediff.unknown_ops import KeptOp
from . import onnx, sequences


def form_of(op: BuiltIn) -> object:
    match op:
        case Absent() if isinstance(op["spec"], TensorListSpec):
            return sequences.create(0, op["spec"].dtype)
        case Absent():
            shape, dtype = op["spec"]
            return np.zeros([size or 0 for size in shape or ()], dtype)
        case Taken() | CheckedGradient():
            return op["x"]
        case sequences.Marks():
            return sequences.all_marked(op["items"])
        case Length():
            return catalogue.base.size(sequences.marks_of(op["items"]))
        case Filled():
            return sequences.without_gaps(op["items"])
        case Concatenated():
            return onnx.ConcatFromSequence(op["items"], axis=0)
        case KeptOp():
            return op.compute(**op.arguments)
    tools.refuse("ONNX has no form of the gradient of a loop or of a list")
