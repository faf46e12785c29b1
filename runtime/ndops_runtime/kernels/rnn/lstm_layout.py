"""How the tensors of an LSTM layer are laid out, by data format and direction."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...values.specs import Shape, Size, TensorSpec, product, same_shape, spec_of
from ...values.types import Array
from .lstm_scan import Scan

# Where each format has its time, batch and features.
_AXES = {"TNS": (0, 1, 2), "NTS": (1, 0, 2), "NST": (2, 0, 1), "T2NS": (0, 1, 2)}
BY_DIRECTION = ("weights", "recurrent_weights", "bias", "peepholes", "initial_h", "initial_c")
"""The inputs of which each direction has its own part."""


class Layout(NamedTuple):
    data_format: str
    direction: str

    @property
    def is_bidirectional(self) -> bool:
        return self.direction not in ("forward", "backward")

    def result_shapes(self, given: Mapping[str, Any]) -> tuple[Shape, Shape, Shape]:
        """Check that the inputs fit. Give the shapes of the output and of both last states."""
        axes = _AXES[self.data_format]
        lead = (2,) if self.is_bidirectional else ()
        steps, batch, features = (_spec(given["x"]).dims(3, "x")[axis] for axis in axes)
        units = _checked_units(given, lead, features)
        state = _checked_shape(given, "initial_h", (*lead, batch, units))
        *_, batch, units = _checked_shape(given, "initial_c", state)
        if given["sequence_lengths"] is not None:
            batch = _checked_lengths(_spec(given["sequence_lengths"]), steps, batch)
        state = (*lead, batch, units)
        if self.direction == "bidirectional_stack":
            return (steps, *state), state, state
        width = product([2, units]) if self.direction == "bidirectional_concat" else units
        return tuple((steps, batch, width)[axes.index(axis)] for axis in range(3)), state, state

    def scans(self, given: Mapping[str, Any]) -> list[Scan]:
        """The tensors of each direction."""
        x = given["x"].transpose(_AXES[self.data_format])
        padding = None
        if given["sequence_lengths"] is not None:
            padding = np.arange(len(x))[:, None, None] >= given["sequence_lengths"].reshape(-1, 1)
        return [
            Scan(
                self._in_order(x, side),
                **{name: self.share(given[name], side) for name in BY_DIRECTION},
                # A lone backward direction reads the last steps of x, so it needs no flip.
                padding=padding[::-1] if side and padding is not None else padding,
            )
            for side in range(2 if self.is_bidirectional else 1)
        ]

    def share(self, tensor: Any, side: int) -> Any:
        """One direction's part of a weight or a state, which may be absent."""
        return tensor[side] if self.is_bidirectional and tensor is not None else tensor

    def join(self, shares: Sequence[Any]) -> Any:
        """Join the directions' parts of a weight or a state, or give None if they have none."""
        return np.stack(shares) if self.is_bidirectional and shares[0] is not None else shares[0]

    def add_up(self, sequences: Sequence[Array]) -> Array:
        """The sum of each direction's sequence, in the data format."""
        first, *rest = self._in_time(sequences)
        return self._to_data_format(sum(rest, first))

    def output(self, sequences: Sequence[Array]) -> Array:
        """Combine the directions' outputs into the layer's output."""
        if self.direction == "bidirectional_stack":
            return np.stack(self._in_time(sequences), axis=1)
        if self.direction == "bidirectional_concat":
            return self._to_data_format(np.concatenate(self._in_time(sequences), axis=2))
        return self.add_up(sequences)

    def output_share(self, grad: Array | None, side: int) -> Array | None:
        """The gradient of one direction's output, given that of the layer's."""
        if grad is None:
            return None
        if self.direction == "bidirectional_stack":
            return self._in_order(grad[:, side], side)
        grad = grad.transpose(_AXES[self.data_format])
        if self.direction == "bidirectional_concat":
            grad = np.split(grad, 2, axis=2)[side]
        return self._in_order(grad, side)

    def _in_order(self, sequence: Array, side: int) -> Array:
        """Reverse a sequence if this direction reads backwards. A second call undoes it."""
        return sequence[::-1] if side or self.direction == "backward" else sequence

    def _in_time(self, sequences: Sequence[Array]) -> list[Array]:
        return [self._in_order(sequence, side) for side, sequence in enumerate(sequences)]

    def _to_data_format(self, sequence: Array) -> Array:
        axes = _AXES[self.data_format]
        return np.ascontiguousarray(sequence.transpose([axes.index(axis) for axis in range(3)]))


def _spec(tensor: Array | TensorSpec) -> TensorSpec:
    return tensor if isinstance(tensor, TensorSpec) else spec_of(tensor)


def _checked_shape(given: Mapping[str, Any], name: str, expected: Shape) -> Shape:
    """Check that an optional input has the `expected` shape, and return what is known of it."""
    shape = None if given[name] is None else given[name].shape
    return same_shape(shape, expected, name) or expected


def _checked_units(given: Mapping[str, Any], lead: Shape, features: Size) -> Size:
    """Check that the weights, the bias and the peepholes agree, and return the number of units."""
    units: Size = None
    for name, inner, parts in (
        ("weights", (features,), 4),
        ("recurrent_weights", (None,), 4),
        ("bias", (), 4),
        ("peepholes", (), 3),
    ):
        width = _checked_shape(given, name, (*lead, *inner, product([parts, units])))[-1]
        if width is not None and width % parts:
            raise ValueError(f"the last axis of {name} must be a multiple of {parts}")
        units = None if width is None else width // parts
    return _checked_shape(given, "recurrent_weights", (*lead, units, product([4, units])))[-2]


def _checked_lengths(lengths: TensorSpec, steps: Size, batch: Size) -> Size:
    """Check that there is a valid length for each example, and return the batch size."""
    count, values = lengths.size, lengths.value
    if None not in (count, batch) and count != batch:
        raise ValueError(f"sequence_lengths must hold {batch} lengths, not {count}")
    if values is not None and steps is not None and ((values < 0) | (values > steps)).any():
        raise ValueError(f"sequence_lengths must lie between 0 and the {steps} steps of x")
    return count if batch is None else batch
