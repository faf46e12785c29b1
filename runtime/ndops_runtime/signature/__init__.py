"""An op's interface: descriptors, binding, slots and shape rules."""
