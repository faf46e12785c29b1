"""Tables of embeddings."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.nd4j_dtypes import dtype_of
from ...values import convert, dtypes
from ...values.specs import (
    TensorSpec,
)
from ...values.types import Array
from ..arguments.checks import check_indices
from ..base.indexing import gather, gather_specs
from ..base.joining import stack_specs


def embedding_lookup(table: Array, indices: Array, further_entries: list[Array] | None) -> Array:
    if further_entries:
        entries = np.stack(convert.operands("any", table, *further_entries))
        return gather(entries, indices.ravel(), 0)
    return gather(table, indices, 0)


def embedding_lookup_specs(
    table: TensorSpec, indices: TensorSpec, further_entries: list[TensorSpec] | None
) -> TensorSpec:
    if further_entries:
        dtype = dtypes.common([(entry.dtype, False) for entry in (table, *further_entries)], "any")
        entries = TensorSpec(stack_specs([table, *further_entries], 0).shape, dtype)
        check_indices(indices.value, 1 + len(further_entries))
        return gather_specs(entries, TensorSpec((indices.size,), indices.dtype), 0)
    return gather_specs(table, indices, 0)


def embedding_lookup_nd4j_dtypes(table: Any, further_entries: Any) -> dict[str, Any]:
    if not further_entries:
        return {}
    cast, dtype = catalogue.base.cast, dtype_of(table)
    entries = (
        entry if dtype_of(entry) == dtype else cast(entry, dtype) for entry in further_entries
    )
    return {"further_entries": tuple(entries)} if dtypes.kind_rank(dtype) else {}
