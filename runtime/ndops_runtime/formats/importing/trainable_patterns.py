"""The names and globs with which a user picks among an imported model's weights."""

from __future__ import annotations

import difflib
import fnmatch
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...errors import GraphError
from ...ir.program import Program
from ...ir.variable import Variable
from .weight_hints import WeightHints

_UNPICKED = "trainable does not pick it"


def patterns_of(trainable: Any) -> list[str] | None:
    """The names and globs that `trainable` lists, or None if it is True or False."""
    if trainable is None or isinstance(trainable, (int, np.bool_)):
        return None
    is_list = isinstance(trainable, Iterable) and not isinstance(trainable, str)
    patterns = list(trainable) if is_list else [trainable]
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise TypeError(f"trainable must be True, False or a list of names, not {trainable!r}")
    return patterns


def frozen_after_picking(
    program: Program, hints: WeightHints, frozen: dict[Variable, str], patterns: Sequence[str]
) -> dict[Variable, str]:
    """The tensors that stay frozen, each with its reason, once the patterns have picked theirs.

    A glob picks only among the weights. A full name also picks a tensor that would be frozen.
    """
    names = {
        leaf: [leaf.name, *hints.aliases.get(leaf, ())]
        for leaf in program.named()
        if leaf.kind == "variable" or leaf in frozen
    }
    picked = set()
    for pattern in patterns:
        matched = [
            leaf
            for leaf in names
            if any(fnmatch.fnmatchcase(name, pattern) for name in names[leaf])
        ]
        exact = [leaf for leaf in names if pattern in names[leaf] and leaf.kind == "variable"]
        found = exact or [leaf for leaf in matched if leaf not in frozen]
        if matched and not found:
            raise GraphError(
                f"trainable: {pattern!r} matches no weight. {matched[0].name!r} is frozen "
                f"({frozen[matched[0]]}); to train it all the same, give its whole name"
            )
        if not found:
            known = [name for listed in names.values() for name in listed]
            nearest = ", ".join(map(repr, difflib.get_close_matches(pattern, known, cutoff=0)))
            raise GraphError(
                f"trainable: {pattern!r} matches no weight; the nearest are {nearest or 'none'}"
            )
        picked.update(found)
    return {leaf: frozen.get(leaf, _UNPICKED) for leaf in names if leaf not in picked}
