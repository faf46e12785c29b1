"""Export an imported node as the plain ONNX op that it came from.

Other nodes get extra ops, which correct how onnxruntime treats a NaN, a tie or an empty axis. A
model that came from ONNX was made for onnxruntime's behaviour, so they would only slow it down.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.op import Op
from ....conversion import tools
from .. import onnx_ops
from . import onnx

_RANKS = {"linear": (2, 3, 4, 5), "cubic": (2, 4)}
"""onnxruntime resizes only these, and only along their spatial axes."""


def is_imported(x: Variable) -> bool:
    """Whether the node that takes `x` came from ONNX, and has floats that onnxruntime takes."""
    return onnx_ops.IS_IMPORTED.get() and x.dtype in (np.float16, np.float32)


def resize(op: Op) -> Any:
    given, opset = op.arguments, onnx_ops.OPSET.get()
    x, size, scales, method = (given[name] for name in ("x", "size", "scales", "method"))
    rank, axes, coordinates = tools.rank_of(x), given["axis"], given["coordinates"]
    tools.require(given["region"] is None and (size is None) != (scales is None), "it is plain")
    tools.require(coordinates != "half_pixel_nn", "ONNX still has its coordinates")
    is_recent = axes or given["antialias"] or coordinates == "half_pixel_symmetric"
    tools.require(opset >= 19 or not is_recent, "the opset has its options")
    listed = tools.tensor(scales, np.float32) if size is None else tools.tensor(size, np.int64)
    tools.require(axes or listed.shape == (rank,), "it lists all axes")
    if method != "nearest":
        pairs = zip((x.shape or ())[:2], (op.output_specs()[0].shape or ())[:2], strict=True)
        keeps_channels = rank == 2 or all(None in pair or pair[0] == pair[1] for pair in pairs)
        tools.require(rank in _RANKS[method] and keeps_channels, "it resizes images")
    return onnx.Resize(
        x,
        None,
        *((listed, None) if size is None else (None, listed)),
        mode=method,
        axes=axes or None,
        coordinate_transformation_mode=coordinates,
        nearest_mode=given["nearest_mode"],
        cubic_coeff_a=given["cubic_coefficient"],
        antialias=given["antialias"] or None,
        exclude_outside=given["exclude_outside"] or None,
    )
