"""Whether an op's new shapes and conditions accept every call that its old ones accepted."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Mapping, Sequence

from ..checking.shapes import is_variadic, name_in
from ..formulas import syntax
from ..model import Contract, Op, ValueKind
from .behaviour import Change
from .implication import is_implied
from .terms import Reader, Term, Terms, parameter_scope

_NONE = Contract((), {}, {}, {}, None)
_SEVERAL = ("axes", "broadcast axes")


def contract_changes(old: Op, new: Op) -> Iterator[Change]:
    if old.contract != new.contract and not (old.link or new.link):
        yield from _Comparison(old, new).changes()


def _shown(shape: str | None) -> str:
    return "any" if shape is None else f'"{shape}"'


class _Comparison:
    """Builds a symbolic call from the old shapes, and checks it against the new ones."""

    def __init__(self, old: Op, new: Op) -> None:
        self._old, self._new = old, new
        self._before, self._after = old.contract or _NONE, new.contract or _NONE
        terms = self._terms = Terms()
        self._reader = Reader(terms, {})
        self._old_scope = parameter_scope(terms, old, new)
        self._new_scope = parameter_scope(terms, new, new)
        self._least: dict[Term, float] = {
            self._new_scope[one.name]: -math.inf
            for one in new.parameters
            if one.kind == ValueKind.INTEGER
        }
        for word in " ".join(self._before.inputs.values()).split():
            if (name := name_in(word)) and name not in old.parameters_by_name:
                kind = "axes" if is_variadic(word) else "size"
                self._old_scope[name] = terms.of(kind, name)
                self._least[terms.of(kind, name)] = 0
        self._premises = self._conditions(self._before, self._old_scope)
        self._sizes = {one.name: self._new_scope[one.name] for one in new.parameters}
        """What each name of the new shapes stands for."""
        self._batches: list[list[Term]] = []
        """What `...` stands for in each of the new shapes."""

    def changes(self) -> Iterator[Change]:
        yield from self._input_changes()
        yield from self._condition_changes()
        for before, after in zip(self._old.outputs, self._new.outputs, strict=False):
            was, now = self._before.outputs.get(before.name), self._after.outputs.get(after.name)
            message = f"output {after.name}: shape changed from {_shown(was)} to {_shown(now)}"
            if was is not None and now is not None and not self._is_same_output(was, now):
                meaning = f"output {after.name}: {_shown(now)} now means other sizes"
                yield meaning if was == now else message, "restore the shape, and add a new op"
            elif was != now:
                yield message, ""

    def _input_changes(self) -> Iterator[Change]:
        names = {self._old_scope[one.name]: one.name for one in self._old.parameters}
        shapes, pairs, misfits = {}, [], set()
        for parameter in self._new.parameters:
            if (former := names.get(self._new_scope[parameter.name])) is None:
                continue  # no old call passes it
            name = parameter.name
            was, now = shapes[name] = self._before.inputs.get(former), self._after.inputs.get(name)
            # For a list, two members are enough to show which sizes all members must share.
            for member in range(1 + parameter.many) if now is not None else ():
                paired = self._paired(self._axes(was, (name, member)), (now or "").split())
                misfits |= {name} if paired is None else set()
                pairs += [(name, *pair) for pair in paired or ()]
        # Bare names give the sizes, which `#name` and arithmetic then use.
        pairs.sort(key=lambda pair: (pair[1] in self._after.arithmetic, pair[1].startswith("#")))
        misfits |= {name for name, word, axes in pairs if not self._takes(word, axes)}
        for name, (was, now) in shapes.items():
            message = f"parameter {name}: shape changed from {_shown(was)} to {_shown(now)}"
            if name in misfits:
                tied = f"parameter {name}: its shape {_shown(now)} is now tied to another input's"
                yield tied if was == now else message, "restore the shapes, or only loosen them"
            elif was != now:
                yield message, ""

    def _axes(self, shape: str | None, tensor: object) -> list[Term]:
        """What the old shape tells of a tensor's axes."""
        if shape is None:
            return [self._terms.of("axes", tensor)]
        return [self._old_axis(word, (tensor, at)) for at, word in enumerate(shape.split())]

    def _old_axis(self, word: str, place: object) -> Term:
        if word in ("_", "?"):
            return self._terms.of("size", place)
        if word == "...":
            return self._terms.of("broadcast axes", place)
        size = self._value(word, self._before, self._old_scope)
        if word.startswith("*") and self._terms.parts[size][0] != "axes":
            return self._terms.of("axes", size)  # a list option
        return self._terms.of("size or 1", size, place) if word.startswith("#") else size

    def _value(self, word: str, contract: Contract, scope: Mapping[str, Term]) -> Term:
        if word in contract.arithmetic:
            return self._reader.results(contract.arithmetic[word], scope)[0]
        if word.isdigit():
            return self._terms.constant(int(word))
        return scope.get(name_in(word), self._terms.of("unknown", word))

    def _is_several(self, axis: Term) -> bool:
        return self._terms.parts[axis][0] in _SEVERAL

    def _paired(self, axes: list[Term], words: list[str]) -> list[tuple[str, list[Term]]] | None:
        middle = next((at for at, word in enumerate(words) if is_variadic(word)), None)
        if len(axes) != len(words) and (middle is None or len(axes) < len(words) - 1):
            return None
        groups = [[axis] for axis in axes]
        if middle is not None:
            end = len(axes) - len(words) + middle + 1
            groups[middle:end] = [axes[middle:end]]
        pairs = list(zip(words, groups, strict=True))
        is_lost = any(not is_variadic(word) and self._is_several(group[0]) for word, group in pairs)
        return None if is_lost else pairs

    def _takes(self, word: str, axes: list[Term]) -> bool:
        terms, name = self._terms, name_in(word)
        if word == "_":
            return True
        if word == "...":
            self._batches.append(axes)
            return all(self._broadcast(axes, other) for other in self._batches)
        if word.startswith("*"):
            bound = self._sizes.setdefault(name, self._joined(axes))
            return self._joined(axes) in (bound, terms.of("axes", bound))
        (axis,) = axes
        if word.startswith("#"):
            if axis == terms.constant(1):
                return True
            axis = self._unless_one(axis)
        if name:
            self._sizes.setdefault(name, axis)
        return self._are_equal(axis, self._value(word, self._after, self._sizes))

    def _joined(self, axes: Sequence[Term]) -> Term:
        is_one_word = len(axes) == 1 and self._is_several(axes[0])
        return axes[0] if is_one_word else self._terms.of("run", *axes)

    def _unless_one(self, axis: Term) -> Term:
        parts = self._terms.parts[axis]
        size: Term = parts[1] if parts[0] == "size or 1" else axis
        return size

    def _broadcast(self, first: list[Term], second: list[Term]) -> bool:
        for pair in zip(first[::-1], second[::-1], strict=False):
            kinds = {self._terms.parts[axis][0] for axis in pair}
            is_alike = len(set(map(self._unless_one, pair))) == 1 or kinds == {"broadcast axes"}
            if not is_alike and (kinds & {*_SEVERAL} or self._terms.constant(1) not in pair):
                return False
        return True

    def _are_equal(self, first: Term, second: Term) -> bool:
        equality = self._terms.of("Eq", *sorted([first, second]))
        return first == second or is_implied(self._terms, equality, self._premises, self._least)

    def _conditions(self, contract: Contract, scope: Mapping[str, Term]) -> list[Term]:
        return self._reader.results(contract.conditions, scope) if contract.conditions else []

    def _condition_changes(self) -> Iterator[Change]:
        # An old call leaves each new parameter at its default.
        kept = set(self._old_scope.values())
        defaults = {
            one.name: self._terms.constant(one.default)
            for one in self._new.parameters
            if self._new_scope[one.name] not in kept and not one.required
        }
        self._sizes |= defaults
        conditions = self._conditions(self._after, self._sizes)
        for text, condition in zip(_condition_texts(self._new), conditions, strict=True):
            if not self._follows(condition, self._premises):
                yield f"op now requires {text}", "drop the condition, or add a new op"
        for text, condition in zip(_condition_texts(self._old), self._premises, strict=True):
            if not self._follows(condition, conditions):
                yield f"op no longer requires {text}", ""

    def _follows(self, condition: Term, premises: Sequence[Term]) -> bool:
        """`a and b` is taken apart, since each part may follow for its own reason."""
        parts = self._terms.parts
        known = [one for premise in premises for one in self._conjuncts(premise)]
        if parts[condition][0] == "Or" and any(map(self._is_none_test, parts[condition][1:])):
            return True
        return all(
            is_implied(self._terms, one, known, self._least) for one in self._conjuncts(condition)
        )

    def _is_none_test(self, term: Term) -> bool:
        """Whether it is a test like `scale is None`, on a new parameter whose default is None."""
        none = self._terms.constant(None)
        return self._terms.parts[term] == ("Is", none, none)

    def _conjuncts(self, condition: Term) -> list[Term]:
        kind, *parts = self._terms.parts[condition]
        return parts if kind == "And" else [condition]

    def _is_same_output(self, was: str, now: str) -> bool:
        """`?` and `_` say nothing, so they agree with any size."""
        given: list[Term | None] = []
        for word in now.split():
            if word == "...":
                longest: list[Term] = max(self._batches, key=len, default=[])
                given += longest
            elif word in ("?", "_"):
                given.append(None)
            else:
                size = self._value(word, self._after, self._sizes)
                kind, *axes = self._terms.parts[size]
                given += axes if kind == "run" else [size]
        words = was.split()
        return len(words) == len(given) and all(map(self._is_same_axis, words, given))

    def _is_same_axis(self, word: str, axis: Term | None) -> bool:
        if axis is None or word in ("?", "_"):
            return not is_variadic(word)
        if word == "...":
            return bool(self._terms.parts[axis][0] == "broadcast axes")
        return self._are_equal(
            self._value(word, self._before, self._old_scope), self._unless_one(axis)
        )


def _condition_texts(op: Op) -> list[str]:
    return [
        ast.unparse(condition)
        for formula in op.requirements
        for condition in syntax.conditions(formula.text)
    ]
