"""Run a region's steps block by block, in a few scratch arrays that stay in the cache.

Each value has a number. The region's inputs come first, and then each step's result. All tensors
are cut along their leading axes and keep their rank, so an axis means the same in a block as in the
whole tensor.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import BAD_CALL
from ...kernels.numerics import threads
from ...kernels.numerics.blocks import LONG_ROW, unbuffered_rows
from ...values.types import Array, DType
from .steps import Step

LEAST = 2**12
"""On fewer elements, the kernels are quicker by themselves."""
_BLOCK = 2**18  # bytes of one tensor
_SHARED_BLOCK = 2**19  # with smaller blocks, threads mostly wait for the GIL
_MOST_SCHEDULES = 64

_Form = tuple[tuple[int, ...], DType]
_Key = tuple[slice, ...]


class _Call(NamedTuple):
    function: Callable[..., Any]
    operands: Sequence[int]
    result: int
    buffer: int | None
    """The number of the value that it stores its result in."""
    dead: Sequence[int]


def _run(calls: Sequence[_Call], values: list[Any]) -> None:
    for function, operands, result, buffer, dead in calls:
        if buffer is None:
            values[result] = function(*[values[at] for at in operands])
        else:
            values[result] = out = values[buffer]
            function(*[values[at] for at in operands], out=out)
        for at in dead:
            values[at] = None


class Routine:
    """A region's steps. It makes a schedule for each set of shapes and strides that it meets."""

    def __init__(
        self,
        ranks: Sequence[int],
        spares: Collection[int],
        steps: Sequence[tuple[Step, Sequence[int]]],
        outputs: Sequence[int],
    ) -> None:
        """Each input broadcasts to its rank in `ranks`. Inputs in `spares` may be overwritten."""
        self.ranks, self.spares, self.outputs = ranks, spares, outputs
        self.steps = {at: step for at, (step, _) in enumerate(steps, len(ranks))}
        last_uses = {x: at for at, (_, xs) in enumerate(steps, len(ranks)) for x in xs}
        self.calls = [
            _Call(
                step.kernel,
                xs,
                at,
                None,
                [x for x in xs if last_uses[x] == at and x not in outputs],
            )
            for at, (step, xs) in enumerate(steps, len(ranks))
        ]
        self._schedules: dict[object, _Schedule | None] = {}

    def run(self, *inputs: Array) -> Array | list[Array]:
        key = tuple([(x.shape, x.strides) for x in inputs])
        try:
            schedule = self._schedules[key]
        except KeyError:
            if len(self._schedules) >= _MOST_SCHEDULES:
                self._schedules.clear()
            schedule = self._schedules[key] = self._schedule(inputs)
        if schedule and schedule.is_cut:
            results = schedule.run(inputs)
        else:
            values = [*inputs, *self.steps, *(schedule.buffers(inputs) if schedule else ())]
            _run(schedule.calls if schedule else self.calls, values)
            results = [np.asarray(values[at]) for at in self.outputs]
        return results if len(results) > 1 else results[0]

    def with_full_ranks(self, inputs: Sequence[Array]) -> list[Array]:
        pairs = zip(inputs, self.ranks, strict=True)
        return [x[(None,) * (rank - x.ndim)] if x.ndim else x for x, rank in pairs]

    def _schedule(self, inputs: Sequence[Array]) -> _Schedule | None:
        """Plan the blocks, or give None if the steps share no leading axis or are too small."""
        arrays = self.with_full_ranks(inputs)
        length = max(len(x) for x in arrays if x.ndim)
        if not all(x.size for x in arrays) or math.prod(x.size for x in arrays) < LEAST:
            return None
        # Running the steps on zero rows shows each result's dtype and its other sizes.
        values: list[Any] = [x[:0] if x.ndim and len(x) == length else x for x in arrays]
        try:
            with np.errstate(all="ignore"):
                for call in self.calls:
                    is_total = self.steps[call.result].kind == "total"
                    operands = [values[at] for at in call.operands]
                    values.append(operands[0] if is_total else call.function(*operands))
        except BAD_CALL:
            return None
        results = values[len(arrays) :]
        if any(len(result) for result in results):
            return None
        forms = [(x.shape, x.dtype) for x in arrays]
        forms += [((length, *result.shape[1:]), result.dtype) for result in results]
        return _Schedule(self, arrays, forms)


class _Schedule:
    """Says how to cut inputs of given shapes and strides, and which buffer holds each result."""

    def __init__(self, routine: Routine, inputs: Sequence[Array], forms: Sequence[_Form]) -> None:
        self._routine, self._forms = routine, forms
        shapes = [forms[at][0] for at in routine.steps]
        depth = min(step.depth for step in routine.steps.values())
        while len({shape[:depth] for shape in shapes}) > 1:
            depth -= 1
        self._lead, self._order = shapes[0][:depth], list(range(depth))
        if all(len(shape) == depth for shape in shapes):  # follow an input's order in memory
            models = (x for x in inputs if x.shape == self._lead and not _is_broadcast(x))
            if (model := next(models, None)) is not None:
                self._order.sort(key=lambda axis: -abs(model.strides[axis]))
        self._places = np.argsort(self._order).tolist()
        """Where each leading axis comes in that order."""
        self._keys = functools.lru_cache(2)(self._cuts)
        widest = max(shapes, key=math.prod)
        self._width = widest[self._order[-1] if len(widest) == depth else -1]
        self._row_bytes = max(math.prod(shape[depth:]) * dtype.itemsize for shape, dtype in forms)
        self.is_cut = math.prod(self._lead) * self._row_bytes > 4 * _BLOCK
        self._owners: list[int] = []
        """For each buffer, the first value that it holds."""
        self._homes: dict[int, int] = {}
        """The buffer of each value that has one."""
        self.calls = self._assign_buffers(inputs)

    def _assign_buffers(self, inputs: Sequence[Array]) -> list[_Call]:
        """Give each call a buffer. A buffer is used again once its value is no longer needed."""
        routine, forms, homes = self._routine, self._forms, self._homes
        # A kernel may give a view of an operand, so its result keeps the operand alive.
        bases = {at: {at} for at in range(len(forms))}
        ends: dict[int, float] = {}
        for call in routine.calls:
            step = routine.steps[call.result]
            seen = set().union(*[bases[at] for at in call.operands])
            ends |= dict.fromkeys(seen, call.result)
            if not step.store and step.kind != "total":
                bases[call.result] = seen
        ends |= {base: math.inf for at in routine.outputs for base in bases[at]}
        self._owners += [
            at
            for at in routine.spares
            if inputs[at].shape[: len(self._lead)] == self._lead and inputs[at].flags.writeable
        ]
        holders, calls = list(self._owners), []
        for call in routine.calls:
            step, at = routine.steps[call.result], call.result
            if not step.store:
                calls.append(call)
                continue
            viewed = set().union(*[bases[x] - {x} for x in call.operands])
            in_place = set(call.operands) - viewed if step.kind == "elementwise" else set()
            free = [
                buffer
                for buffer, held in enumerate(holders)
                if forms[held] == forms[at]
                and (ends[held] < at or (ends[held] == at and held in in_place))
            ]
            if not free:
                free.append(len(holders))
                holders.append(at)
                self._owners.append(at)
            homes[at] = max(free, key=lambda buffer: ends[holders[buffer]])  # the last used
            holders[homes[at]] = at
            calls.append(call._replace(function=step.store, buffer=len(forms) + homes[at]))
        return calls

    def _empty(self, at: int, lead: Sequence[int]) -> Array:
        """An array for a value, with these leading sizes."""
        (shape, dtype), order = self._forms[at], self._order
        if order == sorted(order):
            return np.empty((*lead, *shape[len(lead) :]), dtype)
        return np.empty([lead[axis] for axis in order], dtype).transpose(self._places)

    def _whole(self, owner: int, inputs: Sequence[Array]) -> Array:
        return inputs[owner] if owner < len(inputs) else self._empty(owner, self._lead)

    def buffers(self, inputs: Sequence[Array]) -> list[Array]:
        """Make buffers of the full size, for a run that is not cut into blocks."""
        return [self._whole(owner, inputs) for owner in self._owners]

    def _cuts(self, block: int) -> tuple[list[_Key], int]:
        """Return each block's subscript, and the outermost axis on which it has several indices."""
        lead, cuts, size = self._lead, {}, self._row_bytes
        for axis in reversed(self._order):
            cuts[axis] = threads.even_slices(lead[axis], block // size)
            if size <= block or len(cuts) == 1:
                run_axis = axis
            size *= lead[axis]
        keys = itertools.product(*[cuts[axis] for axis in self._order])
        return [tuple([key[at] for at in self._places]) for key in keys], run_axis

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        routine, workers, first = self._routine, threads.count(), len(self._forms)
        keys, axis = self._keys(_BLOCK if workers == 1 else _SHARED_BLOCK)
        largest = [part.stop - part.start for part in keys[-1]]
        cut, repeated = self._sources(inputs, keys[-1], axis)
        is_in_c_order = self._order == sorted(self._order)
        transposed = [at for at, x in cut.items() if is_in_c_order and _is_transposed(x)]
        # Earlier steps may store their results in an output's memory, or in a spare input's.
        final = {self._homes.get(at) for at in routine.outputs}
        for buffer, owner in enumerate(self._owners):
            if buffer in final or owner < len(inputs):
                cut[first + buffer] = self._whole(owner, inputs)
        results = {at: cut[first + self._homes[at]] for at in routine.outputs if at in self._homes}
        totals = {at: step for at, step in routine.steps.items() if step.kind == "total"}
        copies = {
            at: self._whole(at, inputs) for at in routine.outputs if at not in (*results, *totals)
        }
        # Several parts for each thread even out their speeds, but each part has its own totals.
        count = workers if totals or workers == 1 else 4 * workers
        parts = threads.even_slices(len(keys), -(-len(keys) // count))
        sums = {at: _Total(step, *self._forms[at], len(parts)) for at, step in totals.items()}

        def run_part(number: int) -> None:
            scratch = repeated | {
                at: self._empty(owner, largest)
                for at, owner in enumerate(self._owners, first)
                if at not in cut
            }
            values: list[Any] = [None] * (first + len(self._owners))
            for key in keys[parts[number]]:
                corner = (*[slice(None)] * axis, slice(key[axis].stop - key[axis].start))
                values[: len(inputs)] = inputs
                for at, x in cut.items():
                    values[at] = x[key]
                for at in transposed:  # read in its own order, and turned within the cache
                    values[at] = np.ascontiguousarray(values[at].copy("K"))
                for at, x in scratch.items():
                    values[at] = x[corner]
                _run(self.calls, values)
                for at, whole in copies.items():
                    whole[key] = values[at]
                for at, total in sums.items():
                    total.add(number, key, values[at])

        calls_blas = any(step.kind == "rows" for step in routine.steps.values())
        with unbuffered_rows(self._width):
            threads.share(run_part, range(len(parts)), calls_blas)
        results |= copies | {at: total.result() for at, total in sums.items()}
        return [results[at] for at in routine.outputs]

    def _sources(
        self, inputs: Sequence[Array], largest: _Key, axis: int
    ) -> tuple[dict[int, Array], dict[int, Array]]:
        """Sort the inputs into those that are cut, and those whose block is always the same."""
        cut, repeated, outer = {}, {}, self._order[: self._order.index(axis) + 1]
        for at, x in enumerate(self._routine.with_full_ranks(inputs)):
            if not x.ndim:
                continue
            shape = (*self._lead, *x.shape[len(self._lead) :])
            spread = x if x.shape == shape else np.broadcast_to(x, shape)
            # NumPy broadcasts slowly along short rows, so it pays to write those out once.
            if self._width < LONG_ROW and all(x.shape[one] == 1 for one in outer):
                repeated[at] = self._empty(at, [part.stop - part.start for part in largest])
                repeated[at][...] = spread[largest]
            else:
                cut[at] = spread
        return cut, repeated


class _Total:
    """A sum or a mean across blocks. It is kept in float64, so that many blocks lose no digits."""

    def __init__(self, step: Step, shape: tuple[int, ...], dtype: DType, parts: int) -> None:
        """`shape` is that of the terms. Each part of the work adds to an array of its own."""
        self._step, self._shape, self._dtype = step, shape, dtype
        kept = [1 if axis in step.axes else size for axis, size in enumerate(shape)]
        self._sums = np.zeros((parts, *kept))

    def add(self, part: int, key: _Key, block_total: Array) -> None:
        place, weight = list(key), np.float64(1)
        for axis in self._step.axes:
            if axis < len(key):
                place[axis] = slice(None)
                weight *= (key[axis].stop - key[axis].start) / self._shape[axis]
        sums = self._sums[part][tuple(place)]
        sums += (block_total * weight if self._step.is_mean else block_total).reshape(sums.shape)

    def result(self) -> Array:
        total: Array = self._sums.sum(axis=0).astype(self._dtype)
        return total if self._step.keeps_axes else total.squeeze(self._step.axes)


def _is_transposed(x: Array) -> bool:
    """Whether the elements of a row lie further apart than those along another axis."""
    steps = [abs(stride) for size, stride in zip(x.shape, x.strides, strict=True) if size > 1]
    return any(0 < stride < steps[-1] for stride in steps)


def _is_broadcast(x: Array) -> bool:
    return any(size > 1 and not stride for size, stride in zip(x.shape, x.strides, strict=True))
