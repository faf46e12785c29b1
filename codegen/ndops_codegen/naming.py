"""Python names for whatever a schema calls things. docs/schema.md states the rules."""

import functools
import keyword
import re
import unicodedata
from collections.abc import Container, Iterable

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])")
_MODULE = re.compile(r"\.*[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
GENERATED_MODULES = ("ops", "optimizers", "testing", "_interface", "_table")
"""The modules that every generated package has, in addition to its namespaces."""
_PACKAGE_MEMBERS = {"execute", "op_class", "op_names", *GENERATED_MODULES}
_WINDOWS_DEVICES = {"con", "prn", "aux", "nul"} | {
    f"{port}{number}" for port in ("com", "lpt") for number in range(10)
}
_RESERVED_EVERYWHERE = {*keyword.kwlist, "annotations"}


def _in_ascii(name: str) -> str:
    letters = []
    for character in unicodedata.normalize("NFKD", name):
        if character.isascii():
            letters.append(character)
        elif not unicodedata.combining(character):
            letters.append(f"_u{ord(character):x}_" if character.isalnum() else "_")
    return "".join(letters)


@functools.cache
def _words(name: str) -> tuple[str, ...]:
    spaced = _WORD_START.sub("_", name if name.isascii() else _in_ascii(name))
    return tuple(re.findall(r"[A-Za-z0-9]+", spaced))


def _snake_case(name: str, prefix: str, reserved: Container[str] = ()) -> str:
    text = "_".join(_words(name)).lower()
    if not text[:1].isalpha():
        text = f"{prefix}_{text}".rstrip("_")
    return f"{text}_" if text in _RESERVED_EVERYWHERE or text in reserved else text


@functools.cache
def function_name(name: str) -> str:
    return _snake_case(name, "op")


@functools.cache
def parameter_name(name: str) -> str:
    return _snake_case(name, "arg", ("self",))


@functools.cache
def output_name(name: str) -> str:
    return _snake_case(name, "output", ("count", "index"))  # a tuple's methods


def namespace_name(name: str) -> str:
    return _snake_case(name, "ns", _PACKAGE_MEMBERS | _WINDOWS_DEVICES)[:100]


@functools.cache
def class_name(name: str) -> str:
    text = "".join(word[0].upper() + word[1:] for word in _words(name))
    if not text[:1].isalpha():
        text = f"Op{text}"
    return f"{text}_" if text in _RESERVED_EVERYWHERE or text == "Exception" else text


@functools.cache
def is_plain_change(name: str, python_name: str) -> bool:
    """Whether only case and word breaks differ, which needs no warning."""
    return (
        name.isascii()
        and name[:1].isalpha()
        and "_".join(_words(name)).lower() == python_name
        and (name.isidentifier())
    )


def distinct_names(wishes: Iterable[tuple[str, str]], taken: Iterable[str] = ()) -> dict[str, str]:
    """Map schema names to distinct Python names, given pairs of a schema name and a wanted name.

    If several want one name, it goes to the one that is already spelt so: `pow` stays `pow`, and
    `Pow` becomes `pow_2`. The numbers follow the order given.
    """
    ordered = sorted(wishes, key=lambda wish: wish[0] != wish[1])
    used = set(taken)
    wished = {wish for _, wish in ordered}
    numbers: dict[str, int] = {}
    settled = {}
    for key, wish in ordered:
        name = wish
        while name in used or (name != wish and name in wished):
            numbers[wish] = numbers.get(wish, 1) + 1
            name = f"{wish.rstrip('_')}_{numbers[wish]}"
        used.add(name)
        settled[key] = name
    return settled


def is_module(name: str) -> bool:
    return bool(_MODULE.fullmatch(name)) and all(map(is_not_keyword, name.split(".")))


def is_not_keyword(name: str) -> bool:
    return not keyword.iskeyword(name)
