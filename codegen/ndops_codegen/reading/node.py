"""A schema message together with the places of its fields."""

from __future__ import annotations

from typing import Any

from ..problems import Place


class Node:
    """Holds the fields that a message sets; enums by name, repeated fields as lists."""

    __slots__ = ("place", "places", "values")

    def __init__(self, place: Place) -> None:
        self.place = place
        self.values: dict[str, Any] = {}
        self.places: dict[str, Place] = {}

    def __contains__(self, field: str) -> bool:
        return field in self.values

    def get(self, field: str, default: Any = None) -> Any:
        return self.values.get(field, default)

    def text(self, field: str) -> str:
        return str(self.values.get(field, ""))

    def all(self, field: str) -> list[Any]:
        return list(self.values.get(field, ()))

    def append(self, field: str, value: Any, place: Place) -> None:
        """Add to a repeated field. Each string keeps its own place, so that errors point at it."""
        listed = self.values.setdefault(field, [])
        if listed and isinstance(value, str):
            self.places[f"{field} {len(listed)}"] = place
        listed.append(value)

    def placed(self, field: str) -> list[tuple[str, Place]]:
        """The texts of a repeated field, each with its place."""
        texts = enumerate(self.all(field))
        return [(text, self.places.get(f"{field} {at}", self.at(field))) for at, text in texts]

    def at(self, field: str) -> Place:
        return self.places.get(field, self.place)


def is_repeated(field: Any) -> bool:
    """protobuf 6 brought `is_repeated`, and 7 dropped `label`."""
    if hasattr(field, "is_repeated"):
        return bool(field.is_repeated)
    return bool(field.label == field.LABEL_REPEATED)
