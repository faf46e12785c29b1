"""A whole checked schema."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field

from ..reading.node import Node
from .arguments import Parameter
from .interface import Interface
from .op import Op


@dataclass(frozen=True)
class Config:
    """A group of options that several ops share."""

    name: str
    namespace: str
    doc: str
    parameters: tuple[Parameter, ...]


@dataclass(frozen=True)
class PackageOptions:
    """What a project says about its package, apart from the schema."""

    include: tuple[str, ...] = ()
    """Globs of the schema names to keep. With none, all are kept."""
    exclude: tuple[str, ...] = ()
    doc: str = ""
    header: str = ""
    """Text for a comment at the top of each module, such as a licence."""
    version: str = ""
    extras: str = ""
    """A module of the user's, whose public names the package exports too."""


@dataclass(frozen=True)
class Package:
    """A whole checked schema, from which one Python package is generated."""

    ops: tuple[Op, ...]
    """Sorted by name."""
    configs: tuple[Config, ...] = ()
    options: PackageOptions = PackageOptions()
    mappings: dict[str, list[Node]] = field(default_factory=dict)
    """The mappings that the schema holds, by format. The package `mappings` checks them."""
    dependencies: dict[str, Interface] = field(default_factory=dict)

    @functools.cached_property
    def by_name(self) -> dict[str, Op]:
        """Each op under its name, its aliases and its former names."""
        others = {
            name: op
            for op in self.ops
            for name in (*op.aliases, *(former.name for former in op.former_names))
        }
        return others | {op.name: op for op in self.ops}

    @functools.cached_property
    def by_function_name(self) -> dict[str, list[Op]]:
        found: dict[str, list[Op]] = {}
        for op in self.ops:
            found.setdefault(op.function_name, []).append(op)
        return found

    @functools.cached_property
    def namespaces(self) -> dict[str, list[Op]]:
        """The ops of each namespace. One may hold only configs or former names."""
        names = {op.namespace for op in self.ops} | {config.namespace for config in self.configs}
        names |= {former.namespace for op in self.ops for former in op.former_names}
        found: dict[str, list[Op]] = {name: [] for name in sorted(names)}
        for op in sorted(self.ops, key=lambda op: op.function_name):
            found[op.namespace].append(op)
        return found
