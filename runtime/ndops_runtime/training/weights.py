"""Decide what training changes, and move weights between graphs."""

from __future__ import annotations

from ..errors import GraphError
from ..ir import branch_values
from ..ir.edits import editing
from ..ir.program import Program
from ..ir.training_roles import FROZEN_BY_USER
from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from ..values import dtypes
from ..values.arrays import array_for_spec, frozen_copy
from ..values.specs import fits, same_kind, with_shape
from ..values.types import Array


def _make_changeable(variable: Variable) -> None:
    """Store a constant among the weights, so that no shape or plan relies on its value any more."""
    program, array = variable.program, variable.spec.value
    if array is not None:
        with program.inside(program.top), editing(program) as edit:
            edit.set_spec(variable, with_shape(variable.spec, variable.shape))
            edit.settle(program.top)
            program.set_array(variable, array)


def set_trainable(variable: Variable, is_trainable: bool) -> None:
    program = variable.program
    if variable.kind not in ("variable", "constant"):
        raise GraphError(f"only a variable or a constant can be trained, not {variable!r}")
    with program.lock:
        if not is_trainable:
            if variable.kind == "variable":
                program.frozen.setdefault(variable, FROZEN_BY_USER)
            return
        if not dtypes.is_float(variable.dtype):
            raise GraphError(f"{variable!r} holds no floats, so it cannot be trained")
        if variable in program.updated:
            raise GraphError(f"{variable!r} is set by an update, so it cannot be trained too")
        _make_changeable(variable)
        program.frozen.pop(variable, None)


def add_update(target: Variable, value: object) -> None:
    program = target.program
    if target.kind not in ("variable", "constant") or target is program.training:
        raise GraphError(f"only a variable or a constant can be updated, not {target!r}")
    with program.lock:
        if not isinstance(value, Variable):
            value = array_for_spec(value, target.spec, f"the update of {target!r}")
        new = program.as_variable(value)
        if not same_kind(target.spec, new.spec) or not fits(target.shape, new.shape):
            raise GraphError(f"{target!r} cannot be updated with {new!r}")
        if program.block.loops or new.block.loops:
            raise GraphError(f"{target!r} cannot be updated inside a loop")
        if program.block is not program.top:  # it is to happen only if this branch is taken
            new = branch_values.visible(new)
            if new.block is not program.block:
                with program.hiding():
                    new = catalogue.ops.Identity(new).output_variable()
        _make_changeable(target)
        program.add_update(target, new)


def weights_by_name(program: Program, other: Program) -> dict[Variable, Array]:
    """For each weight of `program`, the value of that name in `other`."""
    source, values, mismatches = other.state.arrays, {}, []
    for weight in program.named():
        if weight.kind != "variable" and weight not in program.updated:
            continue
        namesake = other.names.get(weight.name)
        array = None if namesake is None else source.get(namesake, namesake.spec.value)
        if array is None:
            mismatches.append(f"{weight.name!r}: the other graph has no variable of that name")
            continue
        try:
            values[weight] = frozen_copy(
                array_for_spec(array, weight.spec, repr(weight.name)), weight.name
            )
        except GraphError as error:
            mismatches.append(str(error))
    if mismatches:
        raise GraphError(
            "\n  ".join(["no weight was copied, since these do not match:", *mismatches])
        )
    return values


def copy_weights(program: Program, other: Program) -> None:
    values = weights_by_name(program, other)
    with program.lock:
        program.state = program.state._replace(arrays=program.state.arrays | values)
