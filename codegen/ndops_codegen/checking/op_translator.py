"""The translator of an op's formulas. Beside ops, they may call the schema's named formulas."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Iterator, Sequence

from ..formulas import syntax
from ..formulas.callees import Resolver
from ..formulas.expressions import Scope
from ..formulas.named_formulas import Case, NamedFormula
from ..formulas.static_types import (
    PLAIN,
    Elements,
    Kind,
    StaticType,
    Value,
    called,
    either,
    list_of,
    named,
    tensor,
)
from ..formulas.syntax import FormulaError
from ..formulas.translator import Translator
from ..model import Body, Formula, FormulaFunction

_SEED = "_seed"
"""The parameter by which a named formula that draws gets the op's seed."""
_TOOLS = {"known": ("value",), "positions_of": ("x",), "routed_back": ("grad", "x", "sources")}
"""The functions that only an op's formulas have, with their parameters."""


class OpTranslator(Translator):
    def __init__(self, resolver: Resolver, scope: Scope, takes_arrays: bool = False) -> None:
        super().__init__(resolver, scope, takes_arrays)
        self.functions: dict[FormulaFunction, None] = {}
        """The named formulas that it calls, directly or not, each after those that it needs."""
        self.callers: tuple[str, ...] = ()
        """The named formulas in whose text it is."""

    def _special_call(
        self, parts: Sequence[str], arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value | None:
        formula = self.resolver.formulas.get(".".join(parts))
        if len(parts) == 1 and parts[0] in _TOOLS and not (formula or self._is_own_op(parts[0])):
            return self._tool_call(parts[0], arguments, keywords)
        if formula is None:
            return super()._special_call(parts, arguments, keywords)
        if formula.name in self.callers:
            circle = " calls ".join([*self.callers, formula.name])
            raise FormulaError("bad-field", f"it goes in a circle: {circle}")
        given = {name: self.value(node) for name, node in formula.bind(arguments, keywords).items()}
        inner = _BlockTranslator(self, formula, given)
        function, result = inner.translate()
        self.functions |= inner.functions | {function: None}
        self.modules |= inner.modules
        self.callees += inner.callees
        self.warnings += inner.warnings
        self.size += self._repeats * inner.size
        self.parts = inner.parts
        passed = [value.code for value in given.values()]
        if self.seed is not None and _SEED in function.body.parameters:
            passed.append(self.seed)
        return Value(called(function.name, *passed), result)

    def _tool_call(
        self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value:
        if keywords or len(arguments) != len(_TOOLS[name]):
            raise syntax.bad_grammar(f"{name} takes {', '.join(_TOOLS[name])}, by position")
        if name == "known":
            return self._known(arguments[0])
        values = list(map(self.value, arguments))
        for node, value in zip(arguments, values, strict=True):
            if value.type.kind not in (Kind.TENSOR, Kind.UNKNOWN):
                raise syntax.bad_grammar(f"{name} takes tensors, and not {syntax.excerpt(node)}")
        code = called(f"_rt.{name}", *(value.code for value in values))
        if name == "positions_of" and values[0].type.elements == Elements.FLOATS:
            # An op for floats would refuse integers, or round large ones to float32.
            code = called(self._catalogue_function("base.cast"), code, ast.Constant("float64"))
        return Value(code, tensor())

    def _known(self, node: ast.expr) -> Value:
        """`known(value)`, on which a condition may depend whatever the graph leaves open."""
        code, static_type = self.value(node)
        if not static_type.is_weak:
            raise syntax.bad_grammar(
                "known takes an option, a size, a shape or a rank, and no tensor"
            )
        result: ast.expr = called("_rt.known", code)
        match code:  # these two refuse an unknown rank
            case ast.Call(ast.Name("_rt.rank_of" | "_rt.sizes_of"), [owner]):
                rank = ast.Attribute(called("_rt.as_tensor", owner), "ndim")
                is_unknown = ast.Compare(rank, [ast.Is()], [ast.Constant(None)])
                result = ast.IfExp(is_unknown, ast.Constant(None), result)
        plain = list_of(PLAIN) if static_type.kind == Kind.LIST else StaticType(static_type.kind)
        return Value(result, plain._replace(may_be_none=True))


class _BlockTranslator(OpTranslator):
    """Translates a named formula for the arguments of one call."""

    def __init__(self, caller: OpTranslator, formula: NamedFormula, given: Scope) -> None:
        scope = {name: named(name, value.type) for name, value in given.items()}
        super().__init__(caller.resolver, scope, caller.takes_arrays)
        self._formula, self.callers = formula, (*caller.callers, formula.name)
        self._given_names = frozenset()  # an argument may have been computed, and so be an array
        self.depth, self.parts = caller.depth, caller.parts
        self.latest_condition = caller.latest_condition
        self.seed = caller.seed and ast.Name(_SEED)

    def translate(self) -> tuple[FormulaFunction, StaticType]:
        """The generated function, and the type of its result."""
        statements: list[str] = []
        results = []
        earlier: list[str] = []  # the text of what each earlier case requires
        for case in self._formula.cases:
            outer = dict(self.scope), self._present
            tests = self._requirements(case)
            lines, result = self._computation(case)
            results.append(result)
            self.scope, self._present = outer
            if case is self._formula.cases[-1]:
                # A lone condition picks among the cases, so a refusal lists the other choices too.
                choices = earlier if len(tests) == 1 else []
                needs = (
                    called("_rt.need", code, ast.Constant(", or ".join([*choices, text])))
                    for text, code in tests
                )
                statements += [*map(syntax.python, needs), *lines]
            elif tests:
                earlier.append(" and ".join(text for text, _ in tests))
                test = ast.BoolOp(ast.And(), [code for _, code in tests])
                statements.append(f"if {syntax.python(test if tests[1:] else tests[0][1])}:")
                statements += (f"    {line}" for line in lines)
                if len(tests) == 1:
                    self.assume(syntax.expression(tests[0][0]), holds=False)
        draws = self.seed is not None and any(callee.is_random for callee in self.callees)
        parameters = (*self._formula.inputs, *[_SEED] * draws)
        body = Body(parameters, tuple(statements), frozenset(self.modules))
        return self._formula.function_for(body), functools.reduce(either, results)

    def _requirements(self, case: Case) -> list[tuple[str, ast.expr]]:
        """The text and the code of each condition."""
        tests = []
        for formula in case.requirements:
            with self._locating(formula):
                for condition in syntax.conditions(formula.text):
                    tests.append((ast.unparse(condition), self.condition(condition).code))
                    self.assume(condition)
        return tests

    def _computation(self, case: Case) -> tuple[list[str], StaticType]:
        lines = []
        for formula in case.lets:
            with self._locating(formula):
                for let in syntax.assignments(formula.text):
                    lines.append(syntax.python(self.assignment(let.targets[0], let.value)))
        with self._locating(case.result):
            if not case.result.text.strip():
                raise syntax.bad_grammar("a block has no outputs")
            code, result = self.value(syntax.expression(case.result.text))
            return [*lines, syntax.python(ast.Return(code))], result

    @contextlib.contextmanager
    def _locating(self, formula: Formula) -> Iterator[None]:
        """Let errors and warnings point at this text, and not at the op that calls it."""
        found = self.warnings
        try:
            yield
        except FormulaError as error:
            found = [error]
            raise
        finally:
            for one in (one for one in found if one.place is None):
                one.place, one.message = formula.place, f"in {self._formula.name}, {one.message}"
