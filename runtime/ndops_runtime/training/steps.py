"""One step of training. It is computed and checked first, and then stored in the graph at once."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..errors import GraphError
from ..execution.plan import Plan
from ..execution.runner import Values, scratch_gradients
from ..ir.program import Program, State
from ..ir.structural_ops import ABSENT
from ..ir.variable import Variable
from ..values import dtypes
from ..values.arrays import array_for_spec, frozen_copy
from ..values.types import Array
from .optimizers import Optimizer, Updater
from .progress import Progress

_BLOCK = 2**15  # elements


class NotFinite(GraphError):
    """A step would spoil the model."""


class StepPlan(Plan):
    """Gives the losses, the gradients of the weights that they reach, and the updates' values."""

    def __init__(
        self, program: Program, losses: Values, weights: Values, updates: Sequence[Values]
    ) -> None:
        block, found = scratch_gradients(program, losses, weights)
        pairs = zip(weights, found, strict=True)
        gradients = {weight: gradient for weight, gradient in pairs if gradient is not None}
        self.weights, self._targets = list(gradients), [target for target, _ in updates]
        self._loss_count = len(losses)
        outputs = [*losses, *gradients.values(), *(value for _, value in updates)]
        super().__init__(program, outputs, block)

    def results(
        self, fed: Mapping[Variable, Array]
    ) -> tuple[float, dict[Variable, Array], list[tuple[Variable, Array]]]:
        """The loss of one batch, each weight's gradient, and each update's target and value."""
        results, count = self.run(fed, training=True), self._loss_count
        loss, middle = total(results[:count]), count + len(self.weights)
        if not math.isfinite(loss):
            raise NotFinite(f"the loss is {loss}")
        gradients = dict(zip(self.weights, map(_widened, results[count:middle]), strict=True))
        return loss, gradients, list(zip(self._targets, results[middle:], strict=True))


def total(losses: Sequence[Array]) -> float:
    if any(loss is ABSENT for loss in losses):
        raise GraphError("a loss lies in a branch that this run did not take")
    return sum(float(loss.sum(dtype=np.float64) if loss.ndim else loss) for loss in losses)


def _widened(array: Array) -> Array:
    """16-bit floats hold neither small squares nor long sums, so optimizers work in float32."""
    return (
        array.astype(np.float32) if array.itemsize == 2 and dtypes.is_half(array.dtype) else array
    )


def _square_sum(array: Array) -> float:
    """The sum of squares. If the fast dot product overflows, it is done again in a wider type."""
    quick = float(np.vdot(array, array))
    return quick if math.isfinite(quick) else float(np.square(array, dtype=np.longdouble).sum())


def _is_finite(array: Array) -> bool:
    return math.isfinite(np.vdot(array, array)) or bool(np.isfinite(array).all())


def _clipped(gradients: Mapping[Variable, Array], clip_norm: float) -> Mapping[Variable, Array]:
    norm = math.sqrt(sum(map(_square_sum, gradients.values())))
    if norm <= clip_norm:
        return gradients
    # In two steps, since the factor itself may be too small for float32.
    factor = math.sqrt(clip_norm / norm)
    return {weight: gradient * factor * factor for weight, gradient in gradients.items()}


def _step(
    optimizer: Optimizer, iteration: int, value: Array, gradient: Array, state: dict[str, Array]
) -> tuple[Array, dict[str, Array]]:
    if isinstance(optimizer, Updater):
        update, state = optimizer.regularized_step(value, gradient, state, iteration)
    else:
        update, state = optimizer.step(gradient, state, iteration)
    return value - update, state


def _step_by_blocks(
    optimizer: Optimizer, iteration: int, value: Array, gradient: Array, state: dict[str, Array]
) -> tuple[Array, dict[str, Array]]:
    """Do the step in blocks that fit the cache, since it passes over the data a dozen times."""
    from ..kernels.numerics import threads

    given = [array.reshape(-1) for array in (value, gradient, *state.values())]
    results = [np.empty(value.size, value.dtype) for _ in range(1 + len(state))]

    def step(block: slice) -> None:
        weights, slopes, *moments = (array[block] for array in given)
        following, kept = _step(
            optimizer, iteration, weights, slopes, dict(zip(state, moments, strict=True))
        )
        for result, part in zip(results, (following, *map(kept.__getitem__, state)), strict=True):
            result[block] = part

    threads.share(step, threads.even_slices(value.size, _BLOCK))
    following, *moments = (result.reshape(value.shape) for result in results)
    return following, dict(zip(state, moments, strict=True))


def _with_master(weight: Array, master: Array | None) -> Array:
    """A weight in full precision, from its float32 copy `master` if it has one.

    Where a user has assigned to the weight since the last step, the copy is stale and is not used.
    """
    if master is None:
        return _widened(weight)
    is_current = master.astype(weight.dtype) == weight
    return master if is_current.all() else np.where(is_current, master, _widened(weight))


def state_after_step(
    before: State,
    progress: Progress,
    gradients: Mapping[Variable, Array],
    updates: Sequence[tuple[Variable, Array]],
) -> State:
    """The state after one step of the optimizer, and the updates."""
    for weight, gradient in gradients.items():
        if not _is_finite(gradient):
            raise NotFinite(f"the gradient of {weight.name!r} is not finite")
    if progress.clip_norm is not None:
        gradients = _clipped(gradients, progress.clip_norm)
    optimizer, iteration = progress.optimizer, progress.iteration
    assert optimizer is not None
    if isinstance(optimizer, Updater):
        optimizer = optimizer.at(iteration, progress.epoch)
    is_elementwise = type(optimizer).__module__ == Optimizer.__module__  # as all of ndops' own are
    arrays, states, masters = {}, dict(progress.states), dict(progress.masters)
    for weight, gradient in gradients.items():
        value = _with_master(before.arrays[weight], masters.get(weight))
        state = states.get(weight) or optimizer.initial_state(gradient)
        step = _step_by_blocks if gradient.size > 2 * _BLOCK and is_elementwise else _step
        following, states[weight] = step(optimizer, iteration, value, gradient, state)
        if np.shape(following) != value.shape:
            raise GraphError(f"the optimizer's update does not have the shape of {weight!r}")
        arrays[weight] = np.asarray(following, weight.dtype)
        if dtypes.is_half(weight.dtype):
            masters[weight] = np.asarray(following, np.float32)
    for target, value in updates:
        if value is not ABSENT:
            subject = f"the update of {target.name!r}"
            arrays[target] = frozen_copy(array_for_spec(value, target.spec, subject), subject)
    for variable, array in arrays.items():
        if dtypes.is_float(array.dtype) and not _is_finite(_widened(array)):
            was_finite = np.isfinite(before.arrays[variable])
            if (was_finite & ~np.isfinite(array)).any():
                raise NotFinite(f"the next value of {variable.name!r} is not finite")
            if variable in gradients:  # decay would turn a mask's infinities into NaN
                arrays[variable] = np.where(was_finite, array, before.arrays[variable])
        arrays[variable].flags.writeable = False
    after = progress._replace(iteration=iteration + 1, states=states, masters=masters)
    return State(before.arrays | arrays, after)
