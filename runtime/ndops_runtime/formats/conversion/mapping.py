"""A foreign node, and the mapping that takes its inputs and attributes."""

from __future__ import annotations

import collections.abc
import fnmatch
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...formulas.weak_values import firm
from ...signature.descriptor import REQUIRED
from ...values import convert
from ...values.types import DType

DTypeReader = Callable[[Any], DType]
"""Gives the dtype that an attribute's value stands for."""


class Foreign(NamedTuple):
    """A node of another framework."""

    op_type: str
    """With its domain, as in `com.acme::Op`, unless that is the standard one."""
    name: str
    attributes: collections.abc.Mapping[str, object]
    """Numbers, strings, arrays and lists of them, or what a reader hands its own functions."""
    version: int = 0
    output_count: int | None = None


class Attribute(NamedTuple):
    name: str
    kind: str
    default: object = REQUIRED
    choices: tuple[object, ...] = ()

    def read(self, node: Foreign, read_dtype: DTypeReader) -> object:
        value = node.attributes.get(self.name, self.default)
        if value is REQUIRED:
            raise ValueError(f"it lacks the attribute {self.name}")
        if value is None or self.kind == "any":
            return value
        readers: dict[str, Callable[[Any], object]] = {
            "bool": convert.boolean,
            "int": convert.integer,
            "float": convert.real,
            "str": _text,
            "dtype": read_dtype if self.name in node.attributes else convert.dtype,
            "tensor": np.asarray,
        }
        try:
            if self.kind in readers:
                value = readers[self.kind](value)
            else:
                value = list(convert.several(readers[self.kind[:-1]], value))
        except TypeError as error:
            raise ValueError(f"attribute {self.name}: {error}") from None
        if self.choices and value not in self.choices:
            supported = " or ".join(map(repr, self.choices))
            raise ValueError(f"{self.name}={value!r} is not supported, only {supported}")
        return value


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else convert.text(value)


class Mapping(NamedTuple):
    """What the generator makes of a mapping in the schema."""

    names: tuple[str, ...]
    convert: Callable[..., object]
    since: int = 0
    until: int | None = None
    inputs: tuple[str, ...] = ()
    """Each is `name`, `name?` if it is optional, or `*name` if it takes several."""
    outputs: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    attributes: tuple[Attribute, ...] = ()

    def converted(self, **arguments: object) -> Any:
        return firm(self.convert(**arguments))

    def holds_for(self, version: int) -> bool:
        return self.since <= version and (self.until is None or version <= self.until)

    def arguments(
        self, node: Foreign, inputs: Sequence[object], read_dtype: DTypeReader
    ) -> dict[str, object]:
        """What `convert` takes for this node. An attribute that it would not read is refused."""
        for name in sorted(node.attributes.keys() - {one.name for one in self.attributes}):
            if not any(fnmatch.fnmatchcase(name, pattern) for pattern in self.ignored):
                raise ValueError(f"its attribute {name} is not supported")
        attributes = {one.name: one.read(node, read_dtype) for one in self.attributes}
        return by_name(self.inputs, inputs) | attributes


def by_name(declared: Sequence[str], values: Sequence[object]) -> dict[str, object]:
    """The values by their declared names. Several that take many have equal shares."""
    lists = sum(name.startswith("*") for name in declared)
    share, surplus = divmod(max(len(values) - len(declared) + lists, 0), lists or 1)
    if surplus or (not lists and any(value is not None for value in values[len(declared) :])):
        raise ValueError(f"it has {len(values)} inputs, but takes {', '.join(declared) or 'none'}")
    named: dict[str, object] = {}
    remaining = iter(values)
    for name in declared:
        if name.startswith("*"):
            named[name[1:]] = [next(remaining) for _ in range(share)]
            continue
        value = named[name.rstrip("?")] = next(remaining, None)
        if value is None and not name.endswith("?"):
            raise ValueError(f"it lacks the input {name}")
    return named
