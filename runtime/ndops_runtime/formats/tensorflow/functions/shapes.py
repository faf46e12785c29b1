"""Shapes and defaults that a model states."""

from __future__ import annotations

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ....values.specs import same_shape as same_shape
from ...conversion import tools


def with_default(x: Variable) -> Variable:
    """A PlaceholderWithDefault. Since it may be fed, the import computes nothing from it."""
    array = None if tools.is_float(x) else tools.known_array(x)
    if array is not None:  # shapes would follow the elements of a plain constant
        x = tools.program().leaf("constant", "default", array, may_change=True)
    return tools.left_open(catalogue.base.identity(x))
