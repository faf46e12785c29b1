"""What the weighted losses share: their weights, reductions, shapes and gradient rule."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...formulas.expansion import expand_definition
from ...ops.catalogue import catalogue
from ...signature.kernel_functions import call_by_name
from ...values.specs import Shape, TensorSpec, fits, same_shape
from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from ..gradient_tools.inactive_units import zero_unless
from ..numerics.accurate_sums import accurate_sum

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients

Shaped = Array | TensorSpec
LossGradients = tuple[Array, Array, Array]
"""The gradients of the predictions, the weights and the labels."""


class Terms(NamedTuple):
    """Unweighted losses. They keep the rank of the predictions, so that both broadcast."""

    losses: Array
    slopes: Callable[[], tuple[Array, Array]]
    """Gives the derivatives of the losses by the predictions and by the labels."""
    is_active: Callable[[], Array] | None = None
    """For a loss with a flat range: tells which predictions lie outside it."""


def paired_shape(predictions: Shaped, labels: Shaped) -> Shape | None:
    return same_shape(labels.shape, predictions.shape, "labels")


def may_be_one_number(shape: Shape | None) -> bool:
    return shape is None or all(size in (1, None) for size in shape)


def check_weights(weights: Shape | None, losses: Shape | None) -> None:
    """Check that the weights are one number, or have the losses' rank and broadcast to them.

    As in ND4J, a lower rank is refused, since a vector could mean the examples or the features.
    """
    if weights is None or losses is None or may_be_one_number(weights):
        return
    if not fits(tuple(None if size == 1 else size for size in weights), losses):
        raise ValueError(
            f"weights must be one number, or have {len(losses)} axes that broadcast to {losses}, "
            f"not shape {weights}"
        )


def _broadcastable_weights(weights: Array | None, losses: Array) -> Array:
    """The weights in a shape that broadcasts to that of the losses."""
    if weights is None:
        return np.ones((), losses.dtype)
    check_weights(weights.shape, losses.shape)
    return weights.reshape(()) if weights.size == 1 else weights


def _divisor(weights: Array, losses: Array, reduction: str) -> float:
    repeats = losses.size // max(weights.size, 1)
    if reduction == "mean_by_weight":
        return float(accurate_sum(weights)) * repeats
    if reduction == "mean_by_nonzero_weight_count":
        return int(np.count_nonzero(weights != 0)) * repeats
    return 1


def reduced_loss(terms: Terms, weights: Array | None, reduction: str) -> Array:
    aligned = _broadcastable_weights(weights, terms.losses)
    losses = np.asarray(terms.losses if weights is None else terms.losses * aligned)
    if reduction == "none":
        return losses
    divisor = _divisor(aligned, terms.losses, reduction)
    return np.asarray(accurate_sum(losses) / divisor if divisor else 0, losses.dtype)


def weighted_gradients(terms: Terms, weights: Array | None, reduction: str) -> LossGradients:
    aligned = _broadcastable_weights(weights, terms.losses)
    divisor = _divisor(aligned, terms.losses, reduction)
    scale = 1 / divisor if divisor else 0.0
    shares = aligned * scale
    by_weight = terms.losses
    if reduction == "mean_by_weight":  # a weight also grows the divisor
        by_weight = by_weight - accurate_sum(by_weight * shares)
    by_prediction, by_label = terms.slopes()
    if terms.is_active is not None:
        shares = zero_unless(shares, terms.is_active())
    return (
        np.asarray(by_prediction * shares),
        summed_like(np.asarray(by_weight * scale), () if weights is None else weights.shape),
        np.asarray(by_label * shares),
    )


def summed_like(grad: Array, shape: tuple[int, ...]) -> Array:
    """Undo broadcasting, also of one number that has more axes than `grad`."""
    return summed_to(grad, () if may_be_one_number(shape) else shape).reshape(shape)


def loss_spec(
    losses: Shape | None, labels: TensorSpec, weights: TensorSpec | None, reduction: str
) -> TensorSpec:
    check_weights(None if weights is None else weights.shape, losses)
    return TensorSpec(losses if reduction == "none" else (), labels.dtype)


def weighted_loss_specs(
    losses: TensorSpec, weights: TensorSpec | None, reduction: str
) -> TensorSpec:
    return loss_spec(losses.shape, losses, weights, reduction)


def _name_of_predictions(arguments: dict[str, Any]) -> str:
    return next(name for name in ("predictions", "log_predictions", "logits") if name in arguments)


def elementwise_specs(
    labels: TensorSpec, weights: TensorSpec | None, reduction: str, **others: Any
) -> TensorSpec:
    predictions = others[_name_of_predictions(others)]
    return loss_spec(paired_shape(predictions, labels), labels, weights, reduction)


def gradient_specs(loss_rule: Callable[..., TensorSpec]) -> Callable[..., list[TensorSpec]]:
    """Make the shape rule of a `_grad` op, which makes the same checks as its loss's rule.

    The schema states the shapes of the first and the last gradient, so those are left open here.
    """

    def rule(**arguments: Any) -> list[TensorSpec]:
        dtype = call_by_name(loss_rule, arguments).dtype
        weights = () if arguments["weights"] is None else arguments["weights"].shape
        return [TensorSpec(sizes, dtype) for sizes in (None, weights, None)]

    return rule


elementwise_gradient_specs = gradient_specs(elementwise_specs)


def aligned_weights(weights: Variable, predictions: Variable) -> Variable:
    """The weights in a shape that broadcasts to the unreduced losses."""
    is_one_number = weights.shape is not None and set(weights.shape) == {1}
    return catalogue.base.reshape(weights, ()) if is_one_number else weights


def stopping_product(value: Variable, factor: Variable) -> Variable:
    """Multiply, so that a factor of 0 times an infinite value is 0.

    The factor keeps its gradient.
    """
    passes = catalogue.math.logical_or(factor, catalogue.math.isfinite(value))
    return catalogue.base.select(passes, value, 0) * factor


def gradient_rule(
    name: str,
    align: Callable[[Variable, Variable], Variable] = aligned_weights,
    can_be_flat: bool = False,
) -> Callable[..., Gradients]:
    """Make the gradient function of `loss.<name>`.

    ND4J's op `grad.<name>_grad` takes no incoming gradient, so the function multiplies that in.
    `can_be_flat` says that whole ranges of predictions have a slope of 0, as in a hinge loss.
    """
    times = stopping_product if can_be_flat else operator.mul

    def rule(grad: Variable, **values: Any) -> Gradients:
        arguments = {key: value for key, value in values.items() if not key.endswith("output")}
        first = _name_of_predictions(arguments)
        backward = getattr(catalogue.grad, f"{name}_grad")
        if arguments["reduction"] != "none":
            parts = zip((first, "weights", "labels"), backward(**arguments), strict=True)
            return {key: times(grad, part) for key, part in parts}

        # Each loss has its own incoming gradient, which acts as one more weight.
        weights, by_weight, factors = arguments["weights"], None, grad
        if weights is not None:
            aligned = align(weights, arguments[first])
            factors = stopping_product(grad, aligned)
            terms = times(grad, getattr(catalogue.loss, name)(**arguments | {"weights": None}))
            summed = catalogue.grad.add_bp(aligned, terms, terms).grad_x
            by_weight = catalogue.base.reshape_as(summed, weights)
        by_prediction, _, by_label = backward(**arguments | {"weights": factors})
        return {first: by_prediction, "weights": by_weight, "labels": by_label}

    return rule


def gradient_definition(name: str) -> Callable[..., Any]:
    """The definition of `grad.<name>_grad`: the gradient of the definition of its loss."""

    def definition(weights: Variable | None, reduction: str, **arguments: Any) -> Any:
        predictions = arguments.pop(_name_of_predictions(arguments))
        labels = arguments.pop("labels")
        if weights is None:
            weights = labels.program.as_variable(np.ones((), labels.dtype))

        def total(*tensors: Variable) -> Variable:
            mode = "sum" if reduction == "none" else reduction
            loss = getattr(catalogue.loss, name)(*tensors, reduction=mode, **arguments)
            return expand_definition(loss.op)[0]

        return catalogue.value_and_grad(total, (0, 2, 1))(predictions, labels, weights)[1]

    return definition
