"""Build a `_bp` op by differentiating the form of its forward op."""

from __future__ import annotations

from .....formulas.expansion import expand_definition
from .....ir.variable import Variable, map_leaves
from .....ops import op as ops
from .....ops.catalogue import catalogue
from .....ops.op import Op
from .....transforms.definitions import gradients_of_forward, own_value
from .....values import dtypes
from ....conversion import tools
from ..forms import TRAINING, build_form


def from_forward_form(op: Op) -> list[Variable]:
    def form(forward: Op) -> list[Variable]:
        name = forward.op_name
        outputs = build_form(TRAINING + name, forward) or build_form(name, forward)
        if outputs is None and forward.descriptor.definition is not None:
            return expand_definition(forward)
        return outputs or list(tools.program().apply(forward))

    if not any(dtypes.is_float(spec.dtype) for spec in op.output_specs()):
        tools.refuse("it takes only floats")
    # Each place gets a value of its own, since one Variable may fill several.
    arguments = map_leaves(ops.arguments_of(op), own_value)
    forward = catalogue.op_class(op.op_name.removesuffix("_bp").removesuffix("_weights"))
    return gradients_of_forward(op, arguments, forward, form)
