"""ND4J's rules for dtypes, restated in the arguments of a linked op."""

from __future__ import annotations

import contextlib
from typing import Any

from ..errors import BAD_CALL
from ..signature import binding, nd4j_dtypes, slots
from ..signature.descriptor import Descriptor
from .link_names import catalogue_class, faithful_slots, given_in
from .op import Arguments


def in_nd4j_dtypes(own: Descriptor, arguments: Arguments) -> Arguments:
    """The arguments that give, in a call by name, the dtypes that ND4J gives for `arguments`."""
    target = catalogue_class(own.links_to).descriptor
    held = _as_the_catalogue_names_them(own, target, arguments)
    tensors: dict[int, object] = {}
    options = {}
    for name, new in nd4j_dtypes.changed_arguments(target, held).items():
        if target.parameter(name).is_tensors:
            tensors |= zip(map(id, held[name]), new, strict=True)
        elif target.parameter(name).kind == "tensor":
            tensors[id(held[name])] = new
        else:
            options[_name_for(own, name, arguments)] = new

    def replaced(value: Any) -> Any:
        return (
            tuple(map(replaced, value)) if type(value) is tuple else tensors.get(id(value), value)
        )

    return {name: replaced(value) for name, value in arguments.items()} | options


def _as_the_catalogue_names_them(
    own: Descriptor, target: Descriptor, arguments: Arguments
) -> Arguments:
    """Each tensor is still the object that `arguments` holds."""
    given = given_in(own, arguments)
    with contextlib.suppress(*BAD_CALL):  # a call that slots cannot hold is read by name
        if (packed := faithful_slots(own, given, target)) is not None:
            found = slots.decode(target, packed).items()
            read = {name: binding.read_slot(target.parameter(name), value) for name, value in found}
            return {name: value for name, value in read.items() if value is not None}
    return {
        meaning.target: value
        for parameter, value in given.items()
        if (meaning := parameter.meaning) and meaning.role == "value"
    }


def _name_for(own: Descriptor, meant: str, arguments: Arguments) -> str:
    """The linked op's parameter that gives the catalogue's: one that is in use, if any is."""
    names = [
        parameter.name
        for parameter in own.parameters
        if parameter.meaning and parameter.meaning[:2] == ("value", meant)
    ]
    if not names:
        raise ValueError(f"the schema has no name for {meant}; use the catalogue's op")
    return max(names, key=lambda name: arguments.get(name) is not None)
