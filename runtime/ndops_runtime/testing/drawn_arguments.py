"""Make up an op's arguments: options, sizes for the words of its shapes, and elements."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..signature.descriptor import REQUIRED, Descriptor, Parameter
from ..signature.kernel_functions import parameter_names
from ..values.types import Array

_MOST_ELEMENTS = 200_000
_SMALL_SIZES = (2, 3, 4, 5, 6, 7)
_LARGER_SIZES = (2, 3, 4, 6, 8, 9, 12, 16, 24, 32, 64, 128, 256, 512, 1024)
_OPTIONS: Mapping[str, tuple[Any, ...]] = {
    "integer": (2, 3, 1, 4, 0, -1, 6, 8, 16),
    "real": (0.3, 0.7, 1.7, 0.1, 2.5, -0.6, 12.0),
    "boolean": (False, True),
    "dtype": ("float64", "float32", "int64"),
}
_FLOAT_STYLES = ("signed", "fractions", "above one", "ascending", "definite", "probabilities")
_INTEGER_STYLES = ("bits", "positive", "small", "ascending", "zeros")


class Case(NamedTuple):
    """What one drawn call is meant to cover."""

    words: str
    options: Mapping[str, Any] = {}
    given: frozenset[str] = frozenset()
    """Parameters that get a drawn value, though they have a default."""
    batch_rank: int = 1
    """How many axes `...` and `*batch` stand for."""
    broadcast: int = 0
    """From 1 to 3, for one of three ways in which inputs broadcast."""
    has_ones: bool = False
    largest: float = 3
    """The bound of signed elements."""


def values_of(parameter: Parameter) -> tuple[Any, ...]:
    """What an option, or an item of it, may be. Empty if nothing can be guessed, as for a text."""
    kind = "real" if parameter.kind == "scalar" else parameter.kind
    return tuple(filter(None, parameter.choices)) or _OPTIONS.get(kind, ())


def _numbers_in(descriptor: Descriptor) -> list[float]:
    """Numbers near the op's defaults and its conditions' constants, as in `rate >= 8000`."""
    conditions = descriptor.contract and descriptor.contract.conditions
    found = [parameter.default for parameter in descriptor.parameters]
    found += conditions.__code__.co_consts if conditions else ()
    return [
        near
        for number in found
        if type(number) in (int, float) and abs(number) < 1e9
        for near in (number, number + 1, 2 * number, number / 2)
    ]


class Attempt:
    """One try at drawing a call for a case. Later tries use less usual sizes and values."""

    def __init__(
        self,
        descriptor: Descriptor,
        case: Case,
        number: int,
        turn: int,
        random: np.random.Generator,
    ) -> None:
        """`number` counts the earlier tries, and `turn` those that met the op's conditions."""
        self._descriptor, self._case, self._random = descriptor, case, random
        self._number, self._turn, self._contract = number, turn, descriptor.contract
        self._pool: tuple[int, ...] = _SMALL_SIZES
        self._hints = _numbers_in(descriptor) if number >= 40 or turn >= 20 else None
        if self._hints is not None:
            hinted = [size for size in self._hints if isinstance(size, int) and size > 1]
            self._pool = (*_LARGER_SIZES[: 4 + max(number // 40, turn // 6)], *hinted)
        # Sizes differ for as long as they can, since equal ones hide a mix-up of axes.
        self._unused = random.permutation(sorted(set(self._pool))).tolist()
        if number >= 80 + 8 * turn:
            self._unused, self._pool = [], (1, *self._pool)
        self._sizes = defaultdict[str, Any](self._fresh_size)
        """The value of each option, and the size or the sizes that each name stands for."""
        self._seen: Counter[str] = Counter()

    def _pick(self, values: tuple[Any, ...]) -> Any:
        return values[self._random.integers(len(values))]

    def arguments(self) -> dict[str, Any]:
        """They may yet break a condition. Raises ValueError if an input would be empty or huge."""
        parameters, list_length = self._descriptor.parameters, self._pick((2, 3))
        drawn = [
            one for one in parameters if one.default is REQUIRED or one.name in self._case.given
        ]
        arguments = {one.name: self._option(one) for one in drawn if one.kind != "tensor"}
        arguments |= self._case.options
        self._sizes |= {
            one.name: value
            for one in parameters
            if (value := arguments.get(one.name, one.default)) not in (None, REQUIRED)
        }
        shapes = {
            one.name: [self._shape(one) for _ in range(list_length if one.many else 1)]
            for one in drawn
            if one.kind == "tensor"
        }
        for parameter in map(self._descriptor.parameter, shapes):
            arrays = [self._array(parameter, shape) for shape in shapes[parameter.name]]
            arguments[parameter.name] = arrays if parameter.many else arrays[0]
        return arguments

    def _option(self, parameter: Parameter) -> Any:
        values = values_of(parameter)[: 2 + self._number // 4] or (None,)
        if (
            self._hints
            and parameter.kind in ("integer", "real", "scalar")
            and not parameter.choices
        ):
            values += tuple(
                one for one in self._hints if parameter.kind != "integer" or type(one) is int
            )
        if not (parameter.many or parameter.width):
            return self._pick(values)
        usual = len(parameter.default) if isinstance(parameter.default, tuple) else 0
        length = parameter.width or usual or self._pick((2, 3, 1, 4)[: 1 + self._number // 2])
        return tuple(self._pick(values) for _ in range(length))

    def _shape(self, parameter: Parameter) -> tuple[int, ...]:
        text = self._contract.inputs.get(parameter.name) if self._contract else None
        if text is None:
            return (4, 4) if self._number < 24 else self._pick(((4, 4), (4,), (), (2, 4, 4, 4)))
        shape = tuple(size for word in text.split() for size in self._axes(word))
        if not 0 < math.prod(shape) <= _MOST_ELEMENTS:
            raise ValueError(f"{parameter.name} would have the shape {shape}")
        return shape

    def _axes(self, word: str) -> tuple[int, ...]:
        assert self._contract is not None
        if word.isdigit():
            return (int(word),)
        if word == "_":
            return (self._fresh_size(),)
        if compute := self._contract.arithmetic.get(word):
            return (compute(*[self._sizes[name] for name in parameter_names(compute) or ()]),)
        if word != "..." and not word.startswith("*"):
            size = self._sizes[word.lstrip("#")]
            is_one = word.startswith("#") and self._case.broadcast and self._takes_turn(word)
            return (1 if is_one else size,)
        name = word.lstrip("*")
        if name not in self._sizes:
            self._sizes[name] = [self._pick((2, 3)) for _ in range(self._case.batch_rank)]
        sizes = tuple(self._sizes[name])
        if word == "..." and self._case.broadcast and self._takes_turn(word):
            return sizes[1:] if self._case.broadcast == 3 else (*sizes[:-1], 1)
        return sizes

    def _takes_turn(self, word: str) -> bool:
        """Of the inputs that have a word, every second one broadcasts."""
        self._seen[word] += 1
        return (self._seen[word] + self._case.broadcast) % 2 == 0

    def _fresh_size(self) -> int:
        if self._case.has_ones and self._random.random() < 0.7:
            return 1
        return int(self._unused.pop() if self._unused else self._pick(self._pool))

    def _array(self, parameter: Parameter, shape: tuple[int, ...]) -> Array:
        """Random elements for an input.

        Each run of the op gets the next style, such as "fractions".
        """
        turn = self._turn
        if parameter.dtypes == "booleans":
            # Each row of a mask keeps most of its elements, since few ops can do with none.
            places = np.argsort(self._random.random(shape or (1,))).reshape(shape)
            return np.asarray(places % 4 != 1)
        if parameter.dtypes == "strings":
            return np.asarray(self._random.choice(["a", "bc", "d e"], shape))
        is_mixed = turn >= len(_FLOAT_STYLES)
        may_be_integers = parameter.dtypes in ("any", "numbers", "numbers_or_booleans")
        if parameter.dtypes in ("indices", "integers") or (
            is_mixed and may_be_integers and self._pick((True, False))
        ):
            return np.asarray(self._integers(_INTEGER_STYLES[turn % len(_INTEGER_STYLES)], shape))
        return np.asarray(
            self._floats(self._pick(_FLOAT_STYLES) if is_mixed else _FLOAT_STYLES[turn], shape)
        )

    def _integers(self, style: str, shape: tuple[int, ...]) -> Any:
        low, high = {"bits": (0, 2), "positive": (1, 3), "zeros": (0, 1)}.get(style, (0, 3))
        values = self._random.integers(low, high, shape)
        return np.sort(values) if style == "ascending" and shape else values

    def _floats(self, style: str, shape: tuple[int, ...]) -> Any:
        values = np.asarray(self._random.uniform(0.1, 0.9, shape))
        match style:
            case "signed":
                return self._case.largest * values**2 * self._random.choice([-1, 1], shape)
            case "above one":
                return 1 + 2 * values
            case "ascending" if shape:
                return np.cumsum(values, axis=-1)
            case "probabilities" if shape:
                return values / values.sum(axis=-1, keepdims=True)
            case "definite" if len(shape) > 1 and shape[-1] == shape[-2]:
                return values @ np.swapaxes(values, -1, -2) + np.eye(shape[-1])
        return values
