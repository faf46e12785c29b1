"""Tensor lists, and TensorFlow 1's tensor arrays: the steps that are no ops of the catalogue."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....ir import control_flow
from ....ir.list_gradient_ops import is_list
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools
from ...samediff.tensor_arrays import Concatenated, Filled, Length


def length_of(items: Variable) -> Variable:
    return Length(items).output_variable()


def without_gaps(items: Variable) -> Variable:
    return Filled(items).output_variable()


def concat(items: Variable) -> list[Variable]:
    """The elements joined along their first axis, and the size of each on that axis."""

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        (lengths,) = variables
        at = catalogue.base.size(lengths)
        own = catalogue.base.shape_of(catalogue.lists.read_list(items, at))[:1]
        return [at < length_of(items), catalogue.base.concat([lengths, own])]

    (lengths,) = control_flow.loose_loop(
        tools.program(), [tools.tensor([], np.int64)], trip
    ).outputs
    return [Concatenated(items).output_variable(), lengths]


def contents(handle: Variable, flow_in: Variable) -> Variable:
    """The list behind a tensor array. Before version 3 of the ops, the first flow is a number."""
    return flow_in if is_list(flow_in) else handle
