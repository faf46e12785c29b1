"""The passes, in order."""

from __future__ import annotations

from .chains import Chaining
from .folding import Folding
from .passes import Draft, Pass

PASSES: list[type[Pass]] = [Folding, Chaining]


def optimized(draft: Draft) -> Draft:
    for cls in PASSES:
        draft = cls(draft).run()
    return draft
