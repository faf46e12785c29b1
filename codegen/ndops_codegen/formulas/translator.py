"""Translate whole formulas: to expressions, this adds calls of ops, methods and functions."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from ..model import CATALOGUE, Callee, Module
from ..problems import did_you_mean
from . import builtins_and_methods, numpy_names, static_types
from .callees import Resolver, call_error
from .expressions import ExpressionTranslator, Scope, not_allowed
from .operators import as_one_value, as_several_values, weakly
from .result_types import result_type, weak_result_type
from .static_types import Kind, KnownFrom, Value, called
from .syntax import FormulaError, bad_grammar, bad_name, dotted, is_public


class Translator(ExpressionTranslator):
    """Translates the formulas of one function, and notes what they use."""

    def __init__(self, resolver: Resolver, scope: Scope, takes_arrays: bool = False) -> None:
        super().__init__(scope, takes_arrays)
        self.resolver = resolver
        self.modules: set[Module] = set()
        self.callees: list[Callee] = []
        self.seed: ast.expr | None = None
        """What each random op is given as its seed, unless the formula gives another."""

    def _translated(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Call):
            keywords = [one for keyword in node.keywords for one in self._written_out(keyword)]
            node = ast.Call(node.func, node.args, keywords)
        return super()._translated(node)

    def _written_out(self, keyword: ast.keyword) -> list[ast.keyword]:
        """`**WindowConfig` stands for `stride=stride`, and so on for each option of that config."""
        match keyword:
            case ast.keyword(None, ast.Name(name)):
                options = self.resolver.options_of(name)
                if options is None:
                    raise bad_grammar(f"**{name[:60]} is not allowed; no config has that name")
                return [ast.keyword(option, ast.Name(option)) for option in options]
        return [keyword]

    def _call(
        self, callee: ast.expr, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value:
        parts = dotted(callee)
        is_on_value = not parts or parts[0] in self.scope
        if len(parts) > 1 and parts[0] in numpy_names.PREFIXES and not is_on_value:
            return self._translated(numpy_names.rewritten(".".join(parts[1:]), arguments, keywords))
        if isinstance(callee, ast.Attribute) and is_on_value and self._is_method(parts):
            return self._method_call(callee.value, callee.attr, arguments, keywords)
        if len(parts) == 1 and not is_public(parts[0]):
            raise bad_name(f"no op is named {parts[0][:60]}")
        if not parts or not all(map(is_public, parts)):
            raise not_allowed(callee)
        if (special := self._special_call(parts, arguments, keywords)) is not None:
            return special
        if self._is_numpy_function(parts, arguments, keywords):
            return self._translated(numpy_names.rewritten(parts[0], arguments, keywords))
        if ".".join(parts) in numpy_names.FALSE_FRIENDS and not self.resolver.own_op(parts):
            name, path = parts[0], self.resolver.candidates(parts)[0].path
            message = f"{name} {numpy_names.FALSE_FRIENDS[name]}; write np.{name} or {path}"
            self.warnings.append(FormulaError("unlike-numpy", message))
        return self._op_call(parts, arguments, keywords)

    def _is_method(self, parts: Sequence[str]) -> bool:
        """An argument may have the name of a namespace or a package, as `image` does."""
        if not parts or parts[-1] in builtins_and_methods.METHODS:
            return parts[:1] != [CATALOGUE]
        if len(parts) == 2:
            return not self.resolver.has_namespace(parts[0])
        return parts[-2] in ("T", "mT")

    def _method_call(
        self, owner: ast.expr, name: str, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value:
        if name in numpy_names.MORE_METHODS:
            return self._translated(numpy_names.rewritten(name, [owner, *arguments], keywords))
        receiver = self._not_none(owner)
        if name not in builtins_and_methods.METHODS:
            hint = did_you_mean(name, builtins_and_methods.METHODS)
            if name in numpy_names.FUNCTIONS:
                hint = f"; write {name}(x)"
            raise bad_grammar(
                f"a tensor has no method {name[:60]}{numpy_names.advice(name) or hint}"
            )
        given = {word.arg or "": self._option(word.value) for word in keywords}
        return builtins_and_methods.method_call(
            receiver, name, list(map(self._option, arguments)), given
        )

    def _is_numpy_function(
        self, parts: Sequence[str], arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> bool:
        """A bare name is NumPy's if no op of that name can take the call."""
        name = parts[0]
        if len(parts) > 1 or name not in numpy_names.FUNCTIONS or self.resolver.declares(name):
            return False
        match name, arguments:
            case "einsum", [ast.Constant(str()), *_]:
                return True
        try:
            candidates = self.resolver.candidates(parts)
        except FormulaError:
            return True
        words = [word.arg or "" for word in keywords]
        return all(call_error(one, len(arguments), words) for one in candidates)

    def _special_call(
        self, parts: Sequence[str], arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value | None:
        """A call of something other than an op, if that is what the name means."""
        name = parts[0]
        if len(parts) > 1 or name not in builtins_and_methods.FUNCTIONS or name == "range":
            return None
        if self._is_own_op(name):
            return None
        if name in builtins_and_methods.METHODS and any(
            word.arg in ("axis", "keepdims") for word in keywords
        ):
            return None
        if name in ("all", "any") and (keywords or len(arguments) != 1):
            return None
        takes_list = name not in ("min", "max", "len") or len(arguments) == 1
        values = [self._option(one) if takes_list else self._member(one) for one in arguments]
        for node, value in zip(arguments, values, strict=True):
            self._warn_if_none(node, value)
        if name in ("all", "any") and values[0].type.kind not in (Kind.LIST, Kind.VECTOR):
            code = called(self._catalogue_function(f"math.{name}"), values[0].code)
            return Value(code, static_types.tensor(static_types.Elements.BOOLEANS))
        given = [ast.keyword(word.arg, self.value(word.value).code) for word in keywords]
        return builtins_and_methods.function_call(name, values, given)

    def _is_own_op(self, name: str) -> bool:
        """Whether an op of the schema hides the built-in function of that name."""
        op = self.resolver.own_op([name])
        if name in ("all", "any") and op and (op.is_in_catalogue or op.link):
            return False  # given a tensor, the built-in calls that op
        return self.resolver.declares(name)

    def _option(self, node: ast.expr) -> Value:
        """Translate an option. Here `range(x.ndim)` is a Python list, as its bounds are known."""
        match node:
            case ast.Call(ast.Name("range"), bounds, []) if not self._is_own_op("range"):
                values = list(map(self.value, bounds))
                if all(value.type.source == KnownFrom.CALL for value in values):
                    return builtins_and_methods.function_call("range", values, [])
                return self._chosen_call(self.resolver.catalogue_op("base.range"), values, {})
        return self._member(node)

    def _op_call(
        self, parts: Sequence[str], arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value:
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            raise bad_grammar("* is not allowed among an op's arguments")
        words = [word.arg or "" for word in keywords]
        try:
            candidates = self.resolver.candidates(parts)
        except FormulaError:
            if advice := numpy_names.advice(".".join(parts)):
                raise bad_name(f"no op is named {'.'.join(parts)}{advice}") from None
            raise
        callee = next(
            (one for one in candidates if not call_error(one, len(arguments), words)), None
        )
        if callee is None:
            raise call_error(candidates[0], len(arguments), words) or not_allowed(arguments[0])
        inputs = {one.name: one for one in callee.inputs}

        def argument(name: str | None, node: ast.expr) -> Value:
            parameter = inputs.get(name or "")
            value = self._option(node) if parameter and parameter.is_option else self.value(node)
            if parameter and parameter.is_required:
                self._warn_if_none(node, value)
            return value

        names = [one.name for one in callee.inputs if not one.is_keyword_only]
        values = [
            argument(names[at] if at < len(names) else None, one)
            for at, one in enumerate(arguments)
        ]
        by_word = {
            word: argument(word, one.value) for word, one in zip(words, keywords, strict=True)
        }
        takes_size = any(
            value.type.source == KnownFrom.SIZES for value in (*values, *by_word.values())
        )
        path = callee.path if takes_size and callee.module.package == CATALOGUE else ""
        if rewritten := numpy_names.with_free_sizes(path, arguments, keywords):
            return self._translated(rewritten)
        return self._chosen_call(callee, values, by_word)

    def _chosen_call(
        self, callee: Callee, values: Sequence[Value], by_word: dict[str, Value]
    ) -> Value:
        self.callees.append(callee)
        self.size += self._repeats * (callee.size - 1)
        given = dict(zip((one.name for one in callee.inputs), values, strict=False)) | by_word
        options = {one.name for one in callee.inputs if one.is_option}
        lists = {one.name for one in callee.inputs if one.many}
        # The numbers that `range` or `fill` is given decide its dtype.
        deciding = {one.name for one in callee.inputs if one.kind == "scalar"}
        if callee.takes_tensors or "dtype" in given:
            deciding.clear()

        def passed(name: str | None, value: Value) -> ast.expr:
            if name in options:
                return self._passed_option(value, decides_dtype=name in deciding)
            return as_several_values(value) if name in lists else as_one_value(value)

        names = [*(one.name for one in callee.inputs), *[None] * len(values)]
        keywords = [ast.keyword(word, passed(word, value)) for word, value in by_word.items()]
        takes_seed = any(one.kind == "seed" for one in callee.inputs)
        if self.seed is not None and takes_seed and "seed" not in given:
            keywords.append(ast.keyword("seed", self.seed))
        code = self.invocation(callee, list(map(passed, names, values)), keywords)
        weak = weak_result_type(callee, given, self.takes_arrays)
        return (
            Value(code, result_type(callee, given)) if weak is None else Value(weakly(code), weak)
        )

    def _passed_option(self, value: Value, decides_dtype: bool) -> ast.expr:
        if decides_dtype and value.type.source == KnownFrom.SIZES:
            return called("_rt.as_tensor", value.code)  # int64, whether the size is known or free
        return as_one_value(value)

    def invocation(
        self, callee: Callee, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> ast.Call:
        self.modules.add(callee.module)
        return ast.Call(
            ast.Name(f"{callee.module.alias}.{callee.function_name}"), arguments, keywords
        )

    def _catalogue_function(self, path: str) -> str:
        callee = self.resolver.catalogue_op(path)
        self.callees.append(callee)
        self.modules.add(callee.module)
        return f"{callee.module.alias}.{callee.function_name}"
