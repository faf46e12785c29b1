"""Nodes of a file that are none of the catalogue's ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import BAD_CALL, UnknownOpError
from ...ir import list_gradient_ops
from ...ir.program import Program
from ...ir.structural_ops import BuiltIn, built_in_descriptor
from ...ir.variable import Variable
from ...ops.op import Gradients
from ...public_paths import public
from ...transforms.definitions import diff_through
from ...values.specs import TensorListSpec, TensorSpec, with_shape
from ...values.types import TensorList
from .tensor_arrays import TENSOR_ARRAY_OPS

if TYPE_CHECKING:  # any pickle may load this module, and needs no flatbuffers
    from .tables import Record

# A noop only anchors control dependencies, and its output means nothing.
RUNNABLE: dict[str, Callable[..., Any]] = TENSOR_ARRAY_OPS | {"noop": lambda *_: np.array(True)}


@public("ndops.runtime")
class KeptOp(BuiltIn):
    """A node that is kept as the file had it: an op that ndops lacks, or an op on a tensor array.

    `lack` says why it cannot run, and is empty if it can. `record` is the file's node, and `codes`
    are the dtypes that the file gives its outputs.
    """

    descriptor = built_in_descriptor(
        "kept",
        "name inputs specs lack record codes",
        many=True,
        no_gradient="It stands for a node of a file that ndops has no op for.",
    )

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return tuple(self["specs"])

    def compute(self, name: str, inputs: Sequence[Any], lack: str, **_: object) -> list[Any]:
        if lack:
            raise UnknownOpError(f"cannot run {name}: {lack}")
        return [RUNNABLE[name](*inputs)] * len(self["specs"])

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        if self["lack"]:
            return super().do_diff(grads)
        return diff_through(self, lambda arguments: self.compute(**arguments), grads)

    def __repr__(self) -> str:
        return f"KeptOp({self['name']!r})"


def add_kept(
    program: Program,
    name: str,
    inputs: Sequence[Variable],
    specs: Sequence[TensorSpec],
    lack: str,
    record: Record | None = None,
    codes: Sequence[int] = (),
) -> tuple[Variable, ...]:
    """Add a KeptOp. If it can run, what it computes decides its specs."""
    if not lack:
        try:
            specs = [_traced_spec(program, name, inputs, specs[0])] * len(specs)
        except BAD_CALL as error:
            lack = f"ndops cannot take its arguments ({error})"
    return program.apply(KeptOp(name, tuple(inputs), tuple(specs), lack, record, tuple(codes)))


def _traced_spec(
    program: Program, name: str, inputs: Sequence[Variable], in_file: TensorSpec
) -> TensorSpec:
    with program.inside(program.block.scratch()):
        result = RUNNABLE[name](*inputs)
    if not isinstance(result, Variable):
        return TensorListSpec(None, result.dtype) if isinstance(result, TensorList) else in_file
    # Only the file knows the dtype of what is read from an array that nothing wrote to so far.
    is_guess = not list_gradient_ops.is_list(result) and result.shape is None
    return in_file if is_guess else with_shape(result.spec, result.shape)
