"""An op's contract: the `shape` and `require` fields of its schema.

A shape such as "*batch t d" has a word for each axis or group of axes. The generator has turned the
arithmetic in those words, and the conditions, into functions. This module binds each name to a
size, and checks the tensors against them. In a graph a size may be free, and the checks that depend
on it are then left for the run.
"""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..values.specs import Shape, Size, TensorSpec, broadcast_shapes, fits, known_sizes, same_shape
from .kernel_functions import call_by_name, parameter_names
from .unknown import UNKNOWN, NotYetKnown, TensorOutline, has_unknown

_MOST_CALLS = 1024


class Unmet(ValueError):
    """A `require` does not hold."""


def need(holds: Any, condition: str) -> None:
    """Raise Unmet if a condition is false. It passes if the answer depends on a free size.

    A condition on the size of an optional tensor comes as a function. If that tensor is absent,
    only this condition is then skipped, and not those after it.
    """
    with contextlib.suppress(NotYetKnown):
        holds = holds() if callable(holds) else holds
    if holds is not UNKNOWN and not holds:
        raise Unmet(f"it requires {condition}")


class ListFacts(tuple[Any, ...]):
    """The shapes, or the dtypes, of a list of tensors."""

    __slots__ = ()


def fact_of(value: Any, attribute: str) -> object:
    """The shape or the dtype of an argument that may be absent, or a list."""
    if isinstance(value, list):
        return ListFacts([getattr(member, attribute) for member in value])
    return None if value is None else getattr(value, attribute)


class Solution(NamedTuple):
    outputs: Mapping[str, Shape | None]
    """The shape of each output that states one."""
    is_settled: bool
    """Whether the contract holds whatever the free sizes turn out to be."""


class Contract:
    def __init__(
        self,
        facts: Sequence[str],
        *,
        inputs: Mapping[str, str | None] = {},
        outputs: Mapping[str, str] = {},
        arithmetic: Mapping[str, Callable[..., Any]] = {},
        conditions: Callable[..., None] | None = None,
        forward: Callable[[], type] | None = None,
    ) -> None:
        """`facts` names the arguments of `check`, in order.

        Each is the name of an option, the name of a tensor for its shape, or `x.dtype` for a dtype.
        For a `_bp` op, `forward` returns the class of the op whose gradient it computes.
        """
        self.facts, self.inputs, self.outputs = facts, inputs, outputs
        self.arithmetic, self.conditions, self.forward = arithmetic, conditions, forward
        self.check: Callable[..., Solution] = functools.lru_cache(_MOST_CALLS)(self._check_facts)
        """Checks the facts of one call, and raises ValueError. It caches the calls that pass."""

    def check_arguments(self, arguments: Mapping[str, Any]) -> Solution:
        """Check arguments as a kernel receives them."""
        return self.check(*[self._fact(fact, arguments) for fact in self.facts])

    def solve(self, values: Mapping[str, Any]) -> Solution:
        """Check values as a shape rule receives them."""
        solution = _Solver(self, values).solution()
        if self.forward is None:
            return solution
        from .incoming_gradients import check_against  # it needs the shape rules, which need this

        is_settled = check_against(self.forward(), values)
        return Solution(solution.outputs, is_settled and solution.is_settled)

    def _fact(self, fact: str, arguments: Mapping[str, Any]) -> object:
        name, _, attribute = fact.partition(".")
        is_tensor = name in self.inputs
        return fact_of(arguments[name], attribute or "shape") if is_tensor else arguments[name]

    def _check_facts(self, *facts: Any) -> Solution:
        values = dict(zip(self.facts, facts, strict=True))
        for name in self.inputs:
            shape, dtype = values[name], values.get(f"{name}.dtype", ())
            if isinstance(shape, ListFacts):
                values[name] = list(map(TensorSpec, shape, dtype or [None] * len(shape)))
            elif shape is not None:
                values[name] = TensorSpec(shape, dtype)
        return self.solve(values)


class _Tensor(NamedTuple):
    name: str
    words: list[str]
    shape: Shape | None


class _Solver:
    def __init__(self, contract: Contract, values: Mapping[str, Any]) -> None:
        self._contract, self._is_settled = contract, True
        self._sizes: dict[str, Any] = {}
        """The size that each name is bound to, or None if it is free. `*batch` has a shape."""
        self._sources: dict[str, str] = {}
        """The tensor that gave each name its size."""
        self._values = {name: values[name] for name in contract.facts if "." not in name}
        for name, value in self._values.items():
            if name not in contract.inputs and value is not None:
                self._sizes[name] = None if isinstance(value, TensorSpec) else value
        self._options = set(self._sizes)

    def solution(self) -> Solution:
        tensors = list(self._tensors())
        pairs = [(tensor, *pair) for tensor in tensors for pair in self._word_size_pairs(tensor)]
        for tensor, word, size in sorted(pairs, key=lambda pair: self._check_order(*pair[1:])):
            agrees = self._axes_agree if is_several(word) else self._size_agrees
            if not agrees(tensor.name, word, size):
                raise self._shape_error(tensor)
        self._check_conditions()
        outputs = {name: self._output(name, text) for name, text in self._contract.outputs.items()}
        return Solution(outputs, self._is_settled)

    def _tensors(self) -> Iterator[_Tensor]:
        for name, text in self._contract.inputs.items():
            value = self._values[name]
            if text is not None and isinstance(value, list):
                for at, member in enumerate(value):
                    yield _Tensor(f"{name}[{at}]", text.split(), member.shape)
            elif text is not None and value is not None:
                yield _Tensor(name, text.split(), value.shape)

    def _word_size_pairs(self, tensor: _Tensor) -> list[tuple[str, Any]]:
        if tensor.shape is None:
            self._is_settled = False
            return [(word, None) for word in tensor.words]
        if (pairs := pair_with_sizes(tensor.words, tensor.shape)) is None:
            raise self._shape_error(tensor)
        return pairs

    def _check_order(self, word: str, size: object) -> tuple[bool, ...]:
        """A sort key for the order in which sizes are checked.

        Plain names come first, since they bind the sizes. `#name` comes next, with the axes of size
        1 last, since those bind nothing. Arithmetic comes last, since it uses the names.
        """
        may_be_one = word.startswith("#")
        return word in self._contract.arithmetic, may_be_one, may_be_one and size == 1

    def _axes_agree(self, source: str, word: str, axes: Shape | None) -> bool:
        name = word.lstrip("*")
        if name not in self._sizes:
            self._sizes[name], self._sources[name] = axes, source
            return True
        known = self._sizes[name]
        self._is_settled &= not any(one is None or None in one for one in (axes, known))
        try:
            merged = broadcast_shapes(known, axes) if word == "..." else same_shape(axes, known, "")
        except ValueError:
            return False
        self._sizes[name] = merged
        return True

    def _size_agrees(self, source: str, word: str, size: Size) -> bool:
        name = word.lstrip("#")
        if word.isdigit() or word in self._contract.arithmetic:
            return self._may_be_equal(size, self._value_of(word))
        if word == "_" or (word.startswith("#") and size == 1 and name in self._sizes):
            return True
        is_first, known = name not in self._sizes, self._sizes.get(name)
        if known is None:
            self._sizes[name], self._sources[name] = size, source
        return is_first or self._may_be_equal(size, known)

    def _may_be_equal(self, first: Size, second: Size) -> bool:
        self._is_settled &= first is not None and second is not None
        return fits((first,), (second,))

    def _scope(self, function: Callable[..., Any]) -> dict[str, object]:
        """What arithmetic or a condition is called with."""

        def outlined(value: object) -> object:
            if isinstance(value, list):
                return list(map(outlined, value))
            return TensorOutline(value) if isinstance(value, TensorSpec) else value

        def seen(name: str) -> object:
            if name in self._values and name not in self._sizes:
                return outlined(self._values[name])
            size = self._sizes.get(name)
            if isinstance(size, tuple) and name not in self._options:
                return [UNKNOWN if one is None else one for one in size]
            return UNKNOWN if size is None else size

        return {name: seen(name) for name in parameter_names(function) or ()}

    def _value_of(self, word: str) -> Any:
        if word.isdigit():
            return int(word)
        if word not in self._contract.arithmetic:
            return self._sizes.get(word.lstrip("*"))
        compute = self._contract.arithmetic[word]
        try:
            size = call_by_name(compute, self._scope(compute))
        except NotYetKnown:
            return None
        except ZeroDivisionError:
            raise ValueError(
                f"the size {word} divides by zero{self._sizes_used(compute)}"
            ) from None
        if size is not UNKNOWN and not isinstance(size, (int, np.integer)):
            raise ValueError(f"the size {word} is {size!r}, which is no integer")
        return None if size is UNKNOWN else int(size)

    def _check_conditions(self) -> None:
        if (conditions := self._contract.conditions) is None:
            return
        scope = self._scope(conditions)
        self._is_settled &= not any(map(has_unknown, scope.values()))
        try:
            call_by_name(conditions, scope)
        except NotYetKnown:
            pass  # the run checks this condition, and those after it
        except ZeroDivisionError:
            raise ValueError(
                f"its `require` divides by zero{self._sizes_used(conditions)}"
            ) from None
        except Unmet as unmet:
            words = re.findall(r"(?<![.\w])\w+", str(unmet))  # `x.size` names no size called `size`
            named = [word for word in words if word in self._sources]
            raise ValueError(f"{unmet}{self._where_clause(named)}") from None

    def _output(self, name: str, text: str) -> Shape | None:
        shape: list[Size] = []
        for word in text.split():
            if not is_several(word):
                shape.append(self._value_of(word))
            elif (axes := self._axes_of(word.lstrip("*"))) is None:
                return None
            else:
                shape += axes
        if any(size is not None and size < 0 for size in shape):
            raise ValueError(
                f"{name} would have a negative size: its shape {text!r} is {tuple(shape)}"
            )
        return tuple(shape)

    def _axes_of(self, name: str) -> Shape | None:
        """If only an absent argument has these axes, there are none."""
        axes: Shape | None = self._sizes.get(name, ())
        return known_sizes(self._values[name]) if axes is None and name in self._options else axes

    def _sizes_used(self, function: Callable[..., Any]) -> str:
        """The sizes that the function uses. The error goes on to list the arguments."""
        return self._where_clause(
            [name for name in parameter_names(function) or () if name in self._sources]
        )

    def _where_clause(self, names: Sequence[str]) -> str:
        """The end of an error message, such as ", where d is 4 in x"."""
        parts = [
            f"{name} {'must broadcast with' if name == '...' else 'is'} {self._sizes[name]}"
            + (f" in {self._sources[name]}" if name in self._sources else "")
            for name in dict.fromkeys(names)
            if self._sizes.get(name) is not None
        ]
        return f", where {' and '.join(parts)}" if parts else ""

    def _shape_error(self, tensor: _Tensor) -> ValueError:
        names: list[str] = []
        for word in tensor.words:
            compute = self._contract.arithmetic.get(word)
            is_own = self._sources.get(word.lstrip("#*")) == tensor.name
            names += (
                (parameter_names(compute) or ()) if compute else [word.lstrip("#*")] * (not is_own)
            )
        wanted, where = " ".join(tensor.words), self._where_clause(names)
        return ValueError(f'{tensor.name} must have shape "{wanted}"{where}, not {tensor.shape}')


def pair_with_sizes(words: Sequence[str], shape: Shape) -> list[tuple[str, Any]] | None:
    """Pair each word with its size, and `...` or `*batch` with its sizes. None for a wrong rank."""
    middle = next((at for at, word in enumerate(words) if is_several(word)), None)
    if middle is None:
        return list(zip(words, shape, strict=True)) if len(shape) == len(words) else None
    end = len(shape) - len(words) + middle + 1
    sizes = (*shape[:middle], shape[middle:end], *shape[end:])
    return list(zip(words, sizes, strict=True)) if end >= middle else None


def is_several(word: str) -> bool:
    return word == "..." or word.startswith("*")
