"""Check the `formula` blocks of one format, which its mappings call like functions."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from ..formulas import builtins_and_methods, numpy_names, static_types
from ..formulas.syntax import FormulaError, is_public
from ..problems import Report
from ..reading.node import Node
from .checker import Checker
from .formulas import TOOLS, MappingTranslator, NewTranslator
from .model import Attribute, Mapping, Signature


class NamedFormulas:
    """The signatures are read first, so that a formula may call one that any file holds."""

    def __init__(self, files: Sequence[Node], report: Report) -> None:
        self._report = report
        self._blocks: dict[str, list[Node]] = {}
        for node in (node for file in files for node in file.all("formula")):
            self._blocks.setdefault(" ".join(node.all("name")), []).append(node)
        self.signatures = {
            name: Checker(blocks[0], report).signature() for name, blocks in self._blocks.items()
        }

    def checked(self, new_translator: NewTranslator) -> dict[str, list[Mapping]]:
        """The cases of each formula, in the order in which they are tried."""
        return {
            name: [
                _CaseChecker(node, self._report).case(
                    self.signatures[name], new_translator, blocks[:at]
                )
                for at, node in enumerate(blocks)
            ]
            for name, blocks in sorted(self._blocks.items())
        }

    def report_unused(self, callers: Sequence[Mapping]) -> None:
        called = {name for caller in callers for name in caller.formulas}
        for name, blocks in self._blocks.items():
            if name not in called and not self._report.is_broken:
                self._report.add(blocks[0].place, "mapping-name", f"{name}: nothing calls it")


class _CaseChecker(Checker):
    def case(
        self, signature: Signature, new_translator: NewTranslator, earlier: Sequence[Node]
    ) -> Mapping:
        inputs, attributes = signature
        translator = new_translator(inputs, [one.name for one in attributes])
        translator.scope |= {
            one.name: static_types.named(one.name, static_types.UNKNOWN)
            for one in attributes
            if one.kind == "any"
        }
        self._check_fields(is_first=not earlier)
        with self._checking("name"):
            _check_name(self._names, translator)
            if earlier and "require" not in earlier[-1]:
                raise FormulaError("duplicate-op", "the block before it has no require")
        with self._checking("attributes"):
            _check_defaults(attributes)
        mapping = self._with_formulas(translator, inputs, attributes)
        with self._checking("outputs"):
            if self._is_sound and mapping.output_names != ("_output_0",):
                raise FormulaError("mapping-grammar", "it takes one formula, which may be a tuple")
        return dataclasses.replace(mapping, formulas=mapping.formulas - {*self._names})

    def _check_fields(self, is_first: bool) -> None:
        for field in ("since", "until", "ignore", "function"):
            with self._checking(field):
                if field in self._node:
                    raise FormulaError("bad-field", "only a mapping has that field")
        for field in () if is_first else ("inputs", "attributes"):
            with self._checking(field):
                if field in self._node:
                    raise FormulaError("bad-field", "only the first block of a name has that field")


def _check_name(names: Sequence[str], translator: MappingTranslator) -> None:
    if len(names) != 1 or not is_public(names[0]):
        raise FormulaError("missing-name", "it needs one name, which is an identifier")
    reserved = {*TOOLS, *builtins_and_methods.FUNCTIONS, *numpy_names.FUNCTIONS}
    if names[0] in reserved or translator.resolver.own_op(names):
        raise FormulaError("duplicate-op", "an op, a tool or a built-in function has that name")


def _check_defaults(attributes: Sequence[Attribute]) -> None:
    if list(attributes) != sorted(attributes, key=lambda one: not one.required):
        raise FormulaError("mapping-grammar", "those with a default must come last")
