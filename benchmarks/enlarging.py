"""Make a large call of an op from a small one, by finding the axes that can grow together."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import ndops
from ndops_runtime.signature.descriptor import Parameter
from ndops_runtime.values.types import Array

_IDS = {"indices", "segment_ids"}
_SHAPES = {"shape", "x_shape", "output_shape", "sizes"}
_COUNTS = {"count", "num", "num_segments", "rows", "stop"}
_WEIGHTS = ("weight", "kernel", "filter", "bias", "syn")
_ATTEMPTS = 100
_EVERY_AXIS = -1
# Their tensors are shapes, which nobody makes long.
_ON_SHAPES = {"broadcast_dynamic_shape", "broadcastgradientargs"}


class Growth(NamedTuple):
    """A way to enlarge a sample: the axis that grows in each argument that does."""

    sample: ndops.Op
    axes: Mapping[str, int]
    shifted: Collection[str] = ()
    """The ids of which each copy points past the one before, so that sorted ids stay sorted."""

    def times(self, copies: int) -> ndops.Op:
        arguments = self.sample.arguments
        return self.sample.replace(
            **{
                parameter.name: self._grown(parameter, arguments[parameter.name], copies)
                for parameter in self.sample.descriptor.parameters
                if parameter.name in self.axes
            }
        )

    def _grown(self, parameter: Parameter, value: Any, copies: int) -> Any:
        axis = self.axes[parameter.name]
        if parameter.kind == "tensor_list":
            return ndops.TensorList(value.elements * copies, value.dtype)
        if parameter.kind == "tensor":
            shift = parameter.name in self.shifted
            grown = [_tiled(array, axis, copies, shift) for array in arrays_in(value)]
            return grown if parameter.many else grown[0]
        value = parameter.plain(value)
        if isinstance(value, tuple):
            return tuple(size * copies if at == axis else size for at, size in enumerate(value))
        return value * copies

    def elements(self, copies: int) -> int:
        op = self.times(copies)
        return sum(array.size for array in job(op, ndops.execute(op)))

    def power(self) -> int:
        """1 if the job is linear in the number of copies, 2 if it is steeper, 0 if it is fixed."""
        small, middle, large = map(self.elements, (4, 8, 16))
        return 0 if large <= middle else 1 if large - middle < 2.5 * (middle - small) else 2

    def reaching(self, elements: int) -> ndops.Op:
        """The call whose inputs and outputs hold about this many elements."""
        power = self.power()
        slope = (self.elements(16) - self.elements(8)) / (16**power - 8**power)
        return self.times(math.ceil((elements / slope) ** (1 / power)))


def arrays_in(value: object) -> list[Array]:
    if isinstance(value, ndops.TensorList):
        value = value.elements
    if isinstance(value, list | tuple):
        return [array for member in value for array in arrays_in(member)]
    return [value] if isinstance(value, np.ndarray) else []


def job(op: ndops.Op, results: Sequence[object]) -> list[Array]:
    """All that a call reads and writes."""
    return arrays_in([*op.arguments.values(), *results])


def _tiled(array: Array, axis: int, copies: int, shift: bool) -> Array:
    if axis == _EVERY_AXIS:
        return np.tile(array, (copies,) * array.ndim)
    size = array.shape[axis]
    tiled = array.take(np.tile(np.arange(size), copies), axis)
    if shift and axis == 0:
        offsets = np.repeat(np.arange(copies) * (int(array.max()) + 1), size)
        tiled = (tiled.T + offsets).T.astype(array.dtype, order="C")
    return tiled


def _shapes(sample: ndops.Op) -> dict[str, tuple[int, ...]]:
    """The sizes in each argument that might grow, tensors first."""
    tensors, options = {}, {}
    for parameter in sample.descriptor.parameters:
        value = sample.arguments[parameter.name]
        if value is None:
            continue
        if parameter.kind == "tensor_list":
            tensors[parameter.name] = (len(value.elements),)
        elif parameter.kind == "tensor":
            tensors[parameter.name] = min((a.shape for a in arrays_in(value)), key=len, default=())
        elif parameter.name in _SHAPES | _COUNTS:
            options[parameter.name] = tuple(int(size) for size in np.ravel(parameter.plain(value)))
    return {name: shape for name, shape in (tensors | options).items() if shape}


def _companions(name: str, shape: tuple[int, ...], axis: int, size: int) -> list[int | None]:
    """The axes of another argument that might follow `axis`, likeliest first; None for none."""
    alike = sorted((at for at, own in enumerate(shape) if own == size), key=lambda at: at != axis)
    if any(word in name for word in _WEIGHTS):
        # A window that grew with its image would make the work itself quadratic.
        return [None, *alike]
    same_place = [axis] if axis < len(shape) and axis not in alike else []
    return [*alike, None, *same_place]


def _guesses(sample: ndops.Op, lead: str, axis: int) -> Iterator[Growth]:
    shapes = _shapes(sample)
    if axis == 0 and _IDS & shapes.keys():
        yield Growth(sample, dict.fromkeys(shapes, 0), shifted=_IDS)
    lead_shape = shapes.pop(lead)
    size = lead_shape[axis]
    choices = [_companions(name, shape, axis, size) for name, shape in shapes.items()]
    picks = itertools.islice(
        itertools.product(*(range(len(options)) for options in choices)), 20_000
    )
    for pick in sorted(picks, key=sum)[:_ATTEMPTS]:
        axes = {name: own[at] for name, own, at in zip(shapes, choices, pick, strict=True)}
        yield Growth(sample, {lead: axis} | {k: at for k, at in axes.items() if at is not None})
    if axis == 0 and isinstance(sample.arguments[lead], np.ndarray):
        if not shapes:  # a permutation
            yield Growth(sample, {lead: 0}, shifted={lead})
        if lead_shape == (size, size) and set(shapes.values()) <= {(size,)}:
            yield Growth(sample, dict.fromkeys(shapes, 0) | {lead: _EVERY_AXIS})


def _along(sample: ndops.Op, lead: str, axis: int, power: int) -> Growth | None:
    outputs = len(ndops.execute(sample))
    for growth in _guesses(sample, lead, axis):
        try:
            if len(ndops.execute(growth.times(3))) == outputs and growth.power() == power:
                return growth
        except ndops.OpError:
            continue
    return None


def growths(samples: Sequence[ndops.Op]) -> list[Growth]:
    """Growths along the first and the last axis that the op accepts, from one sample."""
    if samples[0].op_name in _ON_SHAPES:
        return []
    for power, sample in itertools.product((1, 2), samples):
        for lead, shape in _shapes(sample).items():
            found = (_along(sample, lead, axis, power) for axis in range(len(shape)))
            if first := next(filter(None, found), None):
                later = range(len(shape) - 1, abs(first.axes[lead]), -1)
                found = (_along(sample, lead, axis, power) for axis in later)
                return [first, *itertools.islice(filter(None, found), 1)]
    return []
