"""Track the elements of the small integer tensors in which a graph computes shapes.

If `x` has the shape (None, 3), then `shape_of(x)` has the `elements` (None, 3), and a reshape to it
keeps the 3. Elements come from known sizes and from unnamed constants; a user may assign to a named
one. They pass only through ops whose schema has `elementsFrom`. To find them, we run the op's own
kernel on stand-in arrays, so no op needs a second rule.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import BAD_CALL
from ..values.dtypes import BOOL
from ..values.specs import TensorListSpec, TensorSpec, with_elements
from ..values.types import Array, DType
from .descriptor import Descriptor

MOST_ELEMENTS = 64
_Found = list[tuple[Array, Array]] | None
"""For each output, its values and whether each is known."""


class CallOnSpecs(NamedTuple):
    """A call with specs in the place of its Variables."""

    descriptor: Descriptor
    arguments: Mapping[str, object]
    compute: Callable[[dict[str, object]], object]

    def inputs(self, names: Iterable[str] | None = None) -> list[TensorSpec]:
        values = (self.arguments[name] for name in (self.arguments if names is None else names))
        members = (
            member for value in values for member in (value if type(value) is tuple else [value])
        )
        return [member for member in members if isinstance(member, TensorSpec)]

    def run(self, stand_in: Callable[[str, TensorSpec], Array]) -> list[Array]:
        def filled(name: str, value: object) -> object:
            if type(value) is tuple:
                return tuple(filled(name, member) for member in value)
            return stand_in(name, value) if isinstance(value, TensorSpec) else value

        result = self.compute({name: filled(name, value) for name, value in self.arguments.items()})
        return list(map(np.asarray, result if isinstance(result, (list, tuple)) else [result]))


def with_known_elements(trial: CallOnSpecs, specs: list[TensorSpec]) -> list[TensorSpec]:
    """The specs of the call's outputs, with what is known of their elements."""
    if not all(map(_is_small, specs)):
        return specs
    try:
        is_of_sizes = trial.descriptor.elements_from == "sizes"
        found = _from_sizes(trial) if is_of_sizes else _from_elements(trial)
    except BAD_CALL:
        return specs  # a run will say what is wrong, if one ever comes here
    if found is None:
        return specs
    return [
        with_elements(spec, tuple(np.where(is_known, values.astype(object), np.array(None)).flat))
        for spec, (values, is_known) in zip(specs, found, strict=True)
    ]


def array_of_elements(elements: Sequence[object], spec: TensorSpec, dtype: DType) -> Array:
    """The elements in a shape that has no free size."""
    return np.array(elements, dtype).reshape([size or 0 for size in spec.shape or ()])


def _is_small(spec: TensorSpec) -> bool:
    is_countable = spec.dtype.kind in "iub" and not isinstance(spec, TensorListSpec)
    return is_countable and spec.size is not None and spec.size <= MOST_ELEMENTS


def _from_sizes(trial: CallOnSpecs) -> _Found:
    """Run the op with each free size as 0, and again as 1. Elements that agree are known."""
    if any(spec.shape is None for spec in trial.inputs()):
        return None

    def results(free: int) -> Sequence[Array]:
        def zeros(_: str, spec: TensorSpec) -> Array:
            shape = [free if size is None else size for size in spec.shape or ()]
            return np.broadcast_to(np.zeros((), spec.dtype), shape)

        return trial.run(zeros)

    return [(first, first == second) for first, second in zip(results(0), results(1), strict=True)]


def _elements_of(spec: TensorSpec) -> Sequence[int | None]:
    if spec.value is not None:
        return list(spec.value.flat)
    return spec.elements or [None] * (spec.size or 0)


def _mask_of(spec: TensorSpec) -> Array:
    return array_of_elements([element is not None for element in _elements_of(spec)], spec, BOOL)


def _from_elements(trial: CallOnSpecs) -> _Found:
    """Run the op on the known elements, with 1 in place of each unknown one.

    An op that copies, such as gather, moves the elements of its data inputs. Its other inputs, such
    as indices, must be fully known. A second run, on flags in place of the data, shows where the
    known elements went. Any other op is elementwise, so a result is known where all its operands
    are.
    """
    if not all(map(_is_small, trial.inputs())):
        return None
    is_copying = trial.descriptor.elements_from == "copies"
    data = {
        parameter.name
        for parameter in trial.descriptor.parameters
        if parameter.kind == "tensor" and (parameter.dtypes == "any" or not is_copying)
    }
    masks = list(map(_mask_of, trial.inputs()))
    controls = trial.inputs(trial.arguments.keys() - data)
    if not any(mask.any() for mask in masks) or not all(_mask_of(spec).all() for spec in controls):
        return None

    def values(_: str, spec: TensorSpec) -> Array:
        return array_of_elements(
            [1 if element is None else element for element in _elements_of(spec)], spec, spec.dtype
        )

    def flags(name: str, spec: TensorSpec) -> Array:
        return _mask_of(spec).astype(spec.dtype) if name in data else values(name, spec)

    results = trial.run(values)
    if all(mask.all() for mask in masks):
        return [(result, np.ones(result.shape, BOOL)) for result in results]
    if is_copying:
        return list(zip(results, trial.run(flags), strict=True))
    is_known = np.logical_and.reduce(np.broadcast_arrays(*masks))
    return [(result, np.broadcast_to(is_known, result.shape)) for result in results]
