"""The table of recipes, which the modules beside this one fill."""

import functools
from collections.abc import Callable
from typing import NamedTuple

ANY_RANK = (1, 2, 2, 3, 3, 4)


class Recipe(NamedTuple):
    name: str
    build: Callable
    ranks: tuple
    """Those that its input may have."""


RECIPES = []


def recipe(ranks=ANY_RANK, weight=1):
    """A recipe with many options has a greater weight, and so is drawn more often."""

    def register(build):
        RECIPES.extend([Recipe(build.__name__, build, ranks)] * weight)

    return register


def for_functions(module, names, ranks=ANY_RANK, label=""):
    """One recipe for each of a module's functions, which it is given first."""

    def register(build):
        for name in names.split():
            bound = functools.partial(build, getattr(module, name))
            RECIPES.append(Recipe(f"{label} {name}".strip(), bound, ranks))

    return register


def add(ranks=ANY_RANK, **builds):
    RECIPES.extend(Recipe(name, build, ranks) for name, build in builds.items())
