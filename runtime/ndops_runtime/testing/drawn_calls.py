"""Make up random calls that an op accepts, from its shapes and conditions and by trial.

The schema does not say which elements an op accepts. So a call that fails is drawn again, and the
op is blamed only if neither the elements nor a guessed option can be the cause.
"""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import BAD_CALL, MissingKernelError, NoShapeRule, OpError
from ..formulas.definitions import traced_specs
from ..ops.eager_execution import compute_outputs
from ..ops.op import Op
from ..signature import binding, shape_rules
from ..signature.descriptor import REQUIRED, Descriptor, Parameter
from ..values.dtypes import is_float
from .comparing import describe_error, is_raised_by_user, original_error
from .drawn_arguments import Attempt, Case, values_of
from .variants import tensors_of, with_copied_tensors, with_fixed_seed

_MOST_ATTEMPTS = 600
_MOST_RUNS = 60
_MOST_COMBINATIONS = 16
_ABOUT_SHAPES = re.compile(r"shape|broadcast|dimension|\bax[ie]s\b|unpack|rank|indices for")


class Drawn(NamedTuple):
    call: Op
    skip: set[str]
    """The checks that a right op could fail on these inputs."""


class Draws(NamedTuple):
    calls: list[Drawn]
    failures: list[str]
    gaps: list[str]


def states_its_inputs(descriptor: Descriptor) -> bool:
    """Whether each input that a call needs has a `shape`."""
    return all(
        _has_shape(descriptor, parameter)
        for parameter in descriptor.parameters
        if parameter.kind in ("tensor", "tensor_list", "raw") and parameter.default is REQUIRED
    )


def _has_shape(descriptor: Descriptor, parameter: Parameter) -> bool:
    contract = descriptor.contract
    return contract is not None and contract.inputs.get(parameter.name) is not None


def drawn_calls(cls: type[Op], examples: Sequence[Op]) -> Draws:
    """An op that states no shapes is tried on its example's inputs, under other options."""
    draws, random = Draws([], [], []), np.random.default_rng(0)
    if examples and not states_its_inputs(cls.descriptor):
        for options in _switch_settings(cls.descriptor):
            with contextlib.suppress(OpError):
                call = examples[0].replace(**options)
                if repr(call) not in map(repr, examples) and not _refusal(call):
                    draws.calls.append(Drawn(call, set()))
        return draws
    # A text or a TensorList cannot be guessed, but an example may hold one.
    borrowed = {
        parameter.name: example.arguments[parameter.name]
        for example in examples[:1]
        for parameter in cls.descriptor.parameters
        if parameter.kind not in ("tensor", "seed") and not values_of(parameter)
    }
    for case in _cases(cls.descriptor):
        _draw(cls, case._replace(options={**borrowed, **case.options}), random, draws)
        if draws.failures:
            break
    return draws


def _switch_settings(descriptor: Descriptor) -> list[dict[str, Any]]:
    """All combinations of choices and flags if they are few, and else each value on its own."""
    values = {
        parameter.name: values_of(parameter)
        for parameter in descriptor.parameters
        if (parameter.choices or parameter.kind == "boolean")
        and not (parameter.many or parameter.width)
    }
    if math.prod(map(len, values.values())) > _MOST_COMBINATIONS:
        return [{name: value} for name, listed in values.items() for value in listed]
    combinations = itertools.product(*values.values()) if values else ()
    return [dict(zip(values, combination, strict=True)) for combination in combinations]


def _cases(descriptor: Descriptor) -> Iterator[Case]:
    optional = [one for one in descriptor.parameters if one.default is not REQUIRED]
    inputs = [one.name for one in optional if one.kind == "tensor"]
    numbers = [
        one.name
        for one in optional
        if one.kind in ("integer", "real", "scalar") and not one.choices
    ]
    shaped = frozenset(
        name for name in inputs if _has_shape(descriptor, descriptor.parameter(name))
    )
    yield Case("with its defaults")
    for name in (*inputs, *numbers):
        yield Case(f"with {name} given", given=frozenset([name]))
    for options in _switch_settings(descriptor):
        words = "with " + ", ".join(f"{name}={value!r}" for name, value in options.items())
        for given in dict.fromkeys([frozenset[str](), shaped]):
            yield Case(words, options, given)
    if descriptor.contract is None:
        return
    stated = " ".join(filter(None, descriptor.contract.inputs.values()))
    # These cases only vary sizes and elements. They have no description, so they are not reported
    # as untested if the op's conditions rule them out.
    yield from (Case("", given=shaped, largest=largest) for largest in (3, 3, 12, 12))
    yield Case("", given=shaped, has_ones=True)
    if re.search(r"\.\.\.|(^| )\*", stated):
        yield Case("with no batch axes", given=shaped, batch_rank=0)
        yield Case("with two batch axes", given=shaped, batch_rank=2)
    if "#" in stated or stated.count("...") > 1:
        yield from (Case("with inputs that broadcast", {}, shaped, 2, way) for way in (1, 2, 3))


def _draw(cls: type[Op], case: Case, random: np.random.Generator, draws: Draws) -> None:
    """Add to `draws` a call for the case, or why there is none."""
    refused: list[tuple[Op, Exception]] = []
    for number in range(_MOST_ATTEMPTS):
        call = _valid_call(cls, Attempt(cls.descriptor, case, number, len(refused), random))
        if call is None:
            continue
        if (refusal := _refusal(call)) is None:
            draws.calls.append(Drawn(call, _unfair_checks(call, case)))
            if refused and not (draws.gaps or case.has_ones) and _is_at_fault(*refused[0]):
                draws.gaps.append(f"it refuses some calls that its schema allows: {refused[0][1]}")
            return
        refused.append((call, refusal))
        if len(refused) == _MOST_RUNS or _is_crash(refusal):
            break
    if not refused:
        if case.words:
            draws.gaps.append(f"no call {case.words} was found that meets its conditions")
        return
    is_crash = _is_crash(refused[-1][1])
    call, refusal = refused[-1 if is_crash else 0]
    if case.words and (is_crash or _is_at_fault(call, refusal)):
        draws.failures.append(
            f"{call!r}:\n  [draws] the schema allows it, but {describe_error(refusal)}"
        )
    elif case.words:
        draws.gaps.append(f"it was not checked {case.words}, as each draw failed: {refusal}")


def _unfair_checks(call: Op, case: Case) -> set[str]:
    """The checks to skip for a drawn call, since a correct op could fail them.

    The standard deviation of one element has no gradient, and an op may need an axis that is not
    the batch's to be non-empty.
    """
    unfair = {"gradient"} if case.has_ones else set()
    stated = call.descriptor.contract.inputs if call.descriptor.contract else {}
    for array, parameter in [pair for pair in tensors_of(call) if pair[0].ndim][:1]:
        words = (stated.get(parameter.name) or "...").split()
        is_batch = words[0].startswith(("...", "*")) and array.ndim >= len(words)
        unfair |= set() if is_batch else {"empty"}
    return unfair


def _is_crash(error: Exception) -> bool:
    """Whether the error is a bug, such as a NameError, and not a refusal of these inputs."""
    is_refusal = isinstance(error, (OpError, ArithmeticError)) or (
        is_raised_by_user(error) and not isinstance(error, NotImplementedError)
    )
    return isinstance(error, MissingKernelError) or not is_refusal


def _valid_call(cls: type[Op], attempt: Attempt) -> Op | None:
    """The attempt's call, if it meets the op's shapes and conditions."""
    try:
        call, contract = cls(**attempt.arguments()), cls.descriptor.contract
        if contract:
            outputs = contract.check_arguments(call.__convention__.for_kernel(call)).outputs
            if any(0 in (shape or ()) for shape in outputs.values()):
                return None  # such a call would check next to nothing
    except BAD_CALL:
        return None
    return call


def _refusal(call: Op) -> Exception | None:
    """Why the call is of no use: a shape rule or the op refuses it, or a result is NaN."""
    try:
        if _contradicts_stated_shapes(call):
            return None  # the battery reports it
        results = compute_outputs(with_copied_tensors(with_fixed_seed(call)))
    except Exception as error:
        return error
    if any(isinstance(x, np.ndarray) and is_float(x.dtype) and np.isnan(x).any() for x in results):
        return FloatingPointError(f"{call!r} gives NaN")
    return None


def _contradicts_stated_shapes(call: Op) -> bool:
    """Whether the shape rule contradicts the schema's shapes.

    Raises OpError if the call is refused.
    """
    descriptor = call.descriptor
    if descriptor.links_to:
        return False
    rule = traced_specs if shape_rules.is_by_definition(descriptor) else shape_rules.infer
    try:
        values = binding.for_rule(descriptor, call.arguments)
        if descriptor.contract:
            descriptor.contract.solve(values)
        rule(descriptor, values)
    except NoShapeRule:
        return False
    except BAD_CALL as error:
        raise OpError(f"{call!r}: {error}") from error
    try:
        shape_rules.specs_with_contract(descriptor, values, rule)
    except ValueError:
        return True
    return False


def _is_at_fault(call: Op, refusal: Exception) -> bool:
    """Whether the call should have worked, whatever its elements."""
    descriptor, cause = call.descriptor, original_error(refusal)
    facts = descriptor.contract.facts if descriptor.contract else ()
    guessed = [
        parameter
        for parameter in descriptor.parameters
        if not (parameter.kind in ("tensor", "boolean") or parameter.choices)
        and parameter.name not in facts
        and call.arguments[parameter.name] != parameter.default
    ]
    if (
        is_raised_by_user(refusal)
        or any(one.kind not in ("real", "scalar") or one.many for one in guessed)
        or not all(_has_shape(descriptor, one) for _, one in tensors_of(call))
    ):
        return False
    if isinstance(cause, TypeError):
        return True
    if any(array.dtype.kind == "i" for array, _ in tensors_of(call)):
        return False
    return bool(_ABOUT_SHAPES.search(str(cause))) and not (
        guessed and isinstance(cause, IndexError)
    )
