"""Shapes that a model states."""

from __future__ import annotations

import numpy as np

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ....values.specs import Shape, same_shape
from ...conversion import tools
from .. import assertions


def ensure_shape(x: Variable, shape: Shape | None) -> Variable:
    """`x`, of which `shape` is known from here on. What only a run can tell is checked then."""
    merged = same_shape(x.shape, shape, "its input")
    if merged is None or merged == x.shape:
        return x
    found = catalogue.base.reshape(catalogue.base.shape_of(x), (len(merged),))
    stated = np.array([-1 if size is None else size for size in merged], np.int64)
    check = catalogue.base.assert_true(catalogue.math.equals(found, stated) | (stated < 0))
    sizes = [
        catalogue.base.size_at(x, at) if size is None else size for at, size in enumerate(merged)
    ]
    return catalogue.base.reshape(assertions.after([check], x), tools.option(sizes))


def with_default(x: Variable) -> Variable:
    """A PlaceholderWithDefault. Since it may be fed, the import computes nothing from it."""
    array = None if tools.is_float(x) else tools.known_array(x)
    if array is not None:  # shapes would follow the elements of a plain constant
        x = tools.program().leaf("constant", "default", array, may_change=True)
    return tools.left_open(catalogue.base.identity(x))
