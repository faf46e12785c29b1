"""`ndops generate --stubs`: append the missing functions to the user's own files."""

from __future__ import annotations

import collections
import functools
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ..paths import relative_path
from ..problems import CommandError
from ..reading.sources import real_path
from ..rendering.layout import Group, lay_out
from ..writing.atomic_write import apply_changes, check_writable
from ..writing.changes import Change
from ..writing.ownership import Owner, normalized, owner
from .expected_functions import ExpectedFunction
from .user_modules import Modules

_IMPORTS = {
    "Any": "from typing import Any",
    "Literal": "from typing import Literal",
    "np": "import numpy as np",
    "ndops": "import ndops",
    "Slots": "from ndops.kernel_tools import Slots",
}


def signature(expected: ExpectedFunction) -> Group:
    parameters = [f"{name}: {kind}" for name, kind in expected.given.items()]
    return Group(f"def {expected.name}(", parameters, f") -> {expected.returns}:")


def append_stubs(missing: Sequence[ExpectedFunction], modules: Modules) -> dict[Path, list[str]]:
    """Returns the names that each file gained. What it held stays as it was, byte for byte."""
    by_file: dict[Path, dict[str, ExpectedFunction]] = collections.defaultdict(dict)
    file_for = functools.cache(lambda module: _file_for(module, modules))
    for expected in missing:
        if expected.module:
            wanted = by_file[file_for(expected.module)]
            # Ops that share a function can give it only what they all have.
            shared = wanted.get(expected.name, expected).given
            given = {name: kind for name, kind in shared.items() if name in expected.given}
            wanted[expected.name] = expected._replace(given=given)
    changes = []
    for file, wanted in by_file.items():
        old = file.read_bytes() if file.exists() else b""
        text = _text(list(wanted.values()), modules.bindings(file) if old else ())
        if old.strip():
            text = "\n" * max(0, 3 - _trailing_newlines(normalized(old))) + text
        if b"\r\n" in old:
            text = text.replace("\n", "\r\n")
        whole = old.decode(errors="surrogateescape") + text
        changes.append(Change(real_path(file), old if file.exists() else None, whole))
    for file in filter(Path.exists, by_file):
        check_writable(file)
    apply_changes(changes)
    return {file: list(wanted) for file, wanted in by_file.items()}


def _trailing_newlines(text: str) -> int:
    return len(text) - len(text.rstrip("\n"))


def _file_for(module: str, modules: Modules) -> Path:
    file = modules.own_file_of(module)
    if file is None:
        raise CommandError(f"{module} lies outside this project, so no stubs were written")
    if file.exists() and owner(file.name, normalized(file.read_bytes())) is not Owner.USER:
        raise CommandError(f"{relative_path(file)} is a generated file, so it cannot hold kernels")
    return file


def _text(functions: Sequence[ExpectedFunction], bound: Collection[str]) -> str:
    types = " ".join(
        kind for expected in functions for kind in (*expected.given.values(), expected.returns)
    )
    used = set(re.findall(r"\w+", types)) - set(bound)
    imports = "\n".join(statement for name, statement in _IMPORTS.items() if name in used)
    stubs = [
        f'{lay_out(signature(one))}\n    raise NotImplementedError("{one.name} is a stub")'
        for one in functions
    ]
    return "\n\n\n".join(filter(None, [imports, *stubs])) + "\n"
