"""Print to any console, and to a pipe that closes early."""

import os
import sys
from typing import TextIO

from ..problems import printable


def say(text: str = "") -> None:
    _write(sys.stdout, text)


def complain(text: str) -> None:
    _write(sys.stderr, text)


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def _write(stream: TextIO, text: str) -> None:
    # A schema's control characters must not reach the terminal as commands.
    text = printable(text)
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        # The reader has seen enough. Finish quietly, with the status that the work earns.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
