"""The tokens of protobuf's text format. Its own Tokenizer is slower, and hides positions."""

import re

from ..problems import Place

_TOKEN = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+
    ( [A-Za-z_][\w+-]*+
    | (?:[\d+-]|\.\d)[\w.+-]*+
    | "(?:[^"\n\\]++|\\.)*+"? | '(?:[^'\n\\]++|\\.)*+'?
    | . | \Z )""",
    re.VERBOSE,
)


def is_closed(string: str) -> bool:
    """Whether a string token ends in its own quote, and not in an escaped one."""
    body = string[1:-1]
    backslashes = len(body) - len(body.rstrip("\\"))
    return len(string) > 1 and string[-1] == string[0] and backslashes % 2 == 0


class Tokens:
    """`token` is the current one, and "" at the end."""

    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._matches = _TOKEN.finditer(text)
        self._line, self._line_start, self._counted_to = 1, 0, 0
        self._found = next(self._matches)
        self.token: str = self._found[1]

    def advance(self) -> None:
        self._found = next(self._matches, self._found)  # the last match is the end, and stays
        self.token = self._found[1]

    def take(self, token: str) -> bool:
        is_there = self.token == token
        if is_there:
            self.advance()
        return is_there

    def place(self) -> Place:
        """Where the current token starts."""
        start = self._found.start(1)
        newlines = self._text.count("\n", self._counted_to, start)
        if newlines:
            self._line += newlines
            self._line_start = self._text.rindex("\n", self._counted_to, start) + 1
        self._counted_to = start
        # Each field has a place, and this is twice as fast as calling the class.
        return tuple.__new__(Place, (self._file, self._line, start - self._line_start + 1))
