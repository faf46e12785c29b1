"""A mapping's formulas. They also call the conversion tools, and the format's own functions."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..formulas import static_types
from ..formulas.callees import Resolver
from ..formulas.static_types import KnownFrom, StaticType, Value, called, named
from ..formulas.syntax import FormulaError, bad_grammar, bad_name, is_public
from ..formulas.translator import Translator
from ..model import Callee, Op, Package
from ..problems import did_you_mean
from .model import Arity, Input, Signature

_GIVING_TENSORS = (
    "folded",
    "from_end",
    "frozen",
    "moved_axis",
    "padded_with",
    "steps",
    "tensor",
    "vector",
    "where",
)
_GIVING_OTHERS = (
    "branch",
    "constant",
    "fixed",
    "is_empty",
    "known",
    "known_shape",
    "literal",
    "output_count",
    "refuse",
    "scalar",
    "seed_from",
)
TOOLS = frozenset((*_GIVING_TENSORS, *_GIVING_OTHERS))
"""Functions of the runtime's formats/conversion/tools.py."""
_RESERVED = {
    *("constant", "fixed", "from_end", "frozen", "is_empty", "known", "literal", "output_count"),
    *("refuse", "scalar", "seed_from", "tensor", "vector", "where"),
    *("count_up", "from_front", "is_float", "product"),
    *("bool", "float", "int", "len", "max", "min", "sum"),
    *("enumerate", "list", "reversed", "sorted", "zip"),
}
"""The tools and builtins that come before a user's op of the same name.

Add none here, since that would change the meaning of a schema that has such an op.
"""


def input_type(arity: Arity) -> StaticType:
    return (
        static_types.list_of(static_types.tensor())
        if arity == Arity.MANY
        else static_types.tensor()
    )


class MappingTranslator(Translator):
    latest_condition = KnownFrom.SIZES  # an import refuses the node if such a size is free
    known_names = "input, attribute or earlier value"

    def __init__(
        self,
        catalogue: Package,
        inputs: Iterable[Input],
        plain: Iterable[str],
        own: Package | None = None,
        formulas: Mapping[str, Signature] = {},
    ) -> None:
        """`plain` names the attributes, whose values are known at import.

        `own` is the user's package, if the mapping is theirs. Its ops come before the catalogue's.
        `formulas` are the named formulas of the mapping's format.
        """
        scope = {one.name: named(one.name, input_type(one.arity)) for one in inputs}
        scope |= {name: named(name, static_types.PLAIN) for name in plain}
        super().__init__(Resolver(own or catalogue, lambda: catalogue), scope)
        self._catalogue, self._own, self._formulas = catalogue, own, formulas
        self.function_modules: set[str] = set()
        self.called_formulas: set[str] = set()

    def use_functions(self, module: str) -> None:
        if self._own is not None:
            hint = did_you_mean(module, [*self._catalogue.namespaces, *self._own.namespaces])
            raise bad_name(
                f"a mapping of your own can call only ops, and {module} is no namespace{hint}"
            )
        self.function_modules.add(module)

    def op_named(self, name: str) -> Op:
        return self._catalogue.by_name[self.resolver.candidates(name.split("."))[0].name]

    def _special_call(
        self, parts: Sequence[str], arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value | None:
        match parts:
            case [name] if self._is_own_op(name):
                return None
            case ["branch"]:
                return self._branch(arguments, keywords)
            case [name] if name in TOOLS:
                function = f"_tools.{name}"
                static_type = (
                    static_types.tensor() if name in _GIVING_TENSORS else static_types.UNKNOWN
                )
            case [name] if name in self._formulas:
                _check_formula_call(name, self._formulas[name], arguments, keywords)
                self.called_formulas.add(name)
                function, static_type = f"_{name}_formula", static_types.UNKNOWN
            case [module, name] if not self.resolver.has_namespace(module):
                self.use_functions(module)
                function, static_type = f"_{module}_functions.{name}", static_types.UNKNOWN
            case _:
                return super()._special_call(parts, arguments, keywords)
        given = [ast.keyword(word.arg, self.value(word.value).code) for word in keywords]
        return Value(
            ast.Call(ast.Name(function), [self._member(one).code for one in arguments], given),
            static_type,
        )

    def _branch(self, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Value:
        """Each side becomes a function, so that its nodes are added inside its own block."""
        if len(arguments) != 3 or keywords:
            raise bad_name("branch takes a condition and two formulas")
        condition, *sides = (self.value(one).code for one in arguments)
        no_parameters = ast.arguments([], [], None, [], [], None, [])
        functions = [ast.Lambda(no_parameters, side) for side in sides]
        return Value(called("_tools.branch", condition, *functions), static_types.UNKNOWN)

    def _translated(self, node: ast.expr) -> Value:
        """An f-string puts a node's own values into the message of `refuse`."""
        match node:
            case ast.JoinedStr(parts):
                texts = ast.List([self.value(part).code for part in parts])
                joined = ast.Call(ast.Attribute(ast.Constant(""), "join"), [texts], [])
                return Value(joined, static_types.PLAIN)
            case ast.FormattedValue(value, -1, None):  # with no conversion and no format
                return Value(called("_builtins.str", self.value(value).code), static_types.PLAIN)
            case ast.FormattedValue():
                raise bad_grammar("a format is not allowed in an f-string; write only {formula}")
        return super()._translated(node)

    def _is_own_op(self, name: str) -> bool:
        return self._own is not None and name not in _RESERVED and super()._is_own_op(name)

    def _passed_option(self, value: Value, decides_dtype: bool) -> ast.expr:
        """Options get plain values where the import knows them."""
        is_plain = value.type.is_weak and not value.type.may_be_variable
        return value.code if is_plain else called("_tools.option", value.code)

    def invocation(
        self, callee: Callee, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> ast.Call:
        if callee.takes_tensors:
            return super().invocation(callee, arguments, keywords)
        # With no tensor to lead it to the graph, the function would run at once, however large.
        module = callee.module._replace(namespace="ops")
        self.modules.add(module)
        return called(
            "_tools.built",
            ast.Call(ast.Name(f"{module.alias}.{callee.class_name}"), arguments, keywords),
        )


NewTranslator = Callable[[Sequence[Input], Sequence[str]], MappingTranslator]
"""Makes a translator for these inputs and attributes."""


def _check_formula_call(
    name: str, signature: Signature, arguments: Sequence[ast.expr], keywords: Sequence[ast.keyword]
) -> None:
    if any(isinstance(argument, ast.Starred) for argument in arguments):
        return  # only an import can count them
    required = [one.name for one in signature.inputs]
    required += [one.name for one in signature.attributes if one.required]
    optional = [one.name for one in signature.attributes if not one.required]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(one, kind) for one in required]
    parameters += [inspect.Parameter(one, kind, default=None) for one in optional]
    try:
        inspect.Signature(parameters).bind(*arguments, **{str(one.arg): one for one in keywords})
    except (TypeError, ValueError) as error:
        raise bad_name(f"{name} takes {', '.join(required + optional)}: {error}") from None


def targets_of(target: ast.expr) -> tuple[str, ...]:
    """The names that are assigned to."""
    names = []
    for part in target.elts if isinstance(target, ast.Tuple) else [target]:
        match part:
            case ast.Name(name) if is_public(name):
                names.append(name)
            case ast.Starred(ast.Name(name)) if is_public(name):
                names.append(f"*{name}")
            case _:
                raise FormulaError("mapping-grammar", f"{ast.unparse(part)[:60]!r} is no name")
    return tuple(names)
