"""The user's `--header`, as a comment that no tool can mistake for a directive."""

import re

from ..problems import CommandError
from .docstrings import printable

_TOOLS = "type mypy pyright ty ruff flake8 pylint isort fmt yapf pragma cython distutils vim"
_DIRECTIVE = re.compile(rf"#\s*(({'|'.join(_TOOLS.split())})\s*:|(?i:noqa)\b|nosec\b|/// )")


def comment_lines(header: str) -> list[str]:
    lines = [
        f"# {printable(line.removeprefix('#').removeprefix(' ').expandtabs())}".rstrip()
        for line in header.strip("\r\n").splitlines()
    ]
    for line in filter(_DIRECTIVE.search, lines):
        raise CommandError(
            f"the header's line {line[2:]!r} would be a directive to a tool; "
            "reword it, or put it in that tool's own settings"
        )
    # Python looks for "coding:" on a file's second line, which is the one after our notice.
    return ["#", *lines] if lines else []
