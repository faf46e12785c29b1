"""How the tensors of an LSTM layer are laid out, by data format and direction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...values.specs import Shape, Size, TensorSpec, product, same_shape, spec_of
from ...values.types import Array
from .lstm_scan import Scan

Shaped = Array | TensorSpec

# Where each format has its time, batch and features.
_AXES = {"TNS": (0, 1, 2), "NTS": (1, 0, 2), "NST": (2, 0, 1), "T2NS": (0, 1, 2)}


class Layout(NamedTuple):
    data_format: str
    direction: str

    @property
    def is_bidirectional(self) -> bool:
        return self.direction not in ("forward", "backward")

    def result_shapes(
        self,
        x: Shaped,
        weights: Shaped,
        recurrent_weights: Shaped,
        bias: Shaped | None,
        sequence_lengths: Shaped | None,
        initial_h: Shaped | None,
        initial_c: Shaped | None,
        peepholes: Shaped | None,
    ) -> tuple[Shape, Shape]:
        """Check that the inputs fit. Give the shape of the output, and that of a last state."""
        if self.data_format == "T2NS" and self.direction != "bidirectional_stack":
            raise ValueError("data_format T2NS needs the direction bidirectional_stack")
        axes = _AXES[self.data_format]
        lead = (2,) if self.is_bidirectional else ()
        steps, batch, features = (_spec(x).dims(3, "x")[axis] for axis in axes)
        units: Size = None
        for name, tensor, inner, parts in (
            ("weights", weights, (features,), 4),
            ("recurrent_weights", recurrent_weights, (None,), 4),
            ("bias", bias, (), 4),
            ("peepholes", peepholes, (), 3),
        ):
            width = _checked_shape(tensor, (*lead, *inner, product([parts, units])), name)[-1]
            if width is not None and width % parts:
                raise ValueError(f"the last axis of {name} must be a multiple of {parts}")
            units = None if width is None else width // parts
        square = (*lead, units, product([4, units]))
        units = _checked_shape(recurrent_weights, square, "recurrent_weights")[-2]
        state = _checked_shape(initial_h, (*lead, batch, units), "initial_h")
        *_, batch, units = _checked_shape(initial_c, state, "initial_c")
        if sequence_lengths is not None:
            batch = _checked_lengths(_spec(sequence_lengths), steps, batch)
        if self.direction == "bidirectional_stack":
            return (steps, 2, batch, units), (2, batch, units)
        width = product([2, units]) if self.direction == "bidirectional_concat" else units
        output = tuple((steps, batch, width)[axes.index(axis)] for axis in range(3))
        return output, (*lead, batch, units)

    def scans(
        self,
        x: Array,
        weights: Array,
        recurrent_weights: Array,
        bias: Array | None,
        sequence_lengths: Array | None,
        initial_h: Array | None,
        initial_c: Array | None,
        peepholes: Array | None,
    ) -> list[Scan]:
        """The tensors of each direction."""
        x = x.transpose(_AXES[self.data_format])
        padding = None
        if sequence_lengths is not None:
            padding = np.arange(len(x)).reshape(-1, 1, 1) >= sequence_lengths.reshape(-1, 1)
        return [
            Scan(
                self._in_order(x, side),
                weights[side] if self.is_bidirectional else weights,
                recurrent_weights[side] if self.is_bidirectional else recurrent_weights,
                self.share(bias, side),
                self.share(initial_h, side),
                self.share(initial_c, side),
                self.share(peepholes, side),
                # A lone backward direction reads the last steps of x, so it needs no flip.
                padding[::-1] if side and padding is not None else padding,
            )
            for side in range(2 if self.is_bidirectional else 1)
        ]

    def share(self, tensor: Array | None, side: int) -> Array | None:
        """One direction's part of a weight or a state."""
        return tensor[side] if self.is_bidirectional and tensor is not None else tensor

    def join(self, shares: Sequence[Array | None]) -> Array | None:
        """Join the directions' parts of a weight or a state, or give None if they have none."""
        present = [share for share in shares if share is not None]
        return np.stack(present) if len(present) == 2 else shares[0]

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


def _checked_shape(tensor: Shaped | None, expected: Shape, name: str) -> Shape:
    """Check that an optional tensor has the `expected` shape, and return what is known of it."""
    return same_shape(None if tensor is None else tensor.shape, expected, name) or expected


def _spec(tensor: Shaped) -> TensorSpec:
    return tensor if isinstance(tensor, TensorSpec) else spec_of(tensor)


def _checked_lengths(lengths: TensorSpec, steps: Size, batch: Size) -> Size:
    """Check that there is a valid length for each example, and return the batch size."""
    count, values = lengths.size, lengths.value
    if None not in (count, batch) and count != batch:
        raise ValueError(f"sequence_lengths must hold {batch} lengths, not {count}")
    if values is not None and steps is not None and ((values < 0) | (values > steps)).any():
        raise ValueError(f"sequence_lengths must lie between 0 and the {steps} steps of x")
    return count if batch is None else batch
