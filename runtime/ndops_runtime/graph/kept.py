"""What a graph keeps of a file that ND4J wrote, so that saving it loses nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.op import Op
from ..errors import UnknownOpError
from ..signature.descriptor import Descriptor, Output, Parameter
from ..values.specs import TensorSpec
from .tensor_arrays import TENSOR_ARRAY_OPS

# A noop only anchors control dependencies, and its output means nothing.
RUNNABLE = TENSOR_ARRAY_OPS | {"noop": lambda *_: np.array(True)}


class KeptOp(Op):
    """A node that is none of the catalogue's ops: one that ndops lacks, or a tensor array's."""

    __slots__ = ()
    descriptor = Descriptor(
        "kept",
        "",
        "kept",
        tuple(Parameter(name, "raw", default=None) for name in ("name", "inputs", "specs", "lack")),
        (Output("outputs", many=True),),
        no_gradient="It stands for a node of a file that ndops has no op for.",
    )

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return tuple(self._arguments["specs"])

    @property
    def lack(self) -> str:
        """Why it cannot run, if it cannot."""
        return str(self._arguments["lack"])

    def runner(self) -> Callable[..., Sequence[Any]]:
        if self.lack:
            raise UnknownOpError(f"cannot run {self._arguments['name']}: {self.lack}")
        run, count = RUNNABLE[self._arguments["name"]], len(self._arguments["specs"])
        return lambda *inputs: [run(*inputs)] * count
