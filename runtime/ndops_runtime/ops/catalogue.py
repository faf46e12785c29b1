"""The catalogue's generated package, imported on first need.

This is the one place where the runtime depends on generated code.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import ndops

    catalogue = ndops
else:

    class _Catalogue:
        def __getattr__(self, name):
            if name.startswith("__"):
                raise AttributeError(name)
            value = getattr(importlib.import_module("ndops"), name)
            setattr(self, name, value)
            return value

    catalogue = _Catalogue()
