"""Changes after which every call still runs, but may give other values or other gradients."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..checking.shapes import is_variadic
from ..formulas.bodies import Body
from ..model import Op, Package
from .terms import Reader, Term, Terms, ops_by_spelling, parameter_scope


class _Meaning(NamedTuple):
    values: object
    gradients: dict[str, Term]
    """Those that formulas or a `gradientOp` give, by parameter."""
    called: dict[str, set[str]]
    """The ops that its "definition" and its "gradient" call."""


def value_changes(old: Package, new: Package) -> dict[str, list[str]]:
    """The messages for each op, by its name in `old`."""
    callees = ops_by_spelling(old), ops_by_spelling(new)
    found: dict[str, list[str]] = {}
    called: dict[str, dict[str, set[str]]] = {}
    for op in old.ops:
        if successor := new.by_name.get(op.name):
            # `n` in "n d" is the same size as in "n ..." and in "... n d", so count both ways.
            readings = []
            for from_back in (False, True):
                terms = Terms()
                before, after = (
                    _meaning(side, successor, terms, known, from_back)
                    for side, known in zip((op, successor), callees, strict=True)
                )
                readings.append(list(_changes(op, before, successor, after, terms)))
            found[op.name], called[op.name] = min(readings, key=len), after.called
    _add_callers(
        found, called, {op.name: new.by_name[op.name].path for op in old.ops if op.name in found}
    )
    return found


def _add_callers(
    found: dict[str, list[str]], called: dict[str, dict[str, set[str]]], paths: dict[str, str]
) -> None:
    changed = [name for name, messages in found.items() if messages]
    for callee in changed:  # it grows, so that the callers' callers are reached
        for name, by_field in called.items():
            fields = [field for field, callees in by_field.items() if paths[callee] in callees]
            if fields and not found[name]:
                found[name].append(f"its {fields[0]} calls {paths[callee]}, which changes values")
                changed.append(name)


def _meaning(
    op: Op, successor: Op, terms: Terms, callees: Mapping[str, Op], from_back: bool
) -> _Meaning:
    scope = parameter_scope(terms, op, successor)
    stated = op.contract.inputs if op.contract and from_back else {}
    ranks = {
        scope[name]: len(shape.split())
        for name, shape in stated.items()
        if not any(map(is_variadic, shape.split()))
    }

    def read(body: Body | None) -> tuple[list[Term], list[Op]]:
        reader = Reader(terms, callees, ranks)
        return reader.results(body, scope) if body else [], reader.called

    values, in_definition = read(op.definition)
    returned, in_gradient = read(op.gradient)
    gradients = {}
    for dictionary in returned:
        keys, formulas = (terms.parts[part][1:] for part in terms.parts[dictionary][1:])
        for key, formula in zip(keys, formulas, strict=True):
            gradients[terms.parts[scope[terms.parts[key][2]]][1]] = formula
    # `noise = normal(...)` used twice is one draw, and two calls are two.
    draws = sum(callee.is_random for callee in in_definition)
    called = {
        field: {one.path for one in listed if one.is_stock == op.is_stock}
        for field, listed in (("definition", in_definition), ("gradient", in_gradient))
    }
    return _Meaning((op.definition_function, values, draws), gradients, called)


def _changes(old: Op, before: _Meaning, new: Op, after: _Meaning, terms: Terms) -> Iterator[str]:
    if new.is_random and not old.is_random:
        yield "op is now random"
    # The catalogue's kernels give its values, and are held to the definitions.
    is_comparable = len(old.outputs) == len(new.outputs) and not new.is_stock
    if old.is_defined and new.is_defined and is_comparable and before.values != after.values:
        yield "definition changed"
    if old.gradient_function and new.gradient_function not in ("", old.gradient_function):
        yield f"gradientFunction changed from {old.gradient_function} to {new.gradient_function}"
    kept = old.parameters_by_name.keys()
    for parameter in new.parameters:
        if kept.isdisjoint([parameter.name, *parameter.former_names]):
            continue
        was, now = before.gradients.get(parameter.name), after.gradients.get(parameter.name)
        subject = f"the gradient of {parameter.name}"
        if was == now:
            continue
        if now == terms.constant(None) and (was is not None or old.gradient_function):
            yield f"{subject} is now 0"
        elif was is not None and now is not None:
            yield f"{subject} changed"
        elif was is None and _is_derived(old) and new.is_defined:
            yield f"{subject} is now stated, where it followed from the definition"
        elif now is None and _is_derived(new) and old.is_defined:
            yield f"{subject} now follows from the definition, where it was stated"
    for name, default in _defaults(new).items():
        was_default = _defaults(old, new).get(name, default)
        if repr(was_default) != repr(default) and was_default != default:
            yield f"parameter {name}: default changed from {was_default!r} to {default!r}"


def _is_derived(op: Op) -> bool:
    return op.is_defined and not (op.has_gradient or op.no_gradient)


def _defaults(op: Op, successor: Op | None = None) -> dict[str, object]:
    now = {former: one.name for one in (successor or op).parameters for former in one.former_names}
    return {now.get(one.name, one.name): one.default for one in op.parameters if not one.required}
