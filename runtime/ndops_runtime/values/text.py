"""Show a user's text as text."""


def printable(text: str) -> str:
    """Escape the control characters, which would break a table, XML or a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
