"""Check a mapping's formula, and give the Python that computes it.

The grammar is that of definitions, and what an import can decide besides: conditions, lists,
subscripts, comprehensions, and a tensor's dtype, rank and sizes. The result is built anew from a
list of allowed syntax, so no schema text becomes other code.
"""

from __future__ import annotations

import ast
import copy
import math
from collections.abc import Collection, Iterable, Sequence

from ..checking.formulas import MAX_DEPTH, Mistake, Resolver, check_call
from ..model import Op, Package
from ..problems import did_you_mean

BUILTINS = frozenset(
    ["bool", "enumerate", "float", "int", "len", "list", "max", "min", "reversed", "sorted", "sum"]
) | {"zip"}
TOOLS = frozenset(
    ["constant", "count_up", "from_front", "is_float", "known", "output_count", "product"]
) | {"refuse", "scalar", "tensor", "vector"}
TOOLS |= {"fixed", "from_end", "frozen", "is_empty", "literal", "seed_from", "where"}
"""Functions of the runtime's formats/importing/tools.py."""
CONSTANTS = {"inf": "_rt.INF", "nan": "_rt.NAN"}
_PROPERTIES = {"ndim": "_tools.rank_of", "shape": "_tools.sizes_of"}
_GRAMMAR = "names, literals, operators, conditions, lists, subscripts and calls"


def _called(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(arguments), [])


class Translator:
    """Translates the formulas of one mapping, and notes what they use."""

    def __init__(
        self,
        catalogue: Package,
        tensors: Iterable[str],
        plain: Collection[str],
        own: Package | None = None,
    ) -> None:
        """`plain` names the attributes, whose values are known at import.

        `own` is the user's package, if the mapping is theirs. Its ops come before the catalogue's.
        """
        self._catalogue, self._resolver = catalogue, Resolver(catalogue, lambda: catalogue)
        self._plain, self._own = plain, own
        self.scope = {*tensors, *plain}
        self.used: set[str] = set()
        self.modules: set[str] = set()
        self.own_modules: set[str] = set()

    def use_functions(self, module: str) -> None:
        if self._own is not None:
            hint = did_you_mean(module, [*self._catalogue.namespaces, *self._own.namespaces])
            message = f"a mapping of your own can call only ops, and {module} is no namespace{hint}"
            raise Mistake("mapping-name", message)
        self.modules.add(module)

    def translated(self, node: ast.expr, depth: int = 0) -> ast.expr:
        """Raises Mistake."""
        if depth > MAX_DEPTH:
            raise Mistake("too-large", f"it is nested past the limit of {MAX_DEPTH}")

        def inner(child: ast.expr) -> ast.expr:
            return self.translated(child, depth + 1)

        match node:
            case ast.Constant(float() as value) if math.isfinite(value):
                return ast.Constant(value)
            case ast.Constant(int() | str() | None as value):
                return ast.Constant(value)
            case ast.Constant(value) if value is ...:
                return ast.Constant(...)
            case ast.Name(name):
                return self._name(name)
            case ast.UnaryOp(prefix, operand):
                return ast.UnaryOp(copy.copy(prefix), inner(operand))
            case ast.BinOp(left, operator, right):
                return ast.BinOp(inner(left), operator, inner(right))
            case ast.BoolOp(connective, values):
                return ast.BoolOp(connective, list(map(inner, values)))
            case ast.Compare(left, comparisons, others):
                return ast.Compare(inner(left), comparisons, list(map(inner, others)))
            case ast.IfExp(test, chosen, otherwise):
                return ast.IfExp(inner(test), inner(chosen), inner(otherwise))
            case ast.List(items):
                return ast.List(list(map(inner, items)))
            case ast.Tuple(items):
                return ast.Tuple(list(map(inner, items)))
            case ast.Starred(items):
                return ast.Starred(inner(items))
            case ast.Subscript(owner, key):
                return ast.Subscript(inner(owner), inner(key))
            case ast.Slice(lower, upper, step):
                return ast.Slice(*(part and inner(part) for part in (lower, upper, step)))
            case ast.Attribute(owner, "dtype"):
                return ast.Attribute(inner(owner), "dtype")
            case ast.Attribute(owner, name) if name in _PROPERTIES:
                return _called(_PROPERTIES[name], inner(owner))
            case ast.ListComp(item, loops):
                return self._comprehension(item, loops, depth + 1)
            case ast.Call(callee, arguments, keywords) if all(word.arg for word in keywords):
                named = [ast.keyword(word.arg, inner(word.value)) for word in keywords]
                return self._call(callee, list(map(inner, arguments)), named)
        raise _not_allowed(node)

    def _name(self, name: str) -> ast.expr:
        if name in self.scope:
            self.used.add(name)
            return ast.Name(name)
        if name in CONSTANTS:
            return ast.Name(CONSTANTS[name])
        hint = did_you_mean(name, self.scope)
        raise Mistake("mapping-name", f"{name} is no input, attribute or earlier value{hint}")

    def _comprehension(
        self, item: ast.expr, loops: Sequence[ast.comprehension], depth: int
    ) -> ast.expr:
        outer, clauses = set(self.scope), []
        for loop in loops:
            source, names = self.translated(loop.iter, depth), targets_of(loop.target)
            self.scope |= {name.lstrip("*") for name in names}
            tests = [self.translated(test, depth) for test in loop.ifs]
            clauses.append(ast.comprehension(ast.Name(", ".join(names)), source, tests, 0))
        element = self.translated(item, depth)
        self.scope = outer
        return ast.ListComp(element, clauses)

    def _call(
        self, callee: ast.expr, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> ast.expr:
        if (op := self._own_op(callee)) is not None:
            return self._op_call(op, arguments, keywords, is_own=True)
        match callee:
            case ast.Name(name) if name in BUILTINS:
                return ast.Call(ast.Name(f"_builtins.{name}"), arguments, keywords)
            case ast.Name(name) if name in TOOLS:
                return ast.Call(ast.Name(f"_tools.{name}"), arguments, keywords)
            case ast.Name(name):
                return self._op_call(self.op_named(name), arguments, keywords)
            case ast.Attribute(ast.Name(owner), name) if owner in self._catalogue.namespaces:
                return self._op_call(self.op_named(f"{owner}.{name}"), arguments, keywords)
            case ast.Attribute(ast.Name(module), name) if is_public(module) and is_public(name):
                self.use_functions(module)
                return ast.Call(ast.Name(f"_{module}_functions.{name}"), arguments, keywords)
        raise _not_allowed(callee)

    def _own_op(self, callee: ast.expr) -> Op | None:
        ops = self._own.ops if self._own else ()
        match callee:
            case ast.Name(name) if name not in BUILTINS | TOOLS:
                return next((op for op in ops if op.function_name == name), None)
            case ast.Attribute(ast.Name(owner), name):
                return next((op for op in ops if op.path == f"{owner}.{name}"), None)
        return None

    def op_named(self, name: str) -> Op:
        """A function's name comes first, since a legacy op may have it for its ND4J name."""
        owner, _, function = name.partition(".")
        if function:
            ops = {op.function_name: op for op in self._catalogue.namespaces.get(owner, ())}
            if function not in ops:
                hint = did_you_mean(function, ops)
                raise Mistake("mapping-name", f"{owner} has no op {function}{hint}")
            return ops[function]
        functions = self._catalogue.by_function_name.get(name, [])
        modern = [op for op in functions if op.namespace != "legacy"]
        if len(modern) > 1:
            raise Mistake("mapping-name", f"write {' or '.join(op.path for op in modern)}")
        return modern[0] if modern else self._resolver.find(name)[0]

    def _op_call(
        self, op: Op, arguments: list[ast.expr], keywords: list[ast.keyword], is_own: bool = False
    ) -> ast.expr:
        """Options get plain values where the import knows them."""
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            raise Mistake("mapping-grammar", "* is not allowed among an op's arguments")
        check_call(op, len(arguments), [word.arg or "" for word in keywords])
        options = {parameter.name for parameter in op.parameters if parameter.kind.is_option}

        def passed(name: str | None, value: ast.expr) -> ast.expr:
            names = {part.id for part in ast.walk(value) if isinstance(part, ast.Name)}
            is_plain = name not in options or names.issubset(self._plain)
            return value if is_plain else _called("_tools.option", value)

        arguments = [passed(op.parameters[at].name, value) for at, value in enumerate(arguments)]
        keywords = [ast.keyword(word.arg, passed(word.arg, word.value)) for word in keywords]
        takes_tensor = any(one.required and one.name not in options for one in op.parameters)
        module, name = (op.namespace, op.function_name) if takes_tensor else ("ops", op.class_name)
        if is_own:
            self.own_modules.add(module)
        owner = f"_own_{module}" if is_own else f"_rt.stock.{module}"
        made = ast.Call(ast.Name(f"{owner}.{name}"), arguments, keywords)
        # With no tensor to lead it to the graph, the function would run at once, however large.
        return made if takes_tensor else _called("_tools.built", made)


def is_public(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not name.startswith("_")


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
                raise Mistake("mapping-grammar", f"{ast.unparse(part)[:60]!r} is no name")
    return tuple(names)


def _not_allowed(node: ast.expr) -> Mistake:
    text = ast.unparse(node)[:60]
    return Mistake("mapping-grammar", f"{text!r} is not allowed; a formula has {_GRAMMAR}")
