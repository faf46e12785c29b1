"""The one language of definitions, gradients, conditions and mappings, and its translator."""
