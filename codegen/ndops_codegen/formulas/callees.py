"""The ops that formulas call: the schema's own, the catalogue's, and those of dependencies."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterator, Sequence

from .. import naming
from ..model import CATALOGUE, Callee, Input, Module, Op, Package, Parameter, Result, ValueKind
from ..problems import did_you_mean
from .named_formulas import NamedFormula
from .syntax import FormulaError, bad_name


def callee_of(op: Op, package: str) -> Callee:
    inputs = [
        Input(one.name, _kind_of(one), one.required, one.is_keyword_only, one.many)
        for one in op.parameters
        if not one.is_variadic
    ]
    return Callee(
        Module(package, op.namespace),
        op.name,
        op.function_name,
        op.class_name,
        inputs,
        [Result(output.name, output.many, output.dtype) for output in op.outputs],
        len(inputs) < len(op.parameters),
        op.is_random,
        op.has_effects,
        *op.definition_size,
    )


def _kind_of(parameter: Parameter) -> str:
    if not parameter.is_tensor:
        return parameter.kind.value
    return ValueKind.TENSOR.value if parameter.dtypes.is_discrete else "data"


def call_error(callee: Callee, positional: int, keywords: Sequence[str]) -> FormulaError | None:
    """The error in calling the op with these arguments, or None if the call is valid."""
    names = [one.name for one in callee.inputs]
    limit = sum(not one.is_keyword_only for one in callee.inputs)
    name, given = callee.function_name, names[: min(positional, limit)]
    if positional > limit and not callee.is_variadic:
        hint = f"; give {', '.join(names[limit:])} by name" if names[limit:] else ""
        return bad_name(f"{name} takes {limit} positional arguments at most{hint}")
    for keyword in keywords:
        if keyword in given:
            return bad_name(f"{name} is given {keyword} twice")
        if keyword not in names:
            hint = did_you_mean(keyword, names)
            return bad_name(f"{name} is given {keyword} but has no such parameter{hint}")
        given.append(keyword)
    missing = [one.name for one in callee.inputs if one.is_required and one.name not in given]
    return bad_name(f"{name} needs {', '.join(missing)}") if missing else None


class Resolver:
    """Finds the op that a name calls: in the schema itself first, then in the catalogue."""

    def __init__(
        self, package: Package, catalogue: Callable[[], Package], left_out: Collection[str] = ()
    ) -> None:
        """`left_out` names the schema's own ops that are not in the package."""
        self._package, self._left_out = package, left_out
        self._catalogue = functools.cache(catalogue)
        self.checked = {op.name: op for op in package.ops}
        """The package's ops. Checking a definition can make its op a random one."""
        self.formulas: dict[str, NamedFormula] = {}

    def own_op(self, parts: Sequence[str]) -> Op | None:
        return next(_named(self._package, parts), None)

    def declares(self, name: str) -> bool:
        """Whether the schema has such an op, even one that is left out of the package."""
        return name in self._left_out or self.own_op([name]) is not None

    def options_of(self, config_name: str) -> list[str] | None:
        """The names of a config's options, or None if the schema has no such config."""
        for config in self._package.configs:
            if config.name == naming.class_name(config_name):
                return [option.name for option in config.parameters]
        return None

    def has_namespace(self, name: str) -> bool:
        packages = self._package, self._catalogue()
        return any(name in package.namespaces for package in packages)

    def candidates(self, parts: Sequence[str]) -> list[Callee]:
        """The ops that `name`, `namespace.name` or `package.namespace.name` may mean."""
        package, path = ".".join(parts[:-2]), ".".join(parts[-2:])
        if package in self._package.dependencies:
            ops = self._package.dependencies[package]
            if path not in ops:
                raise bad_name(f"{package} has no op {path}{did_you_mean(path, ops)}")
            return [ops[path]]
        if package not in ("", CATALOGUE):
            raise bad_name(
                f'to call the ops of {package}, write dependency: "{package}", and install it'
            )
        # While the catalogue itself is being checked, `self._catalogue()` is empty.
        may_be_own = not package or not self._catalogue().ops
        if own := list(_named(self._package, parts[-2:])) if may_be_own else []:
            return [self._own_callee(self.checked[op.name]) for op in own]
        if path in self._left_out:
            raise bad_name(f"it needs {path}, which include or exclude leaves out")
        return [callee_of(op, CATALOGUE) for op in self._catalogue_ops(parts[-2:])]

    def catalogue_op(self, path: str) -> Callee:
        """The catalogue's op, whatever the schema itself has of that name."""
        parts = path.split(".")
        op = next(_named(self._catalogue(), parts), None) or self.own_op(parts)
        assert op is not None
        return callee_of(op, CATALOGUE)

    def _catalogue_ops(self, parts: Sequence[str]) -> list[Op]:
        if found := list(_named(self._catalogue(), parts)):
            return found
        ops = (*self._package.ops, *self._catalogue().ops)
        known = [op.path for op in ops]
        if len(parts) == 1:
            known = [name for op in ops for name in (op.name, op.function_name, *op.aliases)]
            known += self.formulas
        name = ".".join(parts)
        raise bad_name(f"no op is named {name}{did_you_mean(name, known)}")

    def _own_callee(self, op: Op) -> Callee:
        """The catalogue's formulas call its own ops as any other package's do."""
        is_in_catalogue = op.is_in_catalogue and (
            not self._catalogue().ops or any(_named(self._catalogue(), op.path.split(".")))
        )
        return callee_of(op, CATALOGUE if is_in_catalogue else "")


def _named(package: Package, parts: Sequence[str]) -> Iterator[Op]:
    """A function's name comes first, since a legacy op may have it for its ND4J name."""
    functions = package.by_function_name.get(parts[-1], [])
    if len(parts) > 1:
        yield from (op for op in functions if len(parts) == 2 and op.namespace == parts[0])
        return
    modern = [op for op in functions if op.namespace != "legacy"]
    by_name = package.by_name.get(parts[0])
    is_exact = by_name is not None and by_name.name == parts[0] and by_name.namespace != "legacy"
    if len(modern) == 1 and not is_exact:
        yield modern[0]
    if by_name is not None:
        yield by_name
    elif len(modern) > 1:
        raise bad_name(f"write {' or '.join(op.path for op in modern)}")
    elif not modern:
        yield from functions
