"""Check an expression, and give the Python that computes it. Calls are left to `translator`.

The result is built anew from a list of allowed syntax, so no schema text becomes other code.
"""

from __future__ import annotations

import abc
import ast
import contextlib
import functools
import math
from collections.abc import Iterator, Mapping, Sequence

from ..problems import did_you_mean
from . import builtins_and_methods, numpy_names, static_types
from .operators import Operators
from .static_types import (
    NONE,
    PLAIN,
    SIZE,
    Kind,
    KnownFrom,
    StaticType,
    Value,
    called,
    computed,
    either,
    list_of,
    named,
)
from .syntax import MAX_DEPTH, FormulaError, bad_grammar, bad_name, excerpt, is_public

_CONSTANTS = {"inf": "_rt.INF", "nan": "_rt.NAN", "pi": "_rt.PI"}
_MOST_PARTS = 20_000
"""Some of NumPy's functions repeat an argument once they are rewritten, so nesting doubles."""
_GRAMMAR = "names, literals, operators, conditions, lists, subscripts and calls"

Scope = Mapping[str, Value]
"""What each name that a formula may use stands for."""


class ExpressionTranslator(abc.ABC):
    """Translates names, literals, operators, conditions, lists, subscripts and attributes."""

    latest_condition = KnownFrom.CALL
    """What a condition may depend on. Sizes are out, since a graph may not know them yet."""
    known_names = "argument, size, output or earlier value"

    def __init__(self, scope: Scope, takes_arrays: bool) -> None:
        """`takes_arrays` says that the tensors may be arrays, and not only Variables."""
        self.scope = dict(scope)
        self._given_names = frozenset(scope)
        """Tensors of these names are Variables in a graph. One that is computed may be an array."""
        self.used: set[str] = set()
        self.warnings: list[FormulaError] = []
        self.size = 0
        """About how many nodes the formulas add to a graph, once definitions are written out."""
        self.parts, self.depth = 0, 0
        """How many expressions it has translated, and how many enclose the current one."""
        self._repeats = 1
        self._operators = Operators(self._catalogue_function, takes_arrays)
        self.takes_arrays = takes_arrays
        self._present: frozenset[str] = frozenset()

    def value(self, node: ast.expr) -> Value:
        """Raises FormulaError."""
        if self.depth > MAX_DEPTH:
            raise FormulaError("too-large", f"it is nested past the limit of {MAX_DEPTH}")
        if self.parts > _MOST_PARTS:
            raise FormulaError(
                "too-large", f"it has more than {_MOST_PARTS} parts once written out"
            )
        self.depth, self.parts = self.depth + 1, self.parts + 1
        try:
            value = self._translated(node)
        finally:
            self.depth -= 1
        if isinstance(node, (ast.UnaryOp, ast.BinOp, ast.Compare, ast.Subscript, ast.Call)):
            self.size += self._repeats * (value.type.source != KnownFrom.CALL)
        return value

    def condition(self, node: ast.expr) -> Value:
        test = self.value(node)
        if test.type.kind == Kind.VECTOR and isinstance(node, ast.Compare):
            # Python would take any non-empty list of answers for true. An array raises instead.
            test = Value(
                called("_builtins.bool", called("_rt.as_tensor", test.code)),
                computed(Kind.PLAIN, [test.type]),
            )
        if test.type.kind == Kind.LIST or test.type.source <= self.latest_condition:
            return test
        what = "a size" if test.type.source == KnownFrom.SIZES else "a tensor's elements"
        raise bad_grammar(
            f"the condition {excerpt(node)} rests on {what}, which a graph knows only in a run. "
            "Write select(condition, a, b), and combine conditions with & and |"
        )

    def assignment(self, target: ast.expr, node: ast.expr) -> ast.Assign:
        value = self.value(node)
        return ast.Assign([self.declare(target, value.type)], value.code)

    def declare(self, target: ast.expr, static_type: StaticType) -> ast.expr:
        """Bring the names in `target` into scope."""
        match target:
            case ast.Name(name) if is_public(name) or name == "_":
                self.scope[name] = named(name, static_type)
                self._present -= {name}
                return ast.Name(name)
            case ast.Starred(ast.Name() as rest):
                return ast.Starred(self.declare(rest, list_of(static_type)))
            case ast.Tuple(parts) | ast.List(parts) if static_type.kind != Kind.TENSOR:
                is_aligned = len(parts) == len(static_type.items)
                items = static_type.items if is_aligned else [static_type.item] * len(parts)
                return ast.Tuple(list(map(self.declare, parts, items)))
            case ast.Tuple() | ast.List():
                raise bad_grammar("a tensor cannot be unpacked; `unstack` makes a list of it")
        raise bad_grammar(f"{excerpt(target)} is no name")

    def assume(self, test: ast.expr, holds: bool = True) -> None:
        """Take the test as given from here on: after `bias is not None`, `bias` is present."""
        self._present |= _present_if(test, holds)

    @contextlib.contextmanager
    def assuming(self, test: ast.expr, holds: bool = True) -> Iterator[None]:
        before = self._present
        self.assume(test, holds)
        yield
        self._present = before

    def _translated(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(None):
                return Value(ast.Constant(None), NONE)
            case ast.Constant(float() as number) if math.isfinite(number):
                return Value(ast.Constant(number), PLAIN)
            case ast.Constant(int() | str() as literal):
                return Value(ast.Constant(literal), PLAIN)
            case ast.Name(name):
                return self._name(name)
            case ast.UnaryOp(ast.Not() as operator, operand):
                return self._operators.unary(operator, self.value(operand))
            case ast.UnaryOp(operator, operand):
                return self._operators.unary(operator, self._not_none(operand))
            case ast.BinOp(left, arithmetic, right):
                return self._operators.binary(
                    self._not_none(left), arithmetic, self._not_none(right)
                )
            case ast.Compare(left, comparisons, others):
                return self._comparison(left, comparisons, others)
            case ast.BoolOp(connective, parts):
                return self._connected(connective, parts)
            case ast.IfExp(test, chosen, otherwise):
                return self._choice(test, chosen, otherwise)
            case ast.List(items) | ast.Tuple(items):
                return self._list(type(node), items)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._comprehension(item, loops)
            case ast.Subscript(owner, key):
                return self._subscript(owner, key)
            case ast.Attribute(ast.Name("np" | "numpy" | "math" as module), name) if (
                module not in self.scope
            ):
                return _constant(module, name)
            case ast.Attribute(owner, name):
                return self._attribute(self._not_none(owner), name)
            case ast.Call(callee, arguments, keywords) if all(word.arg for word in keywords):
                return self._call(callee, arguments, keywords)
        raise not_allowed(node)

    def _name(self, name: str) -> Value:
        if name in self.scope:
            code, static_type = self.scope[name]
            self.used.add(ast.unparse(code))
            return Value(
                code,
                static_type._replace(may_be_none=False) if name in self._present else static_type,
            )
        if name in _CONSTANTS:
            return named(_CONSTANTS[name], PLAIN)
        if name in numpy_names.DTYPES:
            return Value(ast.Constant(numpy_names.DTYPES[name]), PLAIN)
        raise bad_name(f"{name} is no {self.known_names}{did_you_mean(name, self.scope)}")

    def _not_none(self, node: ast.expr) -> Value:
        """Translate a value that must not be None, and warn if it may be."""
        value = self.value(node)
        self._warn_if_none(node, value)
        return value

    def _warn_if_none(self, node: ast.expr, value: Value) -> None:
        if value.type.may_be_none:
            remedy = "test it with `is None`, or give it a default"
            self.warnings.append(
                FormulaError("may-be-none", f"{excerpt(node)} may be None here; {remedy}")
            )

    def _comparison(
        self, first: ast.expr, operators: list[ast.cmpop], others: list[ast.expr]
    ) -> Value:
        takes_none = isinstance(
            operators[0], (ast.Is, ast.IsNot, ast.Eq, ast.NotEq, ast.In, ast.NotIn)
        )
        sides = list(map(self.value if takes_none else self._not_none, (first, *others)))
        steps = list(map(self._operators.comparison, sides, operators, sides[1:]))
        if len(steps) == 1:
            return steps[0]
        if any(step.type.kind in (Kind.TENSOR, Kind.VECTOR) for step in steps):
            raise bad_grammar("comparisons of tensors cannot be chained; write (a < x) & (x < b)")
        code = ast.Compare(sides[0].code, operators, [side.code for side in sides[1:]])
        return Value(code, computed(Kind.PLAIN, (step.type for step in steps)))

    def _connected(self, connective: ast.boolop, parts: list[ast.expr]) -> Value:
        is_and, values = isinstance(connective, ast.And), []
        with contextlib.ExitStack() as assumed:
            for part in parts[:-1]:
                code, static_type = self.condition(part)
                values.append(
                    Value(code, static_type if is_and else static_type._replace(may_be_none=False))
                )
                assumed.enter_context(self.assuming(part, is_and))
            values.append(self.value(parts[-1]))
        static_type = functools.reduce(either, (value.type for value in values))
        return Value(ast.BoolOp(connective, [value.code for value in values]), static_type)

    def _choice(self, test: ast.expr, chosen: ast.expr, otherwise: ast.expr) -> Value:
        condition = self.condition(test)
        with self.assuming(test):
            first = self.value(chosen)
        with self.assuming(test, holds=False):
            second = self.value(otherwise)
        return Value(
            ast.IfExp(condition.code, first.code, second.code), either(first.type, second.type)
        )

    def _list(self, kind: type[ast.List | ast.Tuple], items: list[ast.expr]) -> Value:
        values = list(map(self._member, items))
        listed = list_of(*(value.type for value in values))
        has_star = any(isinstance(item, ast.Starred) for item in items)
        return Value(
            kind([value.code for value in values]), list_of(listed.item) if has_star else listed
        )

    def _member(self, node: ast.expr) -> Value:
        """An item of a list, or an argument. For `*items`, the type is that of each item."""
        if not isinstance(node, ast.Starred):
            return self.value(node)
        items = self._iterable(node.value)
        return Value(ast.Starred(items.code), items.type.item)

    def _iterable(self, node: ast.expr) -> Value:
        """Where a list is wanted, `range` is Python's and not the op."""
        match node:
            case ast.Call(ast.Name("range"), bounds, []):
                values = list(map(self.condition, bounds))
                return builtins_and_methods.function_call("range", values, [])
        value = self._not_none(node)
        if value.type.kind == Kind.TENSOR:
            raise bad_grammar(f"{excerpt(node)} is a tensor; `unstack` makes a list of it")
        return value

    def _comprehension(self, item: ast.expr, loops: Sequence[ast.comprehension]) -> Value:
        outer, clauses = (dict(self.scope), self._present, self._repeats), []
        for loop in loops:
            source = self._iterable(loop.iter)
            self._repeats *= _plain_length(loop.iter) or max(len(source.type.items), 1)
            target, tests = self.declare(loop.target, source.type.item), []
            for test in loop.ifs:
                tests.append(self.condition(test).code)
                self.assume(test)
            clauses.append(ast.comprehension(target, source.code, tests, 0))
        element = self.value(item)
        self.scope, self._present, self._repeats = outer
        return Value(ast.ListComp(element.code, clauses), list_of(element.type))

    def _subscript(self, node: ast.expr, key: ast.expr) -> Value:
        match node, key:
            case ast.Attribute(tensor, "shape"), _ if not isinstance(key, (ast.Slice, ast.Tuple)):
                return Value(
                    called("_rt.size_at", self._not_none(tensor).code, self.value(key).code), SIZE
                )
        owner, index = self._not_none(node), self._key(key)
        code, static_type = (
            ast.Subscript(owner.code, index.code),
            owner.type._replace(may_be_none=False),
        )
        if self._needs_a_tensor(owner, key, index.type):
            code = ast.Subscript(called("_rt.Indexed", owner.code), index.code)
            if not static_type.is_weak:
                return Value(code, static_type)
            if index.type.source == KnownFrom.ELEMENTS:
                return Value(code, static_types.tensor())
            return Value(
                called("_rt.as_weak", code), computed(Kind.VECTOR, (static_type, index.type))
            )
        if static_type.kind not in (Kind.LIST, Kind.VECTOR):
            return Value(code, static_type)
        if isinstance(key, ast.Slice):
            return Value(
                code, list_of(static_type.item) if static_type.kind == Kind.LIST else static_type
            )
        match key:
            case ast.Constant(int() as at) if len(static_type.items) > 1:
                if at >= len(static_type.items):
                    raise bad_name(f"{excerpt(node)} has only {len(static_type.items)} items")
                return Value(code, static_type.items[at])
        return Value(code, static_type.item)

    def _needs_a_tensor(self, owner: Value, key: ast.expr, index: StaticType) -> bool:
        """Whether Python's own subscript may fail, as for an array indexed by a Variable."""
        is_late = index.may_be_variable or index.source == KnownFrom.ELEMENTS
        match owner.type.kind:
            case Kind.TENSOR:
                return is_late and ast.unparse(owner.code) not in self._given_names
            case Kind.VECTOR:
                return is_late or not (isinstance(key, ast.Slice) or index.kind == Kind.PLAIN)
            case Kind.PLAIN | Kind.UNKNOWN if self.takes_arrays:
                return index == NONE or isinstance(key, ast.Tuple)
        return False

    def _key(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value) if value is ...:
                return Value(ast.Constant(...), NONE)
            case ast.Slice(lower, upper, step):
                bounds = [part and self.value(part) for part in (lower, upper, step)]
                code = ast.Slice(*(bound and bound.code for bound in bounds))
                return Value(code, computed(Kind.LIST, (bound.type for bound in bounds if bound)))
            case ast.Tuple(parts):
                keys = list(map(self._key, parts))
                return Value(
                    ast.Tuple([key.code for key in keys]), list_of(*(key.type for key in keys))
                )
        return self.value(node)

    def _attribute(self, owner: Value, name: str) -> Value:
        code, static_type = owner
        if name in static_type.fields:
            return Value(
                ast.Attribute(code, name), static_type.items[static_type.fields.index(name)]
            )
        if static_type.fields:
            raise bad_name(f"no output is named {name}; there are {', '.join(static_type.fields)}")
        match name:
            case "dtype":
                code = (
                    called("_rt.as_tensor", code)
                    if static_type.is_weak or static_type.kind == Kind.LIST
                    else code
                )
                return Value(
                    ast.Attribute(code, name), PLAIN._replace(elements=static_type.elements)
                )
            case "ndim":
                return Value(called("_rt.rank_of", code), PLAIN)
            case "shape":
                return Value(called("_rt.sizes_of", code), list_of(SIZE))
            case "size":
                return Value(called("_rt.element_count", code), SIZE)
            case "T" | "mT" if static_type.is_weak:
                turned = ast.Attribute(called("_rt.as_tensor", code), name)
                return Value(called("_rt.as_weak", turned), computed(Kind.VECTOR, [static_type]))
            case "T" | "mT":
                return Value(ast.Attribute(code, name), static_type._replace(may_be_none=False))
        raise bad_grammar(
            f".{name} is not allowed; a tensor has dtype, ndim, shape, size, T and mT"
        )

    @abc.abstractmethod
    def _call(
        self, callee: ast.expr, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Value: ...

    @abc.abstractmethod
    def _catalogue_function(self, path: str) -> str:
        """What generated code calls the catalogue's op of that path."""


def _constant(module: str, name: str) -> Value:
    if name in _CONSTANTS:
        return named(_CONSTANTS[name], PLAIN)
    if name not in numpy_names.CONSTANTS:
        hint = did_you_mean(name, [*_CONSTANTS, *numpy_names.CONSTANTS])
        raise bad_name(f"{module}.{name[:60]} is no constant or dtype that formulas have{hint}")
    constant = numpy_names.CONSTANTS[name]
    return Value(ast.Constant(constant), NONE if constant is None else PLAIN)


def _plain_length(node: ast.expr) -> int | None:
    """How many items a `range` of literals has."""
    match node:
        case ast.Call(ast.Name("range" | "count_up"), bounds, []):
            with contextlib.suppress(ValueError, TypeError):
                numbers = range(*map(ast.literal_eval, bounds))
                return len(numbers[: 2**31])
    return None


def not_allowed(node: ast.expr) -> FormulaError:
    return bad_grammar(f"{excerpt(node)} is not allowed; a formula has {_GRAMMAR}")


def _present_if(test: ast.expr, holds: bool) -> frozenset[str]:
    """The names that cannot be None, given whether the test holds."""
    match test:
        case ast.Name(name) if holds:
            return frozenset([name])
        case ast.Compare(
            ast.Name(name), [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]
        ):
            return frozenset([name] if holds == isinstance(operator, ast.IsNot) else [])
        case ast.UnaryOp(ast.Not(), inner):
            return _present_if(inner, not holds)
        case ast.BoolOp(connective, parts) if holds == isinstance(connective, ast.And):
            return frozenset().union(*(_present_if(part, holds) for part in parts))
    return frozenset()
