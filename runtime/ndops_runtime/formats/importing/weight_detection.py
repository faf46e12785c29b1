"""Decide which of an imported model's tensors are weights.

A tensor is a weight unless its values or its use show that the model's author did not train it, as
with a causal mask or a running mean. The rule reads the imported graph, so it is the same for every
format.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from ...ir.edits import editing
from ...ir.nodes import reachable
from ...ir.program import Program
from ...ir.variable import Variable, stored_array
from ...ops import op as ops
from ...transforms.straight_through import is_quantizer
from ...values import dtypes
from ...values.types import Array
from .tensor_uses import Use, Uses, origin_of, reroute
from .weight_hints import WeightHints

_STATISTIC = "a running statistic"
_SCALE = "a quantiser's scale"
_NUMBER = "a single number"
_MASK = "a mask"
_FREQUENCIES = "frequencies for positions"
_WAVES = "sines and cosines of positions"
_UNTRAINED = "the file does not list it as trained"

_LEAST_MASK = -100  # Swin's; others use -10000, -1e9 or the dtype's least number
_PRODUCTS = ("matmul", "einsum", "tensordot")
_LAYER_PARAMETERS = ("weights", "bias", "gain", "gamma", "beta")


def _array_of(value: Variable) -> Array:
    array = np.asarray(stored_array(value))
    return array.astype(np.float32) if dtypes.is_half(array.dtype) else array


def _is_mask(array: Array) -> bool:
    if not array.size:
        return False
    least, most = array.min(), array.max()
    if not (np.isfinite(least) and np.isfinite(most)):
        return True
    return bool(least <= _LEAST_MASK and most <= 0 and np.isin(array, (0, least)).all())


def _is_triangle(array: Array) -> bool:
    """Whether it is a causal mask of ones and zeros."""
    if array.ndim < 2 or not array.shape[-1] == array.shape[-2] > 2 or array.flat[0] not in (0, 1):
        return False
    lower = np.tri(array.shape[-1], dtype=bool)
    return any((array == mask).all() for mask in (lower, ~lower))


def _are_waves(first: Array, second: Array) -> bool:
    """Whether they are the sines and cosines of the same angles, perhaps times one factor."""
    if first.shape != second.shape or first.size < 4:
        return False
    for count in (8, first.size):  # a few elements rule most pairs out
        radii = np.hypot(first.flat[:count], second.flat[:count])
        if not np.allclose(radii, radii[0], rtol=1e-2, atol=0):
            return False
    return bool(min(np.ptp(abs(first)), np.ptp(abs(second))) > 0.2 * radii[0] > 0)


def _is_table_of_waves(array: Array) -> bool:
    """Whether each row has both sines and cosines: alternating, or as two halves."""
    if array.ndim < 2 or not array.size or array.shape[-1] % 2:
        return False
    rows = array.reshape(-1, array.shape[-1])
    if not np.isin(rows[0], (0, 1)).all() or np.isin(rows[:3], (0, 1, -1)).all():
        return False  # the first row is that of position 0
    return _are_waves(rows[:, ::2], rows[:, 1::2]) or _are_waves(*np.split(rows, 2, axis=1))


def _is_of_quantizer(value: Variable) -> bool:
    """Whether a quantiser computed it, so that it holds integer levels or their scale."""
    node = value.node
    return bool(node and is_quantizer(node.op) and node.call.function_name != "dequantize_linear")


class _Rule:
    def __init__(self, program: Program, hints: WeightHints) -> None:
        self._hints, self.uses = hints, Uses(program, hints.roles)
        self._has_only_numbers = all(leaf.spec.size == 1 for leaf in hints.stored)
        # The floats that are computed from the model's inputs, and from its larger tensors.
        self._fed: set[Variable] = set()
        self._learned = {leaf for leaf in hints.stored if leaf.spec.size != 1}
        for node in program.top.walk():
            floats = [output for output in node.outputs if dtypes.is_float(output.dtype)]
            if any(self._is_fed(source) for source in node.inputs):
                self._fed.update(node.outputs)
            if not self._learned.isdisjoint(node.inputs):
                self._learned.update(floats)
        self._statistics = {use for leaf in hints.stored for use in self._spelled_out_norm(leaf)}
        self._waves = set(self._pairs_of_waves())

    def _is_fed(self, value: Variable) -> bool:
        return value in self._fed or (value.node is None and stored_array(value) is None)

    def reasons(self, leaf: Variable) -> dict[Use | None, str | None]:
        """For each use of the tensor, the reason to freeze it there, or None.

        An unused tensor has one entry, under the key None.
        """
        uses = list(self.uses.of(leaf))
        everywhere = self._reason_of_tensor(leaf, uses)
        is_number = leaf.spec.size == 1 and not (self._hints.stored[leaf] and uses)
        is_number &= leaf.kind == "constant" or not self._has_only_numbers

        def reason(use: Use | None) -> str | None:
            is_weight = use is not None and is_number and self._is_layers_own(use)
            otherwise = _NUMBER if is_number and not is_weight else None
            return (use and self._reason_of_use(use)) or everywhere or otherwise

        return {use: reason(use) for use in uses} or {None: reason(None)}

    def _reason_of_tensor(self, leaf: Variable, uses: Sequence[Use]) -> str | None:
        array, users = _array_of(leaf), {use.op for use in uses}
        if _is_mask(array) or (users.isdisjoint(_PRODUCTS) and _is_triangle(array)):
            return _MASK
        if leaf in self._waves or (users.isdisjoint(_PRODUCTS) and _is_table_of_waves(array)):
            return _WAVES
        is_vector = array.size in (1, *array.shape)
        if is_vector and uses and all(map(self._makes_angles, uses)):
            return _FREQUENCIES
        return _UNTRAINED if self._hints.stored[leaf] is False else None

    def _reason_of_use(self, use: Use) -> str | None:
        if use.output in self._hints.roles:
            return self._hints.roles[use.output]
        is_of_norm = use.op.endswith("batch_norm") and use.parameter in ("mean", "variance")
        if is_of_norm or use in self._statistics:
            return _STATISTIC
        if use.op == "rotary_embedding" and use.parameter != "x":
            return _WAVES
        if use.op.startswith("fake_quant") and use.parameter != "x":
            return _SCALE
        is_factor = use.parameter.endswith(("scale", "scales", "zero_points"))
        if is_factor and (is_quantizer(use.node.op) or use.op == "matmul_nbits"):
            return _SCALE
        return _SCALE if use.op == "multiply" and self._is_quantized(use.other) else None

    def _is_quantized(self, value: Variable | None) -> bool:
        """Whether it holds quantised levels, so that whatever multiplies it is a scale."""
        if value is None:
            return False
        origin = origin_of(value)
        if _is_of_quantizer(origin):
            return True
        if origin.node is None:
            return origin.kind == "constant" and origin.dtype.itemsize == 1 and origin.dtype != bool
        name, operands = origin.node.call.function_name, origin.node.inputs
        if name == "subtract":  # of a zero point
            return origin_of(operands[0]).node is None and self._is_quantized(operands[0])
        return name == "multiply" and all(_is_of_quantizer(origin_of(one)) for one in operands)

    def _is_layers_own(self, use: Use) -> bool:
        """Whether a single number is a weight: a slope, or part of a layer with one output."""
        number = use.arguments[use.parameter]
        if not isinstance(number, Variable) or number.spec.size != 1:  # in a list, or broadcast
            return False
        if use.output in self._hints.roles or use.parameter in _LAYER_PARAMETERS:
            return True
        if use.op in _PRODUCTS or (use.op, use.parameter) == ("prelu", "alpha"):
            return True
        if use.op != "add" or use.other is None:
            return False
        layer = origin_of(use.other)
        if layer.node is None:
            return False
        name, arguments = layer.node.call.function_name, ops.arguments_of(layer.node.call)
        stored = [one for one in layer.node.inputs if origin_of(one) in self._hints.stored]
        if not stored or arguments.get("bias") is not None:
            return False
        if name in _PRODUCTS:
            return stored[0].ndim == 1 or (layer.shape or stored[0].shape or ())[-1:] == (1,)
        channels = -1 if str(arguments.get("data_format")).endswith("C") else 1
        return "conv" in name and layer.shape is not None and layer.shape[channels] == 1

    def _makes_angles(self, use: Use) -> bool:
        """Whether the tensor multiplies positions, and only sines and cosines read the product."""
        if use.op != "multiply" and use.op not in _PRODUCTS:
            return False
        factors = (one for one in use.node.inputs if origin_of(one) not in self._hints.stored)
        if any(factor in self._learned and factor in self._fed for factor in factors):
            return False

        def derived(angles: Variable) -> Iterator[Variable]:
            return (user.output for user in self.uses.of(angles) if _keeps_angles(user))

        users = (user for one in reachable([use.output], derived) for user in self.uses.of(one))
        last_ops = {user.op for user in users if not _keeps_angles(user)}
        return bool(last_ops) and last_ops <= {"sin", "cos"}

    def _pairs_of_waves(self) -> Iterator[Variable]:
        """The precomputed tables of sines and cosines of a rotary embedding."""
        by_shape = collections.defaultdict(list)
        for leaf in self._hints.stored:
            if (leaf.ndim or 0) > 1 and {use.op for use in self.uses.of(leaf)} == {"multiply"}:
                by_shape[leaf.shape].append((leaf, _array_of(leaf)))
        for tables in by_shape.values():
            for (leaf, array), (other, other_array) in itertools.combinations(tables, 2):
                if _are_waves(array, other_array):
                    yield from (leaf, other)

    def _users(self, value: Variable, *names: str) -> Iterator[Use]:
        return (use for use in self.uses.of(value) if use.op in names)

    def _spelled_out_norm(self, leaf: Variable) -> Iterator[Use]:
        """The uses of a variance and of its mean, in `(x - mean) / sqrt(variance + epsilon)`."""
        for use in self.uses.of(leaf) if leaf.spec.size != 1 else ():
            adds_epsilon = use.op == "add" and (use.other is None or use.other.spec.size == 1)
            for root in filter(_is_root, self.uses.of(use.output) if adds_epsilon else [use]):
                yield use
                yield from self._means_beside(root.output)

    def _means_beside(self, deviation: Variable) -> Iterator[Use]:
        """The uses of the mean that belongs to this standard deviation.

        The model either subtracts the mean before it scales, or scales the mean and subtracts that.
        """
        for use in self._users(deviation, "multiply", "divide", "reciprocal"):
            if use.output in self._fed:
                yield from _subtrahends(use.other)
            elif any(taker.parameter == "y" for taker in self._users(use.output, "subtract")):
                yield Use(use.node, "y" if use.parameter == "x" else "x")
            else:
                yield from self._means_beside(use.output)


def _keeps_angles(use: Use) -> bool:
    """Whether it only joins its input to others, or scales it by one number."""
    is_scaled = use.op in ("multiply", "divide") and (use.other is None or use.other.spec.size == 1)
    return is_scaled or use.op in ("concat", "stack")


def _is_root(use: Use) -> bool:
    if use.op == "pow" and use.parameter == "x" and use.other is not None:
        exponent = stored_array(use.other)
        return exponent is not None and bool((abs(exponent) == 0.5).all())
    return use.op in ("sqrt", "rsqrt")


def _subtrahends(value: Variable | None, through_gain: bool = True) -> Iterator[Use]:
    node = None if value is None else origin_of(value).node
    if node is not None and node.call.function_name == "subtract":
        yield Use(node, "y")
    elif node is not None and node.call.function_name == "multiply" and through_gain:
        for factor in node.inputs:
            yield from _subtrahends(factor, through_gain=False)


def frozen_tensors(program: Program, hints: WeightHints) -> dict[Variable, str]:
    """Each stored tensor that is not a weight, with the reason.

    A tensor that is a weight in one use and frozen in another is split into two.
    """
    rule, frozen = _Rule(program, hints), {}
    judged = {leaf: rule.reasons(leaf) for leaf in hints.stored}
    with program.hiding(), program.with_origin(None), editing(program) as edit:
        for leaf, reasons in judged.items():
            reason = next(filter(None, reasons.values()), None)
            is_constant = leaf.kind == "constant"
            if reason is not None and (is_constant or all(reasons.values())):
                frozen[leaf] = reason
            # A variable stays the weight, and a constant stays frozen. A copy gets the other uses.
            moved = [use for use in reasons if use and (reasons[use] is None) == is_constant]
            if not moved or (leaf in frozen and not is_constant):
                continue
            name = leaf.label if is_constant else f"{leaf.label}/frozen"
            twin = program.leaf("variable", name, np.asarray(stored_array(leaf)))
            if reason is not None and not is_constant:
                frozen[twin] = reason
            for use in moved:
                reroute(edit, use, leaf, twin)
    return frozen
