"""The modules that generated code loads on first use: kernels, and the namespaces of formulas."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from .. import naming
from ..formulas.bodies import Module
from ..model import Op
from .layout import Code, call, literal


def namespace_aliases(modules: Iterable[Module]) -> dict[str, str]:
    return {module.path: module.alias for module in sorted(modules)}


def kernel_aliases(ops: Sequence[Op]) -> dict[str, str]:
    modules = sorted({op.kernel_module for op in ops} - {""})
    stems = {module: naming.function_name(module.rpartition(".")[2]) for module in modules}
    wishes = [
        (module, f"_{stem.removesuffix('kernels').rstrip('_')}_kernels".replace("__", "_"))
        for module, stem in stems.items()
    ]
    return naming.settle(wishes)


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
