"""Check the export's mappings, which state the catalogue's ops in terms of ONNX's.

Such a mapping is named after ops of the catalogue, and its formulas use their parameters. An
import as simple as `Relu` to `relu(X)` is reversed automatically, and needs no mapping here.

A mapping with a name such as `onnx::TopK` writes an imported node of that op again. It declares
the node's inputs and attributes, as an import's mapping does.
"""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Collection, Sequence

from ..formulas import static_types
from ..formulas.static_types import Value, named
from ..formulas.syntax import FormulaError, is_public
from ..model import Op, Package, Parameter
from ..problems import Report, did_you_mean
from ..reading.node import Node
from .checker import Checker, checked_input, without_overlap, words
from .formulas import MappingTranslator, NewTranslator
from .model import Arity, Assignment, Attribute, Input, Mapping, Table, Target
from .named_formulas import NamedFormulas

OPTION = "option"
"""The kind of an option that may arrive as a tensor. Any other must be known at export."""
_WHOLE_CALL = "op"
_IMPORTED = "onnx::"
_DTYPES = (
    *("bool", "str", "bfloat16", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)

Targets = dict[str, Target]


def checked_exports(
    files: Sequence[Node], catalogue: Package, imports: Sequence[Mapping], report: Report
) -> Table:
    """The mappings come in the order in which they are tried."""
    targets: Targets = {}
    for node in (node for file in files for node in file.all("target")):
        _Checker(node, report).add_target(targets)
    formulas = NamedFormulas(files, report)

    def new_translator(inputs: Sequence[Input], plain: Sequence[str]) -> MappingTranslator:
        translator = _Translator(catalogue, inputs, plain, formulas=formulas.signatures)
        translator.targets = targets
        return translator

    checked, round_trips = [], []
    for file in files:
        for node in file.all("mapping"):
            checker = _Checker(node, report)
            if any(name.startswith(_IMPORTED) for name in node.all("name")):
                round_trips.append(checker.mapping(new_translator))
            else:
                checked.append(checker.export(new_translator, words(file.text("ignore"))))
    own = sorted(filter(None, checked), key=lambda one: (not one.requirements, -one.since))
    settled: dict[tuple[str, int], Mapping] = {}
    for mapping in (mapping for mapping in own if not mapping.requirements):
        for name in mapping.names:
            first = settled.setdefault((name, mapping.since), mapping)
            if first is not mapping:
                message = f"{name} is mapped without a condition at {first.place} too"
                report.add(mapping.place, "duplicate-op", message)
    inverses = [_inverse(mapping, catalogue, targets) for mapping in imports]
    wanted = [one for one in inverses if one and (one.names[0], 0) not in settled]
    mappings = [*own, *wanted, *without_overlap(round_trips, report)]
    table = Table(mappings, formulas.checked(new_translator), targets)
    formulas.report_unused(table.blocks)
    return table


def with_records(imports: Table, exports: Table) -> Table:
    """Mark the imports of those ops that the export can write as they came."""
    exported = {name for mapping in exports.mappings for name in mapping.names}
    marked = [
        dataclasses.replace(one, is_recorded=any(_IMPORTED + op in exported for op in one.names))
        for one in imports.mappings
    ]
    return dataclasses.replace(imports, mappings=marked)


class _Translator(MappingTranslator):
    """It also takes calls such as `onnx.Relu(x)` and `onnx.com.microsoft.Gelu(x, like=x)`."""

    targets: Targets

    def _special_call(
        self, parts: Sequence[str], arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value | None:
        given = [word.arg or "" for word in keywords]
        match parts:
            case ["onnx", name]:
                _check_call(self.targets, name, arguments, given)
            case ["onnx", *domain, name]:
                name = f"{'.'.join(domain)}::{name}"
                _check_call(self.targets, name, arguments, set(given) - {"like"})
                if "like" not in given:
                    raise FormulaError(
                        "mapping-name", f"{name} needs like=, for its outputs' shapes"
                    )
                parts, arguments = ["onnx", "in_domain"], [ast.Constant(name), *arguments]
        return super()._special_call(parts, arguments, keywords)


def _check_call(
    targets: Targets, name: str, arguments: Sequence[ast.expr], keywords: Collection[str]
) -> None:
    if name not in targets:
        raise FormulaError(
            "mapping-name", f"no target is named {name}{did_you_mean(name, targets)}"
        )
    inputs, attributes, outputs, *_ = targets[name]
    arities = [one.arity for one in inputs]
    is_counted = not any(isinstance(argument, ast.Starred) for argument in arguments)
    is_over = len(arguments) > len(inputs) and Arity.MANY not in arities
    if is_counted and (is_over or len(arguments) < arities.count(Arity.ONE)):
        listed = ", ".join(one.name for one in inputs) or "no inputs"
        raise FormulaError("mapping-name", f"{name} takes {listed}, and is given {len(arguments)}")
    has_count = outputs[0].startswith("*") or outputs[-1].endswith("?")
    known = [*attributes, *(["count"] if has_count else [])]
    for keyword in (keyword for keyword in keywords if keyword not in known):
        hint = did_you_mean(keyword, known)
        raise FormulaError("mapping-name", f"{name} has no attribute {keyword}{hint}")


class _Checker(Checker):
    def add_target(self, targets: Targets) -> None:
        node = self._node
        inputs: list[Input] = []
        self._check_heading()
        with self._checking("inputs"):
            inputs = list(map(checked_input, words(node.text("inputs"))))
        dtypes = tuple(words(node.text("dtypes")))
        with self._checking("dtypes"):
            for name in (name for name in dtypes if name not in _DTYPES):
                raise FormulaError(
                    "mapping-name", f"no dtype is {name}{did_you_mean(name, _DTYPES)}"
                )
        attributes, outputs = (tuple(words(node.text(one))) for one in ("attributes", "outputs"))
        target = Target(tuple(inputs), attributes, outputs or ("Y",), dtypes, "wraps" in node)
        with self._checking("name"):
            for name in self._names:
                is_name = all(map(is_public, name.replace("::", ".", 1).split(".")))
                if not is_name or targets.setdefault(name, target) is not target:
                    raise FormulaError("duplicate-op", f"{name} is no name, or is declared twice")

    def export(self, new_translator: NewTranslator, ignored: Sequence[str]) -> Mapping | None:
        node = self._node
        ops: list[Op] = []
        self._check_heading()
        with self._checking("name"):
            ops = list(map(new_translator((), ()).op_named, self._names))
        if not ops:
            return None
        shared = _shared_parameters(ops)
        flexible, own_ignored = words(node.text("inputs")), words(node.text("ignore"))
        with self._checking("attributes"):
            if "attributes" in node:
                raise FormulaError("bad-field", "the op's own parameters are in scope already")
        for field, names in (("inputs", flexible), ("ignore", own_ignored)):
            with self._checking(field):
                for name in (name for name in names if name not in shared):
                    hint = did_you_mean(name, shared)
                    raise FormulaError("mapping-name", f"the op has no parameter {name}{hint}")
        plain = [name for name in shared if shared[name].kind.is_option and name not in flexible]
        translator = new_translator(_signature(list(shared.values()), ())[0], plain)
        translator.scope |= {
            name: named(name, static_types.UNKNOWN) for name in (*flexible, _WHOLE_CALL)
        }
        mapping = self._with_formulas(translator, (), ())
        skipped = {*ignored, *own_ignored}
        read = [one for name, one in shared.items() if name in translator.used]
        if mapping.function:
            read = [one for name, one in shared.items() if name not in skipped]
        inputs, attributes = _signature(read, flexible)
        if _WHOLE_CALL in translator.used:
            attributes += (Attribute(_WHOLE_CALL, "any", True),)
            skipped |= {parameter.name for op in ops for parameter in op.parameters}
        with self._checking("outputs"):
            for op in ops if self._is_sound else ():
                _check_reads(op, {*skipped, *(parameter.name for parameter in read)})
        return dataclasses.replace(
            mapping,
            names=tuple(op.name for op in ops),
            inputs=inputs,
            attributes=attributes,
            ignored=tuple(sorted(skipped)),
        )


def _shared_parameters(ops: Sequence[Op]) -> dict[str, Parameter]:
    by_op = [{parameter.name: parameter for parameter in op.parameters} for op in ops]
    return {name: one for name, one in by_op[0].items() if all(name in other for other in by_op)}


def _check_reads(op: Op, read: Collection[str]) -> None:
    """An optional parameter may go unread: the mapping then holds only for its default."""
    for parameter in op.parameters:
        if parameter.required and parameter.name not in read:
            message = f"nothing reads {parameter.name}; use it, or list it in ignore"
            raise FormulaError("mapping-name", message)


def _signature(
    read: Sequence[Parameter], flexible: Collection[str]
) -> tuple[tuple[Input, ...], tuple[Attribute, ...]]:
    def arity(parameter: Parameter) -> Arity:
        if parameter.is_tensors:
            return Arity.MANY
        return Arity.OPTIONAL if parameter.is_nullable else Arity.ONE

    inputs = [Input(one.name, arity(one)) for one in read if not one.kind.is_option]
    options = [one.name for one in read if one.kind.is_option]
    attributes = [Attribute(name, OPTION if name in flexible else "any", True) for name in options]
    return tuple(inputs), tuple(attributes)


def _inverse(mapping: Mapping, catalogue: Package, targets: Targets) -> Mapping | None:
    """Reverse an import that only passes its inputs and attributes to one op, unchanged."""
    is_bare = not (mapping.requirements or mapping.lets or mapping.function)
    match mapping.outputs:
        case [Assignment(_, ast.Call(ast.Name(callee)) as call)] if is_bare:
            op = next((op for op in catalogue.ops if callee == f"_{op.path}"), None)
        case _:
            return None
    if op is None or mapping.names[0] not in targets or "::" in mapping.names[0]:
        return None
    given = [*zip((one.name for one in op.parameters), call.args, strict=False)]
    given += [(word.arg or "", word.value) for word in call.keywords]
    # Each of ONNX's names, with the parameter that it stands for.
    meant = {value.id: ast.Name(name) for name, value in given if isinstance(value, ast.Name)}
    foreign = [one.name for one in mapping.inputs] + [one.name for one in mapping.attributes]
    if len(meant) != len(given) or sorted(meant) != sorted(foreign):
        return None
    arguments: list[ast.expr] = [
        ast.Starred(meant[one.name]) if one.arity == Arity.MANY else meant[one.name]
        for one in mapping.inputs
    ]
    keywords = [ast.keyword(one.name, meant[one.name]) for one in mapping.attributes]
    written = ast.Call(ast.Name(f"_onnx_functions.{mapping.names[0]}"), arguments, keywords)
    inputs, attributes = _signature([one for one in op.parameters if one.name in dict(given)], ())
    return dataclasses.replace(
        mapping,
        names=(op.name,),
        inputs=inputs,
        attributes=attributes,
        ignored=(),
        outputs=(Assignment(("_output_0",), written),),
        modules=frozenset({"onnx"}),
        namespaces=frozenset(),
    )
