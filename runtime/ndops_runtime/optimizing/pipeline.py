"""The passes, in order."""

from __future__ import annotations

from .backward import Backward
from .convolutions import Convolutions
from .folding import Folding
from .known_patterns import Recognizing
from .layers import Layers
from .passes import Draft, Pass
from .regions import Fusing
from .simplifying import Simplifying

PASSES: list[type[Pass]] = [
    Folding,
    Recognizing,
    Layers,
    Convolutions,
    Backward,
    Simplifying,
    Fusing,
]


def optimized(draft: Draft) -> Draft:
    for cls in PASSES:
        draft = cls(draft).run()
    return draft
