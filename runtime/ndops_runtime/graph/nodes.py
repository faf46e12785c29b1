"""Ready an op for its place in a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.op import Op
from ..signature.binding import is_variable
from ..values import seeds
from ..values.arrays import frozen_copy
from ..values.specs import TensorListSpec, TensorSpec

if TYPE_CHECKING:
    from .graph import Graph


def with_variables(graph: Graph, op: Op) -> Op:
    """The op, or a copy of its class in which nothing can change behind the graph's back."""
    arguments = dict(op._arguments)
    for parameter in op.descriptor.parameters:
        value = arguments.get(parameter.name)
        if parameter.kind == "seed" and not isinstance(value, int):
            arguments[parameter.name] = _node_seed(graph, value)
        elif parameter.is_tensors and value is not None and not all(map(is_variable, value)):
            arguments[parameter.name] = tuple(map(graph._lifted, value))
        elif parameter.kind == "tensor" and isinstance(value, np.ndarray):
            arguments[parameter.name] = graph._lifted(value)
        elif op.descriptor.links_to and isinstance(value, (tuple, np.ndarray)):
            arguments[parameter.name] = _private(value)
    is_same = all(value is op._arguments[name] for name, value in arguments.items())
    return op if is_same and not op._outputs else op._assemble(arguments, op._state())


def _node_seed(graph: Graph, generator: Any) -> int:
    if generator is None:
        graph._seed = seeds.fresh() if graph._seed is None else graph._seed
        generator = np.random.default_rng([graph._seed % 2**64, graph._serial])
    return int(generator.integers(2**63))


def normalized(spec: Any) -> TensorSpec:
    """A subclass may give lists for shapes and classes for dtypes; a value must not carry over."""
    shape, dtype = spec
    cls = TensorListSpec if isinstance(spec, TensorListSpec) else TensorSpec
    return cls(None if shape is None else tuple(shape), np.dtype(dtype))


def _private(value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        return tuple(map(_private, value))
    return frozen_copy(value, "input") if isinstance(value, np.ndarray) else value
