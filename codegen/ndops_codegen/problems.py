"""What is wrong with a schema, and where."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping
from typing import NamedTuple

# Every rule, and whether breaking it stops generation. docs/command.md explains each.
RULES = {
    "unreadable": True,
    "syntax": True,
    "bad-value": True,
    "missing-name": True,
    "missing-arg-type": True,
    "duplicate-op": True,
    "duplicate-slot": True,
    "negative-index": True,
    "default-type": True,
    "bad-field": True,
    "unknown-reference": True,
    "gradient-grammar": True,
    "gradient-name": True,
    "mapping-grammar": True,
    "mapping-name": True,
    "bad-shape": True,
    "too-large": True,
    "unknown-field": False,
    "changed-name": False,
    "slot-gap": False,
    "missing-doc": False,
    "catalogue-mismatch": False,
    "gradient-ignored": False,
    "may-be-none": False,
    "unlike-numpy": False,
    "unused-formula": False,
    "missing-function": False,
    "function-mismatch": False,
}


class Place(NamedTuple):
    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class Level(enum.StrEnum):
    OFF = "off"
    WARNING = "warning"
    ERROR = "error"


class Problem(NamedTuple):
    place: Place
    rule: str
    message: str
    level: Level

    @property
    def is_error(self) -> bool:
        return self.level == Level.ERROR

    def __str__(self) -> str:
        return f"{self.place}: {self.level}: {self.message} [{self.rule}]"


class Report:
    """Collects problems, so that one run reports all of them."""

    def __init__(self, levels: Mapping[str, Level] | None = None) -> None:
        """`levels` holds the user's settings for the rules that are warnings by default."""
        self._levels = levels or {}
        self._problems: set[Problem] = set()

    def add(self, place: Place, rule: str, message: str) -> None:
        level = Level.ERROR if RULES[rule] else self._levels.get(rule, Level.WARNING)
        if level != Level.OFF:
            self._problems.add(Problem(place, rule, message, level))

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._problems)

    @property
    def errors(self) -> list[Problem]:
        return sorted(problem for problem in self._problems if problem.is_error)

    @property
    def is_broken(self) -> bool:
        """Whether there is a real error, and not only a warning that the user made into one."""
        return any(RULES[problem.rule] for problem in self._problems)

    @property
    def is_unreadable(self) -> bool:
        return any(problem.rule in ("unreadable", "syntax") for problem in self._problems)


class CommandError(Exception):
    """The command cannot go on. The message says why, and the exit status is 2."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    import difflib  # a sound schema never needs it

    by_lower_case = {other.lower(): other for other in sorted(known)}
    near = difflib.get_close_matches(name.lower()[:200], by_lower_case, n=3)
    hint = " or ".join(by_lower_case[match] for match in near)
    return f"; did you mean {hint}?" if near else ""


def printable(text: str) -> str:
    """A schema's text with its control characters spelt as escapes. Line ends stay."""
    return "".join(
        character if character.isprintable() or character == "\n" else ascii(character)[1:-1]
        for character in text
    )
