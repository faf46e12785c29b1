"""Restate arguments that were meant as ND4J means them.

A call by name means what a NumPy user reads in it. Slots and files from Java keep ND4J's
conventions, and so do graphs that were stored in formats 1 and 2. Their arguments are restated
here, as named arguments that say the same thing openly.
"""

from collections.abc import Mapping
from typing import Any

from . import nd4j_axes, nd4j_dtypes
from .descriptor import Descriptor
from .kernel_functions import call_by_name

FORMAT_VERSION = 3
"""The format in which graphs and ops are stored, in files and in pickles."""
_LAST_FORMAT_WITH_ND4J_CONVENTIONS = 2


def from_nd4j(
    descriptor: Descriptor, held: Mapping[str, Any], is_stored: bool = False
) -> dict[str, Any]:
    """Restate ND4J's arguments, so that a call by name gives ND4J's result.

    `held` has only the arguments that the slots or the stored data hold. After the general rules
    for dtypes, axes and padding, an op's own function `<name>_from_nd4j` may change or add
    arguments. It may take `is_stored`, which is True for stored data and False for slots.
    """
    held = {**held, **nd4j_dtypes.changed_arguments(descriptor, held)}
    held |= nd4j_axes.changed_arguments(descriptor, held)
    if _has_nd4j_windows(descriptor) and held.get("padding_mode", "valid") != "valid":
        held["padding"] = 0  # ND4J ignores it, since the mode finds its own
    restate = descriptor.slot_rule("from_nd4j")
    return held | (call_by_name(restate, {"is_stored": is_stored, **held}) if restate else {})


def _has_nd4j_windows(descriptor: Descriptor) -> bool:
    """Whether it is one of ND4J's convolutions or pools, or a gradient of one."""
    names = {parameter.name for parameter in descriptor.parameters}
    is_in_catalogue = descriptor.kernels is not None and not nd4j_axes.has_users_kernels(descriptor)
    return is_in_catalogue and {"padding", "padding_mode", "data_format"} <= names


def from_format(version: int, descriptor: Descriptor, held: Mapping[str, Any]) -> dict[str, Any]:
    """Stored arguments, with the meaning that they had when they were stored."""
    return from_nd4j(descriptor, held, is_stored=True) if follows_nd4j(version) else dict(held)


def follows_nd4j(version: int) -> bool:
    return version <= _LAST_FORMAT_WITH_ND4J_CONVENTIONS
