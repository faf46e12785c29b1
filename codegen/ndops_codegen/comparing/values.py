"""Changes after which every call still runs, but may give other values or other gradients."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..checking.shapes import is_variadic
from ..model import Body, Op, Package
from .terms import Callees, Reader, Term, Terms, callees_of, parameter_scope


def _unchanged(*kinds: str) -> dict[str, str]:
    return {kind: kind for kind in kinds}


_REAL = _unchanged("booleans", "integers", "floats")
_ANY = _REAL | _unchanged("complex numbers", "strings")
KINDS_TAKEN: dict[str, dict[str, str]] = {
    "any": _ANY,
    "comparable": _ANY,
    "summands": _REAL | _unchanged("complex numbers"),
    "numbers_or_booleans": _REAL,
    "numbers": _unchanged("integers", "floats"),
    "floats": _unchanged("floats"),
    "integers": _unchanged("integers"),
    "strings": _unchanged("strings"),
    "reals": _REAL | {"booleans": "float32", "integers": "float32"},
    "wide_reals": _REAL | {"booleans": "float64", "integers": "float64"},
    "indices": {"integers": "integers", "floats": "integers"},
    "booleans": dict.fromkeys(_REAL, "booleans"),
}
"""For each value of `dtypes`: the kinds of input that it takes, and how each reaches the kernel."""


class _Meaning(NamedTuple):
    values: object
    gradients: dict[str, Term]
    """Those that formulas or a `gradientOp` give, by parameter."""
    in_definition: list[Op]
    """The ops that its definition calls."""
    in_gradient: list[Op]


def value_changes(old: Package, new: Package) -> dict[str, list[str]]:
    """The messages for each op, by its name in `new`."""
    callees = callees_of(old, new), callees_of(new, new)
    pairs = [(op, new.by_name[op.name]) for op in old.ops if op.name in new.by_name]
    results: dict[str, list[str]] = {}
    gradients: dict[str, list[str]] = {}
    meanings: dict[str, _Meaning] = {}
    for op, successor in pairs:
        # `n` in "n d" is the same size as in "n ..." and in "... n d", so count axes both ways.
        of_results, of_gradients = [], []
        for from_back in (False, True):
            terms = Terms()
            before = _meaning(op, successor, terms, callees[0], from_back)
            after = meanings[successor.name] = _meaning(
                successor, successor, terms, callees[1], from_back
            )
            of_results.append(list(_result_changes(op, before, successor, after)))
            of_gradients.append(list(_gradient_changes(op, before, successor, after, terms)))
        results[successor.name] = min(of_results, key=len)
        gradients[successor.name] = min(of_gradients, key=len)
    # Sorting by depth puts callees first, so a change spreads to all that call it indirectly.
    own = sorted(
        (op for _, op in pairs if not op.is_in_catalogue), key=lambda op: op.definition_size
    )
    for op in own:
        calls = meanings[op.name].in_definition
        results[op.name] += _through("definition", calls, results, "values")
        if _is_derived(op) and not results[op.name]:
            gradients[op.name] += _through("definition", calls, gradients, "its gradient")
    for op in own:
        gradients[op.name] += _through("gradient", meanings[op.name].in_gradient, results, "values")
    return {
        successor.name: [
            *results[successor.name],
            *gradients[successor.name],
            *_parameter_changes(op, successor),
        ]
        for op, successor in pairs
    }


def _through(field: str, calls: list[Op], changes: Mapping[str, list[str]], what: str) -> list[str]:
    paths = {
        callee.path for callee in calls if not callee.is_in_catalogue and changes.get(callee.name)
    }
    return [f"its {field} calls {path}, which changes {what}" for path in sorted(paths)]


def _meaning(op: Op, successor: Op, terms: Terms, callees: Callees, from_back: bool) -> _Meaning:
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
    return _Meaning((op.definition_function, values, draws), gradients, in_definition, in_gradient)


def _result_changes(old: Op, before: _Meaning, new: Op, after: _Meaning) -> Iterator[str]:
    if new.is_random and not old.is_random:
        yield "op is now random"
    have_kernels = old.kernel_module and new.kernel_module and not new.is_in_catalogue
    if have_kernels and (old.named_kernel or new.named_kernel) and old.kernel != new.kernel:
        yield f"kernel changed from {old.kernel} to {new.kernel}"
    # The catalogue's kernels give its values, and are held to the definitions.
    is_comparable = len(old.outputs) == len(new.outputs) and not new.is_in_catalogue
    if old.is_defined and new.is_defined and is_comparable and before.values != after.values:
        yield "definition changed"


def _gradient_changes(
    old: Op, before: _Meaning, new: Op, after: _Meaning, terms: Terms
) -> Iterator[str]:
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


def _is_derived(op: Op) -> bool:
    return op.is_defined and not (op.has_gradient or op.no_gradient)


def _parameter_changes(old: Op, new: Op) -> Iterator[str]:
    for after in new.parameters:
        for name in (after.name, *after.former_names):
            before = old.parameters_by_name.get(name)
            if before is None:
                continue
            taken = KINDS_TAKEN[after.dtypes]
            for kind, form in KINDS_TAKEN[before.dtypes].items():
                if taken.get(kind, form) != form:
                    yield f"parameter {after.name}: {kind} now arrive as {taken[kind]}, not {form}"
            if before.required or after.required:
                continue
            was, now = before.default, after.default
            if was != now and repr(was) != repr(now):  # 1 is 1.0, and NaN is NaN
                yield f"parameter {after.name}: default changed from {was!r} to {now!r}"
