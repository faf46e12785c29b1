"""The values of protobuf's text format, where Python's protobuf strays from the specification."""

import re

from google.protobuf import text_format

_SIMPLE_ESCAPES = dict(zip(b"abfnrtv?\\'\"", b"\a\b\f\n\r\t\v?\\'\"", strict=True))
_ESCAPE = re.compile(
    rb"""\\(?: (?P<octal>[0-7]{1,3}) | x(?P<hex>[0-9a-fA-F]{1,2})
    | u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})
    | (?P<point>u[0-9a-fA-F]{4} | U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})
    | (?P<other>.[\x80-\xbf]*) )""",
    re.VERBOSE,
)


class BadEscape(ValueError):
    """Its argument is the escape as it was written."""


def string_bytes(body: str) -> bytes:
    """What stands between a string's quotes, as bytes."""
    return _ESCAPE.sub(_unescaped, body.encode())


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape["octal"] and int(escape["octal"], 8) < 256:
        return bytes([int(escape["octal"], 8)])
    if escape["hex"]:
        return bytes([int(escape["hex"], 16)])
    if escape["high"]:
        pair = bytes.fromhex((escape["high"] + escape["low"]).decode())
        return pair.decode("utf-16-be").encode()
    if escape["point"]:
        return chr(int(escape["point"][1:], 16)).encode(errors="surrogatepass")
    if escape["other"] and escape["other"][0] in _SIMPLE_ESCAPES:
        return bytes([_SIMPLE_ESCAPES[escape["other"][0]]])
    raise BadEscape(escape[0].decode())


def integer(token: str, is_long: bool = False) -> int:
    value: int = text_format.ParseInteger(token, is_signed=True, is_long=is_long)
    return value


def boolean(token: str) -> bool:
    """A word, or 0 or 1 in any base."""
    value: bool = text_format.ParseBool(str(integer(token)) if token[0].isdigit() else token)
    return value
