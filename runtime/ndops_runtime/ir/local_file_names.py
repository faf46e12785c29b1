"""Text that names a folder of this machine, which a pickle must not give away."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Self


class LocalText(str):
    """A string that shows full paths, also in copies.

    When pickled, it keeps only the file names.
    """

    portable: str

    def __new__(cls, text: str, files: Iterable[str]) -> Self:
        made = super().__new__(cls, text)
        for file in sorted(set(files), key=len, reverse=True):
            text = text.replace(file, os.path.basename(file))
        made.portable = str(text)
        return made

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[type[str], tuple[str]]:
        return str, (self.portable,)
