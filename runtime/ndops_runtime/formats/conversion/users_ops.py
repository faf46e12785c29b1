"""Which parameters of a user's op are a node's inputs, and which are its attributes."""

from __future__ import annotations

from ...signature.descriptor import Descriptor, Parameter


def inputs_and_attributes(descriptor: Descriptor) -> tuple[list[Parameter], list[Parameter]]:
    parameters = [one for one in descriptor.parameters if one.name != "more_inputs"]
    inputs = sorted(filter(_is_input, parameters), key=lambda one: one.input_index or 0)
    return inputs, [one for one in parameters if not _is_input(one)]


def _is_input(parameter: Parameter) -> bool:
    return parameter.input_index is not None and parameter.argument_slot is None
