"""What must hold of a call as a graph's node: its shapes, values, files and gradient."""

from __future__ import annotations

import contextlib
import pickle
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import MissingGradientError, OpError
from ..graph.graph import Graph
from ..ops.eager_execution import execute
from ..ops.op import Op, is_from_catalogue
from ..signature.descriptor import Parameter
from ..values.dtypes import is_float
from ..values.specs import TensorSpec
from ..values.types import Array
from . import variants
from .comparing import (
    Gap,
    assert_same_results,
    assert_specs_fit,
    failures_prefixed,
    is_raised_by_user,
    require,
)
from .eager_checks import specs_of
from .gradients import check_gradient
from .variants import Symbolic, is_random, map_tensors, on_placeholders, tensors_of, with_floats

_STEPS = ((0.01, 0.0), (-0.01, 0.0), (0.0, 0.01))  # up, down, and towards zero


@contextlib.contextmanager
def _unless_more_must_be_known(op: Op, shapes: str) -> Iterator[None]:
    """Let a check pass if the op fairly refuses to be built with so little known of its shapes.

    For example, a graph must know how many outputs a node has. A user's definition may also need a
    rank or a size, and a user's shape rule may need a rank.
    """
    try:
        yield
    except OpError as error:
        is_defined = op.descriptor.definition and not is_from_catalogue(op)
        is_fair = (
            "must be known" in str(error)
            or (is_defined and shapes != "fixed shapes")
            or (shapes == "unknown ranks" and is_raised_by_user(error))
        )
        if not is_fair:
            raise


def _assert_runs_as_eagerly(op: Op, symbolic: Symbolic, shapes: str = "fixed shapes") -> None:
    outputs = None
    with _unless_more_must_be_known(op, shapes):
        outputs = symbolic.graph.apply(symbolic.op)
    if outputs is None:
        return
    graph = symbolic.graph
    if "<locals>" not in type(op).__qualname__:  # pickle cannot name such a class
        graph = pickle.loads(pickle.dumps(graph))
    results = list(graph.run(symbolic.feeds, [output.name for output in outputs]).values())
    specs = [TensorSpec(output.shape, output.dtype) for output in outputs]
    assert_specs_fit(specs, results, exactly=False)
    if not is_random(op):
        assert_same_results(results, execute(op))


def graphs_agree_whatever_is_known(op: Op) -> None:
    specs_of(op)
    for shapes in variants.SHAPES:
        with failures_prefixed(f"in a graph with {shapes}"):
            _assert_runs_as_eagerly(op, on_placeholders(op, shapes), shapes)
    if not variants.tensor_options(op):
        return
    with failures_prefixed("in a graph that feeds its options"):
        symbolic = on_placeholders(op, options=True)
        _assert_runs_as_eagerly(op, symbolic)
        if variants.has_slots(op):
            _assert_runs_as_eagerly(op, symbolic._replace(op=variants.from_slots(symbolic.op)))


def it_is_saved_and_loaded(op: Op) -> None:
    specs_of(op)
    graph, feeds, symbolic = on_placeholders(
        op, is_fed=lambda x: x.dtype.kind == "f" and x.size > 1
    )
    outputs = [output.name for output in graph.apply(symbolic)]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Java")
        graph.save(Path(folder, "graph.fb"))
        loaded = Graph.load(Path(folder, "graph.fb"))
    with failures_prefixed("saved and loaded"):
        require(loaded.summary() == graph.summary(), f"the graph is\n{loaded.summary()}")
        for name in outputs:
            require(type(loaded[name].op) is type(op), f"{name} comes from {loaded[name].op!r}")
        results = [list(source.run(feeds, outputs).values()) for source in (loaded, graph)]
        assert_same_results(results[0], results[1])


def _float_inputs(op: Op) -> list[str]:
    names = (one.name for array, one in tensors_of(op) if variants.is_differentiable(array, one))
    return list(dict.fromkeys(names))


def _has_floats(op: Op) -> bool:
    return any(is_float(spec.dtype) for spec in specs_of(op)) and bool(_float_inputs(op))


def _check_integers_as_floats(op: Op) -> None:
    """An example such as `f([1, 2])` has no gradient, but the same call on floats has one."""
    had_floats = _float_inputs(op)
    for array, parameter in tensors_of(op):
        if array.dtype.kind in "iu" and parameter.dtypes not in ("indices", "booleans"):
            value: Any = op.arguments[parameter.name]
            floats = [x.astype(float) for x in value] if parameter.many else array.astype(float)
            with contextlib.suppress(OpError):  # it takes only integers there
                execute(changed := op.replace(**{parameter.name: floats}))
                op = changed
    for name in _float_inputs(op) if _has_floats(op) else ():
        if name not in had_floats:
            with (
                failures_prefixed(f"with floats for {name}"),
                contextlib.suppress(MissingGradientError),
            ):
                _check_gradient(op, [name], strict=False)


def gradient_is_right(op: Op, *, strict: bool) -> None:
    if not is_from_catalogue(op):
        _check_integers_as_floats(op)
    if not _has_floats(op):
        return
    if op.descriptor.no_gradient and type(op).do_diff is Op.do_diff:
        _assert_gradient_is_refused(op)
        return
    try:
        _check_gradient(op, None, strict)
    except MissingGradientError:
        lacking = []
        for name in _float_inputs(op):
            try:
                _check_gradient(op, [name], strict)
            except MissingGradientError:
                lacking.append(name)
        raise Gap(
            f"it has no gradient for {', '.join(lacking) or 'its inputs'}, "
            "and no noGradient that says why"
        ) from None


def _assert_gradient_is_refused(op: Op) -> None:
    try:
        check_gradient(op)
    except MissingGradientError as error:
        require(op.op_name in str(error), f"its refusal does not name it: {error}")
    else:
        raise AssertionError("it has a noGradient, and yet a gradient passes through it")


def _check_gradient(op: Op, wrt: list[str] | None, strict: bool) -> None:
    """Check the gradient. If that fails, try points nearby, since examples often sit on a kink."""
    with np.errstate(all=None if strict else "ignore"):
        try:
            _assert_matches_differences(op, wrt)
        except AssertionError:
            nearby = () if strict else (_nudge(op, *step) for step in _STEPS)
            sound = next((near for near in nearby if _matches_differences(near, wrt)), None)
            if sound is None:
                raise
            op = sound
    if not is_random(op):
        _assert_same_gradient_with_less_known(with_floats(op, np.float64), wrt or _float_inputs(op))


def _assert_matches_differences(op: Op, wrt: list[str] | None) -> None:
    specs = with_floats(op, np.float64).output_specs()
    if all(spec.dtype == np.float64 for spec in specs if is_float(spec.dtype)):
        check_gradient(op, wrt=wrt)
    else:  # the op itself rounds to a narrower type
        check_gradient(op, wrt=wrt, step=0.125, tolerance=0.05)


def _matches_differences(op: Op, wrt: list[str] | None) -> bool:
    try:
        check_gradient(op, wrt=wrt, step=1e-5, tolerance=1e-4)
    except (AssertionError, OpError):
        return False
    return True


def _nudge(op: Op, shift: float, shrinkage: float) -> Op:
    draw = np.random.default_rng(0)

    def moved(array: Array, parameter: Parameter) -> Array:
        if not variants.is_differentiable(array, parameter):
            return array
        return np.asarray(array + (shift - shrinkage * array) * draw.uniform(0.5, 1.5, array.shape))

    return map_tensors(op, moved)


def _assert_same_gradient_with_less_known(op: Op, names: list[str]) -> None:
    """Check that the gradient is the same with a free first axis, and with options that are fed."""
    found: list[list[Array]] = []
    for words, (graph, feeds, symbolic) in {
        "fixed shapes": on_placeholders(op),
        "a free first axis": on_placeholders(op, "a free first axis"),
        "its options fed": on_placeholders(op, options=True),
    }.items():
        wrt = [
            variable
            for variable, parameter in tensors_of(symbolic)
            if parameter.name in names and is_float(variable.dtype)
        ]
        with (
            failures_prefixed(f"differentiated with {words}"),
            _unless_more_must_be_known(op, words),
            np.errstate(invalid="ignore", over="ignore"),  # the loss squares a mask's -inf
        ):
            losses = [output * output for output in graph.apply(symbolic) if is_float(output.dtype)]
            found.append(list(graph.gradients(feeds, losses, wrt).values()))
            assert_same_results(found[-1], found[0])
