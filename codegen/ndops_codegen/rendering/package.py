"""Render the files of a generated package."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model import Config, Op, Package, Parameter
from . import classes, docstrings, formulas, functions, op_docs, type_hints
from .doc_blocks import Block, blocks
from .environment import render, render_formatted
from .header import comment_lines
from .imports import kernel_aliases, lazy_imports, namespace_aliases, type_imports
from .layout import Group, call, literal
from .linked_functions import catalogue_modules
from .support_files import support_files
from .type_tree import NAMES, Basic, applied, in_code, names_in

_GRADS = applied(Basic.SEQUENCE, Basic.VARIABLE)


class _Shadowed(NamedTuple):
    """The type names that a namespace hides, in its module of functions and in that of classes.

    For example, an op named `list` hides the builtin, which annotations must then spell otherwise.
    """

    functions: frozenset[str]
    classes: frozenset[str]


class _OpCode(NamedTuple):
    """The generated code for one op."""

    function: str
    cls: str
    function_types: frozenset[str]
    """The names that the function's annotations use."""
    class_types: frozenset[str]
    function_formulas: list[str]
    """The named formulas that the function's module needs. Other ops may need the same."""
    class_formulas: list[str]

    @property
    def fingerprint(self) -> str:
        code = [self.function, self.cls, *self.function_formulas, *self.class_formulas]
        return hashlib.sha256("".join(code).encode()).hexdigest()[:10]


_code_cache: dict[object, tuple[Op, _OpCode]] = {}


class Rendered(NamedTuple):
    files: dict[str, str]
    """The text of each file, by its path in the package."""
    fingerprints: dict[str, str]
    """A digest of each op's code, by which the next run tells what changed."""


def render_package(package: Package) -> Rendered:
    files = {"py.typed": ""}
    fingerprints: dict[str, str] = {}
    for namespace, ops in package.namespaces.items():
        modules = kernel_aliases(ops)
        former = _former_functions(package, namespace)
        configs = [config for config in package.configs if config.namespace == namespace]
        types = [
            *(config.name for config in configs),
            *(op.result_name for op in ops if op.result_name),
        ]
        exported = sorted([*types, *former, *(op.function_name for op in ops)])
        fields = [
            *(option.name for config in configs for option in config.parameters),
            *(name for op in ops if op.result_name for name in _field_names(op)),
        ]
        shadowed = _Shadowed(NAMES & {*exported, *fields}, NAMES & {op.class_name for op in ops})
        written = [_cached_op_code(op, modules, shadowed) for op in ops]
        fingerprints |= {op.name: code.fingerprint for op, code in zip(ops, written, strict=True)}
        used = names_in(
            type_hints.option_type(one) for config in configs for one in config.parameters
        )
        used = used.union(*(code.function_types for code in written))
        parts = [
            *(_config(config, shadowed.functions) for config in configs),
            *dict.fromkeys(one for code in written for one in code.function_formulas),
            *(code.function for code in written),
            *_former_definitions(former, namespace),
        ]
        header = render_formatted(
            "namespace.py",
            namespace=namespace,
            types=type_imports(used, shadowed.functions),
            calls_builtins=any("_builtins." in part for part in parts),
            has_ops=bool(ops),
            imports=lazy_imports(
                modules
                | namespace_aliases(
                    formulas.modules_called_by_functions(ops) | catalogue_modules(ops)
                )
            ),
            exported=Group(
                "__all__ = [" if exported else "__all__: list[str] = [",
                list(map(literal, exported)),
                "]",
            ),
        )
        files[f"{namespace}.py"] = _joined([header, *parts])
        if ops:
            called = namespace_aliases(formulas.modules_called_by_classes(ops))
            imports = lazy_imports(modules | called, further_up=".")
            shared = sorted(name for op in ops for name in formulas.imported_by_class(op))
            used = frozenset().union(*(code.class_types for code in written))
            parts = [
                *dict.fromkeys(one for code in written for one in code.class_formulas),
                *(code.cls for code in written),
            ]
            header = render_formatted(
                "classes.py",
                namespace=namespace,
                types=type_imports(used, shadowed.classes),
                calls_builtins=any("_builtins." in part for part in parts),
                needs_typing=bool(imports) or any("_typing." in part for part in parts),
                imports=imports,
                shared=call(f"from ..{namespace} import ", *shared) if shared else None,
            )
            files[f"ops/_{namespace}.py"] = _joined([header, *parts])
    fingerprints = dict(sorted(fingerprints.items()))
    files |= support_files(package, fingerprints)
    top = _top_comment(package)
    files = {path: top + text if path.endswith(".py") else text for path, text in files.items()}
    return Rendered(dict(sorted(files.items())), fingerprints)


def _field_names(op: Op) -> list[str]:
    return [name for output in op.outputs for name in (output.name, *output.former_names)]


def _top_comment(package: Package) -> str:
    lines = comment_lines(package.options.header)
    if any(op.deprecated is not None for op in package.ops):
        # A deprecated op's own code, and the rules of other ops, still use it.
        lines.append('# mypy: disable-error-code="deprecated"')
    return "".join(f"{line}\n" for line in lines)


def _joined(parts: Iterable[str]) -> str:
    return "\n\n\n".join(parts) + "\n"


def _cached_op_code(op: Op, aliases: Mapping[str, str], shadowed: _Shadowed) -> _OpCode:
    """Under --watch, an op that has not changed is not rendered again."""
    key = op.name, frozenset(aliases[module] for module in op.python_modules), shadowed
    if key not in _code_cache or not _is_alike(_code_cache[key][0], op):
        _code_cache[key] = op, _op_code(op, aliases, shadowed)
    return _code_cache[key][1]


def _is_alike(first: Op, second: Op) -> bool:
    """Whether the two are equal, apart from where the schema declares them."""
    return (
        _are_alike(first.parameters, second.parameters)
        and _are_alike(first.implied, second.implied)
        and replace(first, parameters=second.parameters, implied=second.implied) == second
    )


def _are_alike(firsts: Sequence[Parameter], seconds: Sequence[Parameter]) -> bool:
    return len(firsts) == len(seconds) and all(
        (first == second or first._replace(place=second.place) == second)
        and repr(first.default) == repr(second.default)  # since 0 == False
        for first, second in zip(firsts, seconds, strict=True)
    )


def _op_code(op: Op, aliases: Mapping[str, str], shadowed: _Shadowed) -> _OpCode:
    """`aliases` has what generated code calls each Python module."""
    module = aliases.get(op.kernel_module, "")
    accepted = type_hints.accepted_types(op)
    own = op_docs.docs_of(op, accepted)
    parameters = functions.parameter_list(op, accepted, shadowed.classes)
    shared = {
        "op": op,
        "aliases": aliases,
        "names": [parameter.name for parameter in op.parameters],
        "deprecation_options": functions.deprecation_options(op),
        "needs_exact_keywords": functions.needs_exact_keywords(op),
        "kernel": f"{aliases[op.kernel.module]}.{op.kernel.name}" if module and not op.link else "",
    }
    result = type_hints.result_type(op)
    fields = {
        output.name: type_hints.output_type(output, Basic.TENSOR_VARIABLE)
        for output in (op.outputs if op.result_name else ())
    }
    types = {name: in_code(kind, shadowed.functions) for name, kind in fields.items()}
    function = render(
        "function.py",
        **shared,
        fields=types.items(),
        type_variable=in_code(Basic.TENSOR_VARIABLE, shadowed.functions),
        former_fields=[
            (output.name, types[output.name], former)
            for output in op.outputs
            for former in output.former_names
            if op.result_name
        ],
        result_doc=[
            f"What `{op.function_name}` returns.",
            *docstrings.section("Attributes", docstrings.entries(own.results)),
        ]
        if op.result_name
        else [],
        parameters=parameters
        if shadowed.functions == shadowed.classes
        else functions.parameter_list(op, accepted, shadowed.functions),
        result=in_code(result, shadowed.functions),
        doc=docstrings.docstring_lines(own),
        in_graph="" if op.link else functions.graph_test(op),
    )
    received = {} if op.link else {one.name: type_hints.received_type(one) for one in op.parameters}
    computed = Basic.NONE if op.link else type_hints.kernel_result_type(op)
    differentiation = classes.differentiation(op, module)
    cls = render(
        "class.py",
        **shared,
        doc=docstrings.prose(
            [
                own.description[0],
                Block(f"`{op.path}` takes the same parameters, and explains them."),
            ]
        ),
        parameters=parameters,
        received=[f"{name}: {in_code(kind, shadowed.classes)}" for name, kind in received.items()],
        computed=in_code(computed, shadowed.classes),
        calls_kernel=functions.calls_kernel(op),
        differentiation=differentiation,
        grads=in_code(_GRADS, shadowed.classes),
        gradients=in_code(Basic.GRADIENTS, shadowed.classes),
    )
    declared = names_in(accepted).union(*map(functions.named_defaults, op.parameters))
    of_gradient = (_GRADS, Basic.GRADIENTS) if differentiation else ()
    contract = [formulas.contract_statement(op, op.contract)] if op.contract else []
    return _OpCode(
        "\n\n\n".join([*_functions(formulas.helpers_of_function(op)), *contract, function]),
        "\n\n\n".join([*_functions(formulas.helpers_of_class(op)), cls]),
        declared | names_in([result, *fields.values()]),
        declared | names_in([*received.values(), computed, *of_gradient]),
        _functions(formulas.named_formulas(formulas.bodies_of_function(op))),
        _functions(formulas.named_formulas([op.gradient])),
    )


def _functions(listed: Sequence[formulas.Function]) -> list[str]:
    return [
        render("formulas.py", name=name, body=body, doc=doc and docstrings.prose(blocks(doc)))
        for name, body, doc in listed
    ]


def _config(config: Config, shadowed: frozenset[str]) -> str:
    options = config.parameters
    entries = docstrings.entries(op_docs.config_entries(config))
    intro = blocks(config.doc) or [Block("Options that several ops share.")]
    return render_formatted(
        "config.py",
        name=config.name,
        doc=docstrings.prose(intro) + docstrings.section("Attributes", entries),
        fields=[
            (option.name, in_code(type_hints.option_type(option), shadowed)) for option in options
        ],
    )


def _former_functions(package: Package, namespace: str) -> dict[str, Op]:
    found = {
        former.function_name: op
        for op in package.ops
        for former in op.former_names
        if former.namespace == namespace and f"{namespace}.{former.function_name}" != op.path
    }
    return dict(sorted(found.items()))


def _former_definitions(former: Mapping[str, Op], namespace: str) -> list[str]:
    definitions = []
    for name, op in former.items():
        # Two namespaces may each have moved an op to the other, so only type checkers import.
        alias = f"from .{op.namespace} import {op.function_name} as {name}"
        if op.namespace == namespace:
            alias = f"{name} = {op.function_name}"
        definitions.append(
            render_formatted(
                "former.py",
                alias=alias,
                forward=call(
                    f"{name} = _rt.former_function",
                    "__package__",
                    literal(f"{namespace}.{name}"),
                    literal(op.path),
                ),
            )
        )
    return definitions
