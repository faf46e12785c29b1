"""What generated converters use. Of `tools`, that is what a formula may call."""

from ..formats.importing import tools
from ..formats.importing.mapping import Attribute, Mapping

__all__ = ["Attribute", "Mapping", "tools"]
