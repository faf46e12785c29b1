"""The catalogue: the schema of the ops that come with ndops."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import pickle
from pathlib import Path

from .checking.package import build_package
from .model import Package
from .problems import CommandError, Report
from .reading.proto import SCHEMA_FOLDER
from .reading.sources import read_sources

FOLDER = SCHEMA_FOLDER / "ops"


@functools.cache
def load_catalogue() -> Package:
    """The checked catalogue. Like bytecode, it is cached in `__pycache__` if possible."""
    cache, key = Path(importlib.util.cache_from_source(__file__)).with_suffix(".model"), _key()
    with contextlib.suppress(OSError):
        seal, _, pickled = cache.read_bytes().partition(b"\n")
        if seal == _seal(key, pickled):
            package: Package = pickle.loads(pickled)
            return package
    package = _checked()
    pickled = pickle.dumps(package)
    draft = cache.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_seal(key, pickled) + b"\n" + pickled)
        os.replace(draft, cache)
    return package


def _seal(key: bytes, pickled: bytes) -> bytes:
    """The digest covers the cached bytes too, so that a damaged cache is ignored."""
    return hashlib.sha256(key + pickled).hexdigest().encode()


def _key() -> bytes:
    """A digest of all that the model depends on: the schema, and the code that checks it."""
    digest = hashlib.sha256()
    schema = [
        *SCHEMA_FOLDER.glob("*.desc"),
        *SCHEMA_FOLDER.glob("*.pbtxt"),
        *FOLDER.rglob("*.pbtxt"),
    ]
    for file in sorted([*schema, *Path(__file__).parent.rglob("*.py")]):
        digest.update(os.fsencode(file) + file.read_bytes())
    return digest.digest()


def _checked() -> Package:
    report = Report()
    package = build_package(read_sources([FOLDER], report), lambda: Package(()), report)
    if report.errors:
        raise CommandError("\n".join(["ndops' own catalogue is broken:", *map(str, report.errors)]))
    return package
