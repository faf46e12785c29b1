"""The optimizing passes, in the order in which they run."""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.nodes import Node
from ..ir.variable import Variable
from .channels_last_gradients import fuse_gradient
from .constant_folding import ConstantFolding
from .convolutions import fuse_convolution
from .fusion.regions import RegionFusion
from .known_patterns import KnownPatternReplacement
from .passes import Draft, Pass
from .simplification import Simplification
from .transformer_layers import fuse_transformer_layer


class LayerFusion(Pass):
    """Fuse transformer layers, convolutions and their gradients. These patterns never overlap."""

    def rewrite(self, node: Node) -> Sequence[Variable | None] | None:
        return (
            fuse_transformer_layer(self, node)
            or fuse_convolution(self, node)
            or fuse_gradient(self, node)
        )


PASSES: list[type[Pass]] = [
    ConstantFolding,
    KnownPatternReplacement,
    LayerFusion,
    Simplification,
    RegionFusion,
]


def optimize(draft: Draft) -> Draft:
    for cls in PASSES:
        draft = cls(draft).run()
    return draft
