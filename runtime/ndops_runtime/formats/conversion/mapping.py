"""A mapping of the schema, as the generated code hands it to a conversion."""

from __future__ import annotations

import collections
import importlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...formulas.weak_values import without_weak_mark
from ...signature.descriptor import REQUIRED


class Attribute(NamedTuple):
    """An option that a mapping reads as a plain value."""

    name: str
    kind: str
    default: object = REQUIRED
    choices: tuple[object, ...] = ()


class Mapping(NamedTuple):
    """How to convert the ops in `names`. `convert` takes the inputs and attributes by keyword."""

    names: tuple[str, ...]
    convert: Callable[..., object]
    since: int = 0
    until: int | None = None
    inputs: tuple[str, ...] = ()
    """Each is `name`, `name?` if it is optional, or `*name` if it takes several."""
    outputs: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    is_recorded: bool = False
    """Whether an import records the foreign node, as `node_records.py` describes."""

    @property
    def parameter_names(self) -> list[str]:
        return [name.strip("*?") for name in self.inputs] + [one.name for one in self.attributes]

    def converted(self, **arguments: object) -> Any:
        return without_weak_mark(self.convert(**arguments))

    def holds_for(self, version: int) -> bool:
        return self.since <= version and (self.until is None or version <= self.until)


def mappings_in(*modules: str) -> dict[str, list[Mapping]]:
    """The mappings that these generated modules hold, in order, by the name of their op."""
    found = collections.defaultdict(list)
    for module in modules:
        for mapping in importlib.import_module(module).MAPPINGS:
            for name in mapping.names:
                found[name].append(mapping)
    return dict(found)


def flatten_results(results: object) -> Iterator[object]:
    """A mapping's results one by one, with nested lists opened and None left out."""
    if isinstance(results, (list, tuple)):
        for result in results:
            yield from flatten_results(result)
    elif results is not None:
        yield results
