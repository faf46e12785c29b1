"""Check a schema as a whole, and settle the names that its ops compete for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .. import naming
from ..model import Config, Op, Package
from ..problems import Place, Report
from ..reading.node import Node
from . import signature
from .arguments import checked_name
from .formulas import Resolver
from .gradients import with_checked_gradient
from .ops import build_op, declared_arguments, namespace_of
from .signature import Declared


def build_package(
    files: Sequence[Node], catalogue: Callable[[], Package], report: Report
) -> Package:
    """The model of a schema. It is fit to render only if `report` has no errors."""
    groups, configs = _configs(files, report)
    ops: dict[str, Op] = {}
    for file in files:
        for node in file.all("opList"):
            op = build_op(node, file, groups, catalogue, report)
            if op.name in ops and op.name:
                message = f"op {op.name!r} is already declared at {ops[op.name].place}"
                report.add(node.at("name"), "duplicate-op", message)
            ops.setdefault(op.name, op)
    if files and not ops and not report.errors:
        report.add(files[0].place, "unreadable", "the schema has no opList block")
    named = _settle_names([ops[name] for name in sorted(ops)], configs, report)
    package = Package(tuple(_inherit_aliases(named)), configs)
    _check_other_names(package, report)
    resolver = Resolver(package, catalogue)
    checked = (with_checked_gradient(op, resolver, report) for op in package.ops)
    return replace(package, ops=tuple(checked))


def _configs(
    files: Sequence[Node], report: Report
) -> tuple[dict[str, list[Declared]], tuple[Config, ...]]:
    groups: dict[str, list[Declared]] = {}
    configs: dict[str, Config] = {}
    for file in files:
        for node in file.all("config"):
            name = checked_name(node, "config", report)
            class_name = naming.class_name(name)
            if class_name in configs:
                report.add(
                    node.at("name"), "duplicate-op", f"config {class_name} is already declared"
                )
            groups[name] = declared_arguments(node, report)
            options = [each for _, each in groups[name] if not each.implied and each.kind.is_option]
            parameters = signature.order_and_name(name, signature.merge_namesakes(options), report)
            namespace = namespace_of(file, file, "base", report)
            configs[class_name] = Config(class_name, namespace, node.text("doc"), tuple(parameters))
    return groups, tuple(configs[name] for name in sorted(configs))


def _settle_names(ops: list[Op], configs: Sequence[Config], report: Report) -> list[Op]:
    classes = naming.settle((op.name, op.class_name) for op in ops)
    by_namespace = defaultdict(list)
    for op in ops:
        by_namespace[op.namespace].append(op)
    functions: dict[str, str] = {}
    results: dict[str, str] = {}
    for namespace, members in by_namespace.items():
        taken = [config.name for config in configs if config.namespace == namespace]
        functions |= naming.settle((op.name, op.function_name) for op in members)
        results |= naming.settle(
            ((op.name, op.result_name) for op in members if op.result_name), taken
        )
    for op in ops:
        function, cls = functions[op.name], classes[op.name]
        is_wished = function == op.function_name
        is_derived = function == naming.function_name(op.name)
        if not is_wished or (is_derived and not naming.is_plain_change(op.name, function)):
            report.add(
                op.place, "changed-name", f"op {op.name!r} is {op.namespace}.{function} in Python"
            )
        if cls != op.class_name:
            report.add(
                op.place,
                "changed-name",
                f"op {op.name!r} is ops.{cls}, since {op.class_name} is taken",
            )
    return [
        replace(
            op,
            function_name=functions[op.name],
            class_name=classes[op.name],
            result_name=results.get(op.name, ""),
        )
        for op in ops
    ]


def _inherit_aliases(ops: list[Op]) -> Iterable[Op]:
    """A linked op answers to the catalogue's aliases that its own schema leaves free."""
    taken = {
        name
        for op in ops
        for name in (op.name, *op.aliases, *(each.name for each in op.former_names))
    }
    for op in ops:
        inherited = set(op.link.aliases) - taken if op.link and op.link.name == op.name else set()
        yield replace(op, aliases=tuple(sorted({*op.aliases, *inherited}))) if inherited else op


def _check_other_names(package: Package, report: Report) -> None:
    """An alias or a former name must lead to one op."""
    owners: dict[tuple[str, str], str] = {}

    def claim(what: str, name: str, op: Op, place: Place) -> None:
        if owners.setdefault((what, name), op.name) != op.name:
            message = f"{op.name}: the {what} {name!r} belongs to {owners[what, name]!r}"
            report.add(place, "duplicate-op", message)

    for op in package.ops:
        owners["name", op.name] = owners["function", op.path] = owners["class", op.class_name] = (
            op.name
        )
    for op in package.ops:
        for alias in op.aliases:
            claim("name", alias, op, op.place)
        for former in op.former_names:
            claim("name", former.name, op, op.place)
            claim("function", f"{former.namespace}.{former.function_name}", op, op.place)
            claim("class", former.class_name, op, op.place)
