"""The catalogue's generated package, imported on first need.

This is the one place where the runtime depends on generated code.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import ndops

    stock = ndops
else:

    class _Stock:
        def __getattr__(self, name):
            if name.startswith("__"):
                raise AttributeError(name)
            value = getattr(importlib.import_module("ndops"), name)
            setattr(self, name, value)
            return value

    stock = _Stock()
