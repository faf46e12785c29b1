"""The optimizing passes, in the order in which they run."""

from __future__ import annotations

from .channels_last_gradients import ChannelsLastGradients
from .constant_folding import ConstantFolding
from .convolutions import ConvolutionFusion
from .known_patterns import KnownPatternReplacement
from .passes import Draft, Pass
from .regions import RegionFusion
from .simplification import Simplification
from .transformer_layers import TransformerLayerFusion

PASSES: list[type[Pass]] = [
    ConstantFolding,
    KnownPatternReplacement,
    TransformerLayerFusion,
    ConvolutionFusion,
    ChannelsLastGradients,
    Simplification,
    RegionFusion,
]


def optimize(draft: Draft) -> Draft:
    for cls in PASSES:
        draft = cls(draft).run()
    return draft
