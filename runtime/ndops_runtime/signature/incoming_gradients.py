"""Check the arguments of a `_bp` op against the forward op whose gradient it computes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..values.specs import TensorSpec, same_shape
from .shape_rules import output_of_each_result


def check_against(forward: Any, values: Mapping[str, Any]) -> bool:
    """Check that the arguments suit `forward`, and that each `grad_<output>` fits that output.

    Returns False if some sizes are free, so that the run must check again.
    """
    descriptor = forward.descriptor
    given = {one.name: values.get(one.name, one.default) for one in descriptor.parameters}
    specs = forward.__specs_for__(given)
    pairs = list(zip(output_of_each_result(descriptor, given, len(specs)), specs, strict=True))
    for output in descriptor.outputs:
        name = f"grad_{output.name}"
        wanted = [spec for owner, spec in pairs if owner is output]
        if (grads := values.get(name)) is None or not wanted:
            continue
        if output.many and len(grads) != len(wanted):
            raise ValueError(f"{name} must hold {len(wanted)} tensors, not {len(grads)}")
        for grad, spec in zip(grads if output.many else [grads], wanted, strict=True):
            same_shape(grad.shape, spec.shape, name)
    return not _is_free([specs, *values.values()])


def _is_free(value: object) -> bool:
    if isinstance(value, TensorSpec):
        return value.size is None
    return isinstance(value, (list, tuple)) and any(map(_is_free, value))
