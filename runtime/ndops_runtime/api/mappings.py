"""What generated converters use. Of `tools`, that is what a formula may call."""

from ..formats.conversion import tools
from ..formats.conversion.mapping import Attribute, Mapping

__all__ = ["Attribute", "Mapping", "tools"]
