"""Tables of embeddings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.specs import (
    TensorSpec,
)
from ...values.types import Array
from ..base.indexing import gather, gather_specs
from ..base.joining import stack_specs
from ..checks import check_indices

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def embedding_lookup(table: Array, indices: Array, further_entries: list[Array] | None) -> Array:
    if further_entries:
        entries = np.stack([table, *further_entries], dtype=table.dtype, casting="unsafe")
        return gather(entries, indices.ravel(), 0)
    return gather(table, indices, 0)


def embedding_lookup_specs(
    table: TensorSpec, indices: TensorSpec, further_entries: list[TensorSpec] | None
) -> TensorSpec:
    if further_entries:
        entries = stack_specs([table, *further_entries], 0)
        check_indices(indices.value, 1 + len(further_entries))
        return gather_specs(entries, TensorSpec((indices.size,), indices.dtype), 0)
    return gather_specs(table, indices, 0)


def embedding_lookup_gradient(
    grad: Variable, table: Variable, indices: Variable, further_entries: list[Variable] | None
) -> Gradients:
    base = stock.base
    if not further_entries:
        return {"table": base.scatter_add(base.zeros_like(table), indices, grad)}
    zeros = [base.zeros_like(table)] * (1 + len(further_entries))
    totals = base.scatter_add(base.stack(zeros), base.reshape(indices, -1), grad)
    return {"table": totals[0], "further_entries": [totals[at] for at in range(1, len(zeros))]}
