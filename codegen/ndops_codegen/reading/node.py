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

    def at(self, field: str) -> Place:
        return self.places.get(field, self.place)


def is_repeated(field: Any) -> bool:
    """protobuf 6 brought `is_repeated`, and 7 dropped `label`."""
    if hasattr(field, "is_repeated"):
        return bool(field.is_repeated)
    return bool(field.label == field.LABEL_REPEATED)
