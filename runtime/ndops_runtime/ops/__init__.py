"""An op and its call: the base class, the registry, the builder, and running an op on arrays."""
