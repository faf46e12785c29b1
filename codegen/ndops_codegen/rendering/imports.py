"""What generated code imports: the types in its signatures, and modules that load on first use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .. import naming
from ..model import Module, Op
from .layout import Code, call, literal
from .type_tree import BUILTINS, Basic, unshadowed

_FROM_TYPING = frozenset((Basic.ANY, Basic.LITERAL))
_NEVER_IMPORTED = BUILTINS | {Basic.NONE, Basic.MORE}


class TypeImports(NamedTuple):
    """The items of three import statements."""

    builtins: str
    typing: list[str]
    runtime: list[str]


def type_imports(used: frozenset[str], shadowed: frozenset[str]) -> TypeImports:
    def item(name: str) -> str:
        return f"{name} as {unshadowed(name, shadowed)}" if name in shadowed else name

    return TypeImports(
        item("builtins") if used & shadowed & BUILTINS else "",
        [item(name) for name in sorted(used) if name in _FROM_TYPING],
        [item(name) for name in sorted(used - _FROM_TYPING - _NEVER_IMPORTED)],
    )


def namespace_aliases(modules: Iterable[Module]) -> dict[str, str]:
    return {module.path: module.alias for module in sorted(modules)}


def kernel_aliases(ops: Sequence[Op]) -> dict[str, str]:
    modules = sorted({module for op in ops for module in op.python_modules})
    stems = {module: naming.function_name(module.rpartition(".")[2]) for module in modules}
    wishes = [
        (module, f"_{stem.removesuffix('kernels').rstrip('_')}_kernels".replace("__", "_"))
        for module, stem in stems.items()
    ]
    return naming.distinct_names(wishes)


def lazy_imports(modules: Mapping[str, str], further_up: str = "") -> list[tuple[str, Code]]:
    """For each module: the import that type checkers see, and the lazy one that runs."""
    imports: list[tuple[str, Code]] = []
    for module, alias in modules.items():
        statement = f"import {module} as {alias}"
        if module.startswith("."):
            module = further_up + module
            path = module.lstrip(".")
            parent, _, last = path.rpartition(".")
            statement = f"from {module.removesuffix(path)}{parent} import {last} as {alias}"
        imports.append(
            (statement, call(f"{alias} = _rt.LazyModule", literal(module), "__package__"))
        )
    return imports
