"""How the tensors of an LSTM layer are laid out, by data format and direction."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...values.specs import Shape, Size, TensorSpec, product
from ...values.types import Array
from .lstm_scan import Scan

# Where each format has its time, batch and features.
_AXES = {"TNS": (0, 1, 2), "NTS": (1, 0, 2), "NST": (2, 0, 1), "T2NS": (0, 1, 2)}
BY_DIRECTION = ("weights", "recurrent_weights", "bias", "peepholes", "initial_h", "initial_c")
"""The inputs of which each direction has its own part."""
_UNITS = (
    ("recurrent_weights", -2, 1),
    ("recurrent_weights", -1, 4),
    ("weights", -1, 4),
    ("bias", -1, 4),
    ("peepholes", -1, 3),
    ("initial_h", -1, 1),
    ("initial_c", -1, 1),
)
"""The places that tell the number of units."""


class Layout(NamedTuple):
    data_format: str
    direction: str

    @property
    def is_bidirectional(self) -> bool:
        return self.direction not in ("forward", "backward")

    def result_shapes(self, given: Mapping[str, Any]) -> tuple[Shape, Shape, Shape]:
        """The shapes of the output and both last states, for inputs that the schema has checked."""
        axes, lengths = _AXES[self.data_format], given["sequence_lengths"]
        steps, units = _known_size(given, ("x", axes[0], 1)), _known_size(given, *_UNITS)
        batch = _known_size(given, ("x", axes[1], 1), ("initial_h", -2, 1), ("initial_c", -2, 1))
        if lengths is not None:
            _check_lengths(lengths.value if isinstance(lengths, TensorSpec) else lengths, steps)
            batch = lengths.size if batch is None else batch
        state = (2, batch, units) if self.is_bidirectional else (batch, units)
        if self.direction == "bidirectional_stack":
            return (steps, *state), state, state
        width = product([2, units]) if self.direction == "bidirectional_concat" else units
        return tuple((steps, batch, width)[axes.index(axis)] for axis in range(3)), state, state

    def scans(self, given: Mapping[str, Any]) -> list[Scan]:
        """The tensors of each direction."""
        x, lengths = given["x"].transpose(_AXES[self.data_format]), given["sequence_lengths"]
        _check_lengths(lengths, len(x))
        padding = (
            None if lengths is None else np.arange(len(x))[:, None, None] >= lengths.reshape(-1, 1)
        )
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


def _known_size(given: Mapping[str, Any], *places: tuple[str, int, int]) -> Size:
    """A size, from the first place that knows it: an input, an axis, and what multiple that is."""
    sizes = (
        given[name].shape[axis] // times
        for name, axis, times in places
        if given[name] is not None and given[name].shape and given[name].shape[axis] is not None
    )
    return next(sizes, None)


def _check_lengths(lengths: Array | None, steps: Size) -> None:
    if lengths is not None and steps is not None and ((lengths < 0) | (lengths > steps)).any():
        raise ValueError(f"sequence_lengths must lie between 0 and the {steps} steps of x")
