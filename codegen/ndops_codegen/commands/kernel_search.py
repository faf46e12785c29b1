"""Tell which kernels are not written yet, without running any of the user's code."""

import importlib.machinery
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ..model import Op, Package


def unwritten(package: Package, output: Path, schemas: Sequence[Path]) -> list[Op]:
    """The ops that name a kernelModule in which their function is not to be found."""
    roots = [Path.cwd(), *output.absolute().parents, *(each.absolute().parent for each in schemas)]
    modules = {op.kernel_module for op in package.ops} - {""}
    sources = {module: _source(module, output, [*map(str, roots), *sys.path]) for module in modules}
    names = {module: _names(source) for module, source in sources.items()}
    return [
        op
        for op in package.ops
        if op.kernel_module and not {op.function_name, "*"} & names[op.kernel_module]
    ]


def _names(source: str) -> set[str]:
    """What a module defines, assigns or imports at its top."""
    names = set(re.findall(r"^(?:def\s+)?(\w+)\s*[(=:\[]", source, re.MULTILINE))
    names.update(
        name
        for chain in re.findall(r"^(?:\w+ *= *)+", source, re.MULTILINE)
        for name in re.findall(r"\w+", chain)
    )
    for listed in re.findall(r"^from\s+\S+\s+import\s+(\([^)]*\)|.*)", source, re.MULTILINE):
        names.update(re.findall(r"(\w+\b|\*)(?!\s+as\b)", listed))
    return names


def _source(module: str, output: Path, roots: list[str]) -> str:
    name = module.lstrip(".")
    if name != module:
        roots = [str(output.absolute().joinpath(*[".."] * (len(module) - len(name) - 1)).resolve())]
    parts = name.split(".")
    for root in roots:
        stem = Path(root, *parts)
        for file in (stem.with_suffix(".py"), stem / "__init__.py"):
            if file.is_file():
                return file.read_text(encoding="utf-8", errors="replace")
        if any(
            stem.with_name(stem.name + suffix).is_file()
            for suffix in importlib.machinery.EXTENSION_SUFFIXES
        ):
            return "from compiled import *"
    return ""
