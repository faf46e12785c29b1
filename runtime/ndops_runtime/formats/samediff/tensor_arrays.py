"""TensorFlow's tensor arrays, as ND4J's files hold them, expressed with tensor lists.

In TensorFlow, ops change a shared array through its handle, and a "flow" input orders them. In
ndops both are lists, and the flow carries the contents. Each function here takes arrays or
Variables.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...ir import list_gradient_ops
from ...ir.structural_ops import BuiltIn, built_in_descriptor
from ...ir.variable import Variable
from ...kernels.lists.reading import element_at
from ...ops.catalogue import catalogue
from ...ops.op import Gradients
from ...public_paths import public
from ...values import dtypes
from ...values.specs import TensorSpec
from ...values.types import Array, TensorList


@public("ndops.runtime")
class Length(BuiltIn):
    """The number of positions in a list, gaps included.

    `size_list` counts only the written ones.
    """

    descriptor = built_in_descriptor("tensor_array_size", "items")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (TensorSpec((), dtypes.INT32),)

    def compute(self, items: TensorList) -> Array:
        return np.array(items.length, np.int32)


@public("ndops.runtime")
class Filled(BuiltIn):
    """The list with zeros in its gaps, shaped like its first element.

    A list of only gaps is kept.
    """

    descriptor = built_in_descriptor("tensor_array_fill", "items")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (self["items"].spec,)

    def compute(self, items: TensorList) -> TensorList:
        if items.count in (0, items.length):
            return items
        zeros = np.zeros_like(next(iter(items.entries()))[1])
        return items.updated((at, zeros) for at in range(items.length) if items.get(at) is None)

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"items": grads[0]}


@public("ndops.runtime")
class Concatenated(BuiltIn):
    descriptor = built_in_descriptor(
        "tensor_array_concat", "items", no_gradient="Gather the list instead."
    )

    def output_specs(self) -> tuple[TensorSpec, ...]:
        shape, dtype = self["items"].spec
        return (TensorSpec((None, *shape[1:]) if shape else None, dtype),)

    def compute(self, items: TensorList) -> Array:
        return np.concatenate([element_at(items, at) for at in range(items.length)])


def _of_list(cls: type[BuiltIn], items: Variable | TensorList) -> object:
    return cls(items).output_variable() if isinstance(items, Variable) else cls().compute(items)


def _contents(handle: object, flow: Sequence[object]) -> Any:
    for carrier in (*flow[-1:], handle):
        is_list = isinstance(carrier, Variable) and list_gradient_ops.is_list(carrier)
        if is_list or isinstance(carrier, TensorList):
            return carrier
    raise ValueError("its first input is no tensor array")


_BY_NAMES: dict[str, Callable[..., object]] = {
    "tensorarrayv3 create_list": lambda size=0, *_: catalogue.lists.create_list(size),
    "tensorarraywritev3 write_list": lambda handle, at, x, *flow: catalogue.lists.write_list(
        _contents(handle, flow), x, at
    ),
    "tensorarrayscatterv3 scatter_list": lambda handle, at, x, *flow: catalogue.lists.scatter_list(
        _contents(handle, flow), at, x
    ),
    "tensorarraysplitv3 split_list": lambda handle, x, sizes, *flow: catalogue.lists.split_list(
        x, sizes, _contents(handle, flow)
    ),
    "tensorarrayreadv3 read_list": lambda handle, at, *flow: catalogue.lists.read_list(
        _contents(handle, flow), at
    ),
    "tensorarraygatherv3 gather_list": lambda handle, at, *flow: catalogue.lists.gather_list(
        _contents(handle, flow), at
    ),
    "tensorarrayconcatv3 stack_list": lambda handle, *flow: _of_list(
        Concatenated, _contents(handle, flow)
    ),
    "tensorarraysizev3 size_list": lambda handle, *flow: _of_list(Length, _contents(handle, flow)),
}
TENSOR_ARRAY_OPS = {name: run for names, run in _BY_NAMES.items() for name in names.split()}
