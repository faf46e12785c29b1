"""Find a user's modules, and the functions in them, by reading their source."""

from __future__ import annotations

import ast
import enum
import importlib.machinery
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..problems import Place
from ..reading.sources import real_path

# Decorators that leave a function's parameters as they are. Any other may change them.
_TRANSPARENT = {
    *("in_float32", "wider_on_overflow", "booleans_as_integers", "saturating"),
    *("cache", "lru_cache", "errstate", "jit", "njit"),
}
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Function(NamedTuple):
    node: _Definition
    file: Path

    @property
    def place(self) -> Place:
        return Place(str(self.file), self.node.lineno, self.node.col_offset + 1)

    @property
    def is_stub(self) -> bool:
        if isinstance(self.node, ast.Lambda):
            return False
        match self.node.body[1:] if ast.get_docstring(self.node) else self.node.body:
            case [ast.Raise(exc=ast.expr() as error)]:
                return _last_name(error) == "NotImplementedError"
            case [ast.Expr(value=ast.Constant(value=value))]:
                return value is Ellipsis
        return False


class NotFound(enum.Enum):
    """Why a function was not found in a module's source."""

    ABSENT = enum.auto()
    OPAQUE = enum.auto()
    """The name may be there, but only running the module would tell what it is."""


def import_root(package: Path) -> Path:
    """The folder that must be on the import path for `package` to be found."""
    return next(
        folder for folder in real_path(package).parents if not (folder / "__init__.py").is_file()
    )


class Modules:
    """The modules that a package at `output` can import, given the project's `roots`."""

    def __init__(self, output: Path, roots: Sequence[Path]) -> None:
        self._output = real_path(output)
        self._roots = [import_root(output), *map(real_path, roots)]
        self._files: dict[tuple[str, Path | None], Path | None] = {}
        self._bindings: dict[Path, dict[str, list[ast.AST]]] = {}
        self.unparsable: dict[Place, str] = {}

    def file_of(self, module: str, package: Path | None = None) -> Path | None:
        """A relative name starts from `package`, or else from the generated one."""
        if (module, package) not in self._files:
            places = self._stems(module, package, [*self._roots, *map(Path, sys.path)])
            self._files[module, package] = next(filter(None, map(_module_file, places)), None)
        return self._files[module, package]

    def own_file_of(self, module: str) -> Path | None:
        """Where the module is in the project, or should be made. None if it is installed."""
        stems = self._stems(module, None, self._roots)
        found = next(filter(None, map(_module_file, stems)), None)
        if found or self.file_of(module):
            return found
        stem = next((stem for stem in stems if stem.parent.is_dir()), stems[0])
        return stem.with_name(f"{stem.name}.py")

    def _stems(self, module: str, package: Path | None, roots: Sequence[Path]) -> list[Path]:
        name = module.lstrip(".")
        if name != module:
            ups = [".."] * (len(module) - len(name) - 1)
            roots = [real_path((package or self._output).joinpath(*ups))]
        return [root.joinpath(*name.split(".")) for root in roots]

    def look_up(self, module: str, name: str) -> Function | NotFound:
        if module in sys.builtin_module_names:
            return NotFound.OPAQUE
        file = self.file_of(module)
        return self._in_file(file, name, frozenset()) if file else NotFound.ABSENT

    def bindings(self, file: Path) -> dict[str, list[ast.AST]]:
        """What each name may be bound to once the module has run. Star imports are under "*"."""
        if file not in self._bindings:
            self._bindings[file] = {}
            _collect(self._statements(file), self._bindings[file], is_certain=True)
        return self._bindings[file]

    def _statements(self, file: Path) -> list[ast.stmt]:
        anything = ast.parse("def __getattr__(name): ...").body
        if file.suffix != ".py":
            return anything
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(file.read_bytes()).body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line, column = getattr(error, "lineno", 0), getattr(error, "offset", 0)
            place = Place(str(file), line or 0, column or 0)
            self.unparsable[place] = str(getattr(error, "msg", error))
            return anything

    def _in_file(
        self, file: Path, name: str, seen: frozenset[tuple[Path, str]]
    ) -> Function | NotFound:
        if (file, name) in seen:
            return NotFound.OPAQUE
        seen |= {(file, name)}
        bindings = self.bindings(file)
        match bindings.get(name):
            case None:
                for star in reversed(bindings.get("*", [])):
                    found = self._imported(file, star, name, seen)
                    if found is not NotFound.ABSENT:
                        return found
                return NotFound.OPAQUE if "__getattr__" in bindings else NotFound.ABSENT
            case [ast.FunctionDef() | ast.AsyncFunctionDef() as node]:
                is_plain = all(_last_name(used) in _TRANSPARENT for used in node.decorator_list)
                return Function(node, file) if is_plain else NotFound.OPAQUE
            case [ast.Lambda() as node]:
                return Function(node, file)
            case [ast.Name(id=other)]:
                found = self._in_file(file, other, seen)
            case [ast.ImportFrom(names=[alias]) as node]:
                found = self._imported(file, node, alias.name, seen)
            case _:
                found = NotFound.OPAQUE
        return NotFound.OPAQUE if found is NotFound.ABSENT else found  # a builtin, or a submodule

    def _imported(
        self, file: Path, node: ast.AST, name: str, seen: frozenset[tuple[Path, str]]
    ) -> Function | NotFound:
        assert isinstance(node, ast.ImportFrom)
        source = self.file_of("." * node.level + (node.module or ""), file.parent)
        return self._in_file(source, name, seen) if source else NotFound.OPAQUE


def _module_file(stem: Path) -> Path | None:
    suffixes = (*importlib.machinery.EXTENSION_SUFFIXES, ".py")
    files = (stem / "__init__.py", *(Path(f"{stem}{suffix}") for suffix in suffixes))
    return next(filter(Path.is_file, files), None)


def _last_name(expression: ast.expr) -> str:
    """`errstate` for `np.errstate(all="ignore")`."""
    named = expression.func if isinstance(expression, ast.Call) else expression
    return ast.unparse(named).rpartition(".")[2]


def _collect(nodes: Sequence[ast.AST], found: dict[str, list[ast.AST]], is_certain: bool) -> None:
    """A binding under an `if` or a `try` joins the earlier ones; any other replaces them."""
    for node in nodes:
        bound = list(_bound_by(node))
        for name, value in bound:
            earlier = [] if is_certain and name != "*" else found.get(name, [])
            found[name] = [*earlier, value]
        if not bound:
            _collect(list(ast.iter_child_nodes(node)), found, is_certain=False)


def _bound_by(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name, node
        case ast.Import():
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], node
        case ast.ImportFrom():
            for alias in node.names:
                yield alias.asname or alias.name, ast.ImportFrom(node.module, [alias], node.level)
        case ast.Assign() if all(isinstance(target, ast.Name) for target in node.targets):
            for target in node.targets:
                yield ast.unparse(target), node.value
        case ast.AnnAssign(target=ast.Name(id=name)):
            yield (name, node.value) if node.value else ("", node)
        case ast.Name(ctx=ast.Store()):
            yield node.id, ast.Pass()
        case ast.Name(id="globals" | "setattr" | "exec"):
            yield "__getattr__", node  # the module may make any name
