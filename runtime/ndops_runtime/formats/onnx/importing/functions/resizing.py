"""The interpolation behind Resize and Upsample."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.image.resize_nd import unused_options
from .....ops.catalogue import catalogue
from ....conversion import tools


def interpolate(x: Variable, **given: Any) -> Variable:
    """As the op, but integers stay integers, and the options that it does not read may be
    set, since exporters write them for every method.
    """
    options = {name: tools.option(value) for name, value in given.items()}
    options |= unused_options(options["method"], options.get("region"))
    if options["method"] == "nearest" or tools.is_float(x):
        return catalogue.image.interpolate(x, **options)
    means = catalogue.math.rint(catalogue.image.interpolate(tools.tensor(x, np.float64), **options))
    limits = np.iinfo(x.dtype)
    return tools.tensor(catalogue.math.clip_by_value(means, limits.min, limits.max), x.dtype)
