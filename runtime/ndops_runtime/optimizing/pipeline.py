"""The passes, in order."""

from __future__ import annotations

import numpy as np

from .backward import Backward
from .chains import Chaining
from .convolutions import Convolutions
from .folding import Folding
from .layers import Layers
from .passes import Draft, Pass
from .recognizing import Recognizing
from .sizes import Picking

PASSES: list[type[Pass]] = [Folding, Recognizing, Picking, Layers, Convolutions, Backward, Chaining]


def optimized(draft: Draft) -> Draft:
    # Once glibc has seen so large a block freed, it keeps smaller ones for reuse. Until then it
    # hands them back to the system, and each run would fault all its pages in again.
    np.empty(31 << 20, np.uint8)
    for cls in PASSES:
        draft = cls(draft).run()
    return draft
