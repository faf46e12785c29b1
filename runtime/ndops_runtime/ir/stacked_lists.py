"""Lists that hold Variables, as one Variable."""

from typing import Any

from ..ops.catalogue import catalogue
from ..signature.binding import is_variable


def stack_variables(value: Any) -> Any:
    """Nested lists as one Variable, if there is a Variable in them. All else stays as it is."""
    if not isinstance(value, (list, tuple)):
        return value
    members = [stack_variables(member) for member in value]
    return catalogue.base.stack(members) if any(map(is_variable, members)) else value
