"""Let a gradient pass a quantiser as if it did not round.

No gradient flows through integers. So each quantised value has a surrogate, the floats that were
rounded, and the gradient goes to that where the integers become floats again.
"""

from __future__ import annotations

from ....core import op as ops
from ....core.stock import stock
from ....core.variable import Variable, mapped
from ....values.dtypes import FLOAT32
from ....values.types import DType
from ...importing import tools


def with_surrogate(quantized: Variable, surrogate: Variable) -> Variable:
    tools.marks().surrogates[quantized] = surrogate
    return quantized


def _surrogate_of(x: Variable) -> Variable | None:
    """Where quantised numbers are only moved or pooled, the same is done with floats."""
    surrogates, node = tools.marks().surrogates, x.node
    if x in surrogates or node is None or x.dtype.itemsize > 2 or tools.is_float(x):
        return surrogates.get(x)
    call = node.call
    is_moving = call.descriptor.elements_from == "copies" or call.function_name.startswith(
        ("max_pool", "maxpool", "pad")
    )
    sources = [source for source in node.inputs if source.dtype == x.dtype]
    if not is_moving or x.dtype == bool or all(_surrogate_of(source) is None for source in sources):
        return None
    arguments = mapped(
        ops.arguments_of(call), lambda one: as_floats(one, FLOAT32) if one.dtype == x.dtype else one
    )
    moved = tools.program().apply(call.replace(**arguments))
    surrogates.update(zip(node.outputs, moved, strict=True))
    return surrogates[x]


def as_floats(x: Variable, dtype: DType) -> Variable:
    """A cast, whose gradient goes to the surrogate. An optimized plan computes the cast alone."""
    floats, surrogate = tools.tensor(x, dtype), _surrogate_of(x)
    if surrogate is None:
        return floats
    surrogate = tools.tensor(surrogate, dtype if dtype.itemsize > 2 else FLOAT32)
    floats += tools.tensor(surrogate - stock.base.stop_gradient(surrogate), dtype)
    tools.marks().quantized.add(floats)
    return floats
