"""A node of ONNX or TensorFlow, and how its inputs and attributes become a mapping's arguments."""

from __future__ import annotations

import collections.abc
import fnmatch
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...signature.descriptor import REQUIRED
from ...values import convert
from ...values.types import DType
from .mapping import Attribute, Mapping

DTypeReader = Callable[[Any], DType]
"""Gives the dtype that an attribute's value stands for."""


class ForeignNode(NamedTuple):
    """A node of another framework."""

    op_type: str
    """It includes the domain, as in `com.acme::Op`, unless that is the standard one."""
    name: str
    attributes: collections.abc.Mapping[str, object]
    """Numbers, strings, arrays and lists of them, or a format's own objects, such as subgraphs."""
    version: int = 0
    output_count: int | None = None


def arguments_for(
    mapping: Mapping, node: ForeignNode, inputs: Sequence[object], read_dtype: DTypeReader
) -> dict[str, object]:
    """The arguments of `mapping.convert`.

    An attribute that the mapping does not know is refused.
    """
    for name in sorted(node.attributes.keys() - {one.name for one in mapping.attributes}):
        if not any(fnmatch.fnmatchcase(name, pattern) for pattern in mapping.ignored):
            raise ValueError(f"its attribute {name} is not supported")
    attributes = {one.name: _read(one, node, read_dtype) for one in mapping.attributes}
    return by_name(mapping.inputs, inputs) | attributes


def _read(attribute: Attribute, node: ForeignNode, read_dtype: DTypeReader) -> object:
    value = node.attributes.get(attribute.name, attribute.default)
    if value is REQUIRED:
        raise ValueError(f"it lacks the attribute {attribute.name}")
    if value is None or attribute.kind == "any":
        return value
    readers: dict[str, Callable[[Any], object]] = {
        "bool": convert.boolean,
        "int": convert.integer,
        "float": convert.real,
        "str": _text,
        "dtype": read_dtype if attribute.name in node.attributes else convert.dtype,
        "tensor": np.asarray,
    }
    try:
        if attribute.kind in readers:
            value = readers[attribute.kind](value)
        else:
            value = list(convert.several(readers[attribute.kind[:-1]], value))
    except TypeError as error:
        raise ValueError(f"attribute {attribute.name}: {error}") from None
    if attribute.choices and value not in attribute.choices:
        supported = " or ".join(map(repr, attribute.choices))
        raise ValueError(f"{attribute.name}={value!r} is not supported, only {supported}")
    return value


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else convert.text(value)


def by_name(declared: Sequence[str], values: Sequence[object]) -> dict[str, object]:
    """Pair the values with the declared names. Several `*names` get equal numbers of values."""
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
