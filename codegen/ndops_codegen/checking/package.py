"""Check a schema as a whole, and give distinct Python names to ops whose names clash."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from .. import naming
from ..formulas.callees import Resolver
from ..model import Config, FunctionPath, Op, Package, PackageOptions
from ..problems import Place, Report, did_you_mean
from ..reading.node import Node
from . import signature
from .arguments import checked_name, with_arg_indexes
from .contracts import with_checked_contract
from .definitions import check_definitions
from .dependencies import dependencies_of
from .gradients import with_checked_gradient, with_forward_classes
from .named_formulas import named_formulas, report_unused
from .ops import build_op, declared_arguments, namespace_of
from .patches import patches_by_op


def build_package(
    files: Sequence[Node],
    catalogue: Callable[[], Package],
    report: Report,
    options: PackageOptions | None = None,
    roots: Sequence[Path] = (),
) -> Package:
    """The model of a schema. It is fit to render only if `report` has no errors.

    `roots` are the folders in which to look for its dependencies.
    """
    options = options or PackageOptions()
    groups, configs = _configs(files, report)
    patches = patches_by_op(files, report)
    library = _sole_library(files, report)
    ops: dict[str, Op] = {}
    for file in files:
        for node in file.all("opList"):
            # An excluded op is still built, so that the others keep the names that they would
            # have beside it. Its problems are not reported.
            name = node.text("name")
            op_report = report if _is_selected(name, options) else Report()
            op = build_op(node, file, patches.get(name, ()), groups, catalogue, op_report)
            if op.name in ops and op.name:
                message = f"op {op.name!r} is already declared at {ops[op.name].place}"
                op_report.add(node.at("name"), "duplicate-op", message)
            ops.setdefault(op.name, replace(op, library=library) if library else op)
    mappings = {
        name: nodes
        for name in ("onnx", "tensorflow")
        if (nodes := [node for file in files for node in file.all(f"{name}Mapping")])
    }
    if files and not ops and not mappings and not report.errors:
        report.add(files[0].place, "unreadable", "the schema has no opList block")
    elif files:
        _check_selection(ops, options, Place(files[0].place.file), report)
    named = _with_distinct_names([ops[name] for name in sorted(ops)], configs, options, report)
    selected = [op for op in _inherit_aliases(named) if _is_selected(op.name, options)]
    package = Package(
        tuple(selected), configs, options, mappings, dependencies_of(files, roots, report)
    )
    _check_other_names(package, report)
    _check_own_modules(package, report)

    left_out = {
        name
        for op in named
        if not _is_selected(op.name, options) and not (op.link and op.name not in patches)
        for name in (op.name, op.function_name, op.path, *op.aliases)
    }
    resolver = Resolver(package, catalogue, left_out)
    resolver.formulas = named_formulas(files, package, report)
    resolver.checked = {
        op.name: with_checked_contract(_with_shared_slots(op, named, report), resolver, report)
        for op in package.ops
    }
    check_definitions(resolver, report)
    checked = [with_checked_gradient(op, resolver, report) for op in resolver.checked.values()]
    if len(selected) == len(named):
        report_unused(resolver.formulas, report)
    return replace(package, ops=tuple(with_forward_classes(checked, resolver)))


def _with_shared_slots(op: Op, ops: Sequence[Op], report: Report) -> Op:
    if not op.slots_like:
        return op
    other = next((one for one in ops if op.slots_like in (one.name, one.path)), None)
    if other is None or not other.kernel_module or other.slots_like:
        message = f"slotsLike names no op with functions of its own: {op.slots_like!r}"
        report.add(op.place, "unknown-reference", f"{op.name}: {message}")
        return op
    return replace(op, shared_slots=FunctionPath(other.kernel_module, other.function_name))


def _is_selected(name: str, options: PackageOptions) -> bool:
    is_included = not options.include or any(fnmatchcase(name, glob) for glob in options.include)
    return is_included and not any(fnmatchcase(name, glob) for glob in options.exclude)


def _check_selection(
    names: Collection[str], options: PackageOptions, place: Place, report: Report
) -> None:
    unmatched = [
        glob for glob in options.include if not any(fnmatchcase(name, glob) for name in names)
    ]
    for glob in unmatched:
        message = f"include {glob!r} matches no op's schema name{did_you_mean(glob, names)}"
        report.add(place, "unknown-reference", message)
    if names and not unmatched and not any(_is_selected(name, options) for name in names):
        report.add(place, "unknown-reference", "exclude leaves no op")


def _sole_library(files: Sequence[Node], report: Report) -> str:
    """If the files name only one library, it applies to those that name none as well."""
    stating = [file for file in files if "library" in file]
    for file in stating:
        if not re.fullmatch(r"\w[\w.-]*", file.text("library")):
            message = (
                f"library must be a name such as acme or com.acme, not {file.text('library')!r}"
            )
            report.add(file.at("library"), "bad-field", message)
    names = {file.text("library") for file in stating}
    return names.pop() if len(names) == 1 else ""


def _check_own_modules(package: Package, report: Report) -> None:
    """A module of the user's inside the package must not share a name with a generated one."""
    generated = {*package.namespaces, *naming.GENERATED_MODULES}

    def is_hidden(module: str) -> bool:
        return module.startswith(".") and module.split(".")[1] in generated

    hidden = {op.kernel_module: op for op in package.ops[::-1] if is_hidden(op.kernel_module)}
    for module, op in hidden.items():
        message = f"the generated module {module.split('.')[1]} would hide kernelModule {module!r}"
        report.add(op.place, "bad-field", f"{op.name}: {message}; rename one of them")
    extras = package.options.extras
    if extras and package.ops and (is_hidden(extras) or not naming.is_module(extras)):
        message = f"extras must name a module of your own, such as ._extras, not {extras!r}"
        report.add(Place(package.ops[0].place.file), "bad-field", message)


def _configs(files: Sequence[Node], report: Report) -> tuple[dict[str, Node], tuple[Config, ...]]:
    groups: dict[str, Node] = {}
    configs: dict[str, Config] = {}
    for file in files:
        for node in file.all("config"):
            name = checked_name(node, "config", report)
            class_name = naming.class_name(name)
            if class_name in configs:
                message = f"config {class_name} is already declared"
                report.add(node.at("name"), "duplicate-op", message)
            groups[name] = node
            options = [
                argument
                for _, argument in declared_arguments(
                    with_arg_indexes(node.all("argDescriptor")), report
                )
                if not argument.implied and argument.kind.is_option
            ]
            parameters = signature.order_and_name(name, signature.merge_namesakes(options), report)
            namespace = namespace_of(file, file, "base", report)
            configs[class_name] = Config(class_name, namespace, node.text("doc"), tuple(parameters))
    return groups, tuple(configs[name] for name in sorted(configs))


def _with_distinct_names(
    ops: list[Op], configs: Sequence[Config], options: PackageOptions, report: Report
) -> list[Op]:
    classes = naming.distinct_names((op.name, op.class_name) for op in ops)
    by_namespace = defaultdict(list)
    for op in ops:
        by_namespace[op.namespace].append(op)
    functions: dict[str, str] = {}
    results: dict[str, str] = {}
    for namespace, members in by_namespace.items():
        taken = [config.name for config in configs if config.namespace == namespace]
        functions |= naming.distinct_names((op.name, op.function_name) for op in members)
        results |= naming.distinct_names(
            ((op.name, op.result_name) for op in members if op.result_name), taken
        )
    for op in (op for op in ops if _is_selected(op.name, options)):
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
        _named(op, functions[op.name], classes[op.name], results.get(op.name, "")) for op in ops
    ]


def _named(op: Op, function_name: str, class_name: str, result_name: str) -> Op:
    if (op.function_name, op.class_name, op.result_name) == (
        function_name,
        class_name,
        result_name,
    ):
        return op
    return replace(op, function_name=function_name, class_name=class_name, result_name=result_name)


def _inherit_aliases(ops: list[Op]) -> Iterable[Op]:
    """Give each linked op the catalogue's aliases, except those that its own schema uses."""
    taken = {
        name
        for op in ops
        for name in (op.name, *op.aliases, *(former.name for former in op.former_names))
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
