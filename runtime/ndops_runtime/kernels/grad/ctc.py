"""The gradient of the connectionist temporal classification loss."""

import numpy as np

from ...values.types import Array
from ..loss.ctc_lattice import lattice_of
from ..loss.terms import exp_of_log
from ..numerics.precision import in_float32


@in_float32
def ctc_loss_grad(
    labels: Array,
    log_probs: Array,
    label_lengths: Array,
    input_lengths: Array,
    blank: int,
    clamp: bool | None,
) -> Array:
    lattice = lattice_of(labels, log_probs, label_lengths, input_lengths, blank, clamp)
    occupancy = lattice.occupancy(log_probs.shape[2])
    is_aligned = occupancy.any(axis=2, keepdims=True)
    return np.asarray(exp_of_log(np.where(is_aligned, log_probs, -np.inf)) - occupancy)
