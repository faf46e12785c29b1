"""What is known of a tensor before it is computed, and helpers for shape rules.

A size is called free if only a run can tell it, as with the size of a batch.
"""

# Annotations are not postponed here: NamedTuple would compile each one on import.
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from ..public_paths import public
from . import dtypes
from .types import Array, DType

Size: TypeAlias = int | None
Shape: TypeAlias = tuple[Size, ...]


class _Fields(NamedTuple):
    shape: Shape | None
    dtype: DType


@public("ndops")
class TensorSpec(_Fields):
    """A shape and a dtype. A free size is None, and so is a shape of unknown rank."""

    value: Array | None = None
    """The array itself, when a shape rule is given a constant."""
    elements: Shape | None = None
    """A small integer tensor's elements in C order, with None where only a run can tell."""

    @property
    def size(self) -> Size:
        """The number of elements, if it is known."""
        return None if self.shape is None else product(self.shape)

    def dims(self, rank: int, name: str) -> Shape:
        """The shape of the argument `name`, which must have `rank` axes."""
        return (None,) * rank if self.shape is None else with_rank(self.shape, rank, name)

    def __str__(self) -> str:
        sizes = "[...]" if self.shape is None else list(self.shape)
        return f"{dtypes.name_of(self.dtype)}{sizes}"


@public("ndops.runtime")
class TensorListSpec(TensorSpec):
    """A TensorList, by the shape and dtype of its elements."""

    def __str__(self) -> str:
        return f"list of {super().__str__()}"


def spec_of(array: Array) -> TensorSpec:
    spec = TensorSpec(array.shape, array.dtype)
    spec.value = array
    return spec


def with_elements(spec: TensorSpec, elements: Shape) -> TensorSpec:
    spec = TensorSpec(*spec)
    if any(element is not None for element in elements):
        spec.elements = elements
    return spec


def known_sizes(sizes: Shape | TensorSpec) -> Shape | None:
    """Return the sizes, with None for each that is free. If their count is free, return None."""
    if isinstance(sizes, TensorSpec):
        return None if sizes.size is None else sizes.elements or (None,) * sizes.size
    return sizes


def output_count(count: int) -> int:
    """Refuse a number of outputs that only a mistake or a damaged file asks for."""
    if count > 2**20:
        raise ValueError(f"{count} outputs are too many for one op")
    return count


def with_rank(shape: Shape, rank: int, name: str) -> Shape:
    if len(shape) != rank:
        raise ValueError(f"{name} must have {rank} axes, not shape {shape}")
    return shape


def product(sizes: Sequence[Size]) -> Size:
    known = [size for size in sizes if size is not None]
    return math.prod(known) if len(known) == len(sizes) or 0 in known else None


def total(sizes: Sequence[Size]) -> Size:
    known = [size for size in sizes if size is not None]
    return sum(known) if len(known) == len(sizes) else None


@public("ndops.kernel_tools")
def same_size(first: Size, second: Size, what: str) -> Size:
    """The size that two axes share."""
    if first is not None and second is not None and first != second:
        raise ValueError(f"{what} must be equal, not {first} and {second}")
    return second if first is None else first


def fits(first: Shape | None, second: Shape | None) -> bool:
    """Whether two shapes could be equal, once their free sizes are known."""
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(map(_may_be_equal, first, second))


def _may_be_equal(first: Size, second: Size) -> bool:
    return first is None or second is None or first == second


def either_shape(first: Shape | None, second: Shape | None) -> Shape | None:
    """The most exact shape that covers both: (2, 3) and (2, 4) give (2, None)."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def same_kind(first: TensorSpec, second: TensorSpec) -> bool:
    """Whether both are tensors or both lists, of one dtype. Strings may differ in length."""
    is_same_class = isinstance(first, TensorListSpec) == isinstance(second, TensorListSpec)
    return is_same_class and dtypes.are_same(first.dtype, second.dtype)


def with_shape(spec: TensorSpec, shape: Shape | None) -> TensorSpec:
    """A spec like `spec` with another shape. It drops any known value or elements."""
    return (TensorListSpec if isinstance(spec, TensorListSpec) else TensorSpec)(shape, spec.dtype)


def same_shape(actual: Shape | None, expected: Shape | None, name: str) -> Shape | None:
    """Check that `name` can have the `expected` shape, and merge what the two shapes know."""
    if not fits(actual, expected):
        raise ValueError(f"{name} must have shape {expected}, not {actual}")
    if actual is None or expected is None:
        return expected if actual is None else actual
    return tuple(b if a is None else a for a, b in zip(actual, expected, strict=True))


@public("ndops.kernel_tools")
def broadcast_shapes(*shapes: Shape | None) -> Shape | None:
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes):
        return None
    result: list[Size] = []
    for back in range(max(map(len, known), default=0), 0, -1):
        sizes = {shape[-back] for shape in known if len(shape) >= back} - {1}
        fixed = sizes - {None}
        if len(fixed) > 1:
            raise ValueError(f"shapes {' and '.join(map(str, known))} do not broadcast")
        if fixed:
            result.append(fixed.pop())  # a free size beside it can only be the same, or 1
        else:
            result.append(None if sizes else 1)
    return tuple(result)


def one_axis(axis: int, rank: int) -> int:
    """`axis`, counted from the front."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for {rank} axes")
    return axis % rank


def sorted_axes(axis: Sequence[int] | None, rank: int) -> tuple[int, ...]:
    """The distinct axes in `axis`. None stands for every axis."""
    if axis is None:
        return tuple(range(rank))
    return tuple(sorted({one_axis(entry, rank) for entry in axis}))


@public("ndops.kernel_tools")
def reduced_shape(
    shape: Shape | None, axis: int | Sequence[int] | TensorSpec | None, keepdims: bool
) -> Shape | None:
    """What a reduction leaves of `shape`. A TensorSpec is an axis known only at run time."""
    if isinstance(axis, TensorSpec):
        if shape is not None and keepdims:
            return tuple(1 if size == 1 else None for size in shape)
        return (None,) * (len(shape) - 1) if shape and axis.size == 1 else None
    axes = (axis,) if isinstance(axis, int) else axis
    if shape is None:
        return () if axes is None and not keepdims else None
    gone = sorted_axes(axes, len(shape) or int(bool(axes)))  # a scalar has axis 0 in ND4J
    if keepdims:
        return tuple(1 if at in gone else size for at, size in enumerate(shape))
    return tuple(size for at, size in enumerate(shape) if at not in gone)
