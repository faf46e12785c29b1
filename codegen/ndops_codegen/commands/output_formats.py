"""The output formats of `lint` and `diff` that programs read: JSON, and GitHub's annotations."""

import enum
import json
from collections.abc import Mapping, Sequence

from ..problems import Place


class Format(enum.StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def as_json(findings: Sequence[tuple[Place, Mapping[str, object]]]) -> str:
    """A line or column that is unknown, as in a binary file, is null."""
    records = [
        {"file": place.file, "line": place.line or None, "column": place.column or None, **fields}
        for place, fields in findings
    ]
    return json.dumps(records, indent=2)


def annotation(severity: str, place: Place, title: str, message: str) -> str:
    """A workflow command of GitHub Actions."""
    properties = {"file": place.file, "line": place.line, "col": place.column, "title": title}
    listed = ",".join(
        f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items() if value
    )
    return f"::{severity} {listed}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    return text.translate({ord(mark): f"%{ord(mark):02X}" for mark in f"%\r\n{also}"})
