"""Changes to an op's kernel, shape rule, gradient, outputs and slots.

Each change is a message and a remedy. Only a breaking change has a remedy.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..model import Op, Package, ShapeRule, ValueKind

Change = tuple[str, str]
_SAME_SHAPES = {ShapeRule.SAME, ShapeRule.LIKE, ShapeRule.SAME_ALONG_AXIS}


def behaviour_changes(old: Op, new: Op) -> Iterator[Change]:
    if _runs(old) and not _runs(new):
        yield "op has lost its kernel", "restore its kernelModule"
    elif old.link and new.link and old.link.name != new.link.name:
        yield f"op now runs {new.link.name}, not {old.link.name}", "restore its formerName"
    elif old.kernel_module != new.kernel_module:
        yield f"kernel is now in {new.kernel_module or 'no module of its own'}", ""
    if old.is_defined and not new.is_defined:
        yield "op has lost its definition, by which others could run it", "restore the definition"
    elif new.is_defined and not old.is_defined:
        yield "definition added", ""
    if old.library != new.library:
        yield _library_change(old.library, new.library)
    if old.has_effects and not new.has_effects:
        yield "op has lost its effects, so a graph may drop it", "restore effects: true"
    yield from _shape_changes(old, new)
    yield from _gradient_changes(old, new)
    yield from _output_changes(old, new)
    yield from _slot_changes(old, new)


def foreign_name_changes(old: Op, new: Op, package: Package) -> Iterator[Change]:
    """Report lost ONNX and TensorFlow names. One that moved to another op is harmless."""
    for field, names in (("onnxName", "onnx_names"), ("tensorflowName", "tensorflow_names")):
        for name in sorted(set(getattr(old, names)) - set(getattr(new, names))):
            heir = next((op for op in package.ops if name in getattr(op, names)), None)
            if heir is None:
                yield f"the {field} {name} no longer finds the op", "keep it"
            else:
                yield f"the {field} {name} now finds {heir.path}", ""


def _runs(op: Op) -> bool:
    return bool(op.link or op.kernel_module or op.is_defined)


def _library_change(old: str, new: str) -> Change:
    if not old:
        return f"library {new} added", ""
    return f"saved graphs know it as an op of library {old}", f'restore library: "{old}"'


def _shape_rule(op: Op) -> str:
    """Empty if the schema does not show that there is one."""
    if op.is_in_catalogue and not op.shape_rule:
        return f"{op.function_name}_specs"
    return op.shape_rule or ("the catalogue's" if op.link else "")


def _shape_changes(old: Op, new: Op) -> Iterator[Change]:
    before, after = _shape_rule(old), _shape_rule(new)
    by_default = f"{new.function_name}_specs"
    if before == after or (before == by_default and not after):
        return
    if not after:
        yield (
            "op has lost its shape rule, and with it its place in graphs",
            f'restore the shapeRule, or if {by_default} is written, say shapeRule: "{by_default}"',
        )
    elif not before:
        yield "shape rule added", ""
    else:
        are_named = {before, after} <= set(ShapeRule) - {ShapeRule.DEFINITION, ShapeRule.SHAPES}
        is_kept = before in _SAME_SHAPES and after in (*_SAME_SHAPES, ShapeRule.BROADCAST)
        remedy = "restore the shapeRule" if are_named and not is_kept else ""
        yield f"shape rule changed from {before} to {after}", remedy


def _without_gradient(op: Op) -> set[str] | None:
    """The tensors that a gradient cannot reach. None if the op has no gradient at all."""
    if not op.has_gradient:
        is_derived = op.forward_class or (op.is_defined and not op.no_gradient)
        is_borrowed = op.link and _without_gradient(op.link) is not None
        return set() if is_derived or is_borrowed else None
    tensors = {
        parameter.name
        for parameter in op.parameters
        if parameter.kind == ValueKind.TENSOR and not parameter.dtypes.is_discrete
    }
    return tensors - op.gradients.keys() if op.gradients else set()


def _gradient_changes(old: Op, new: Op) -> Iterator[Change]:
    before, after = _without_gradient(old), _without_gradient(new)
    if before is None:
        if after is not None:
            yield "gradient added", ""
    elif after is None:
        yield "op has lost its gradient", "restore the gradient"
    else:
        if bool(old.gradient_function) != bool(new.gradient_function):
            yield "gradient is stated in another way, which only ndops test can check", ""
        had = {parameter.name for parameter in old.parameters} - before
        for parameter in new.parameters:
            if parameter.name in after and had & {parameter.name, *parameter.former_names}:
                yield f"parameter {parameter.name} has lost its gradient", "restore the gradient"


def _output_changes(old: Op, new: Op) -> Iterator[Change]:
    if len(old.outputs) != len(new.outputs) or bool(old.link) != bool(new.link):
        return  # a new count is reported as a new result, and a linked op has no say here
    renamed = {former: now.name for now in new.parameters for former in now.former_names}
    for before, after in zip(old.outputs, new.outputs, strict=True):
        for name in sorted(set(before.former_names) - {after.name, *after.former_names}):
            yield f"the output's former name {name} is gone", f'keep formerName: "{name}"'
        fields = [("presentIf", before.present_if, after.present_if)]
        if before.dtype or _shape_rule(old) in set(ShapeRule):  # else Python code decides
            fields.append(("dtype", before.dtype, after.dtype))
        if before.like and after.like:  # else the shape rule decides
            fields.append(("like", before.like, after.like))
        for what, was, now in fields:
            if renamed.get(was, was) != now:
                change = f"{what} changed from {was or 'none'} to {now or 'none'}"
                yield f"output {after.name}: {change}", "restore it"


def _slot_changes(old: Op, new: Op) -> Iterator[Change]:
    """What stored graphs and the builder rely on, and no parameter shows."""
    if old.legacy and old.legacy != new.legacy:
        yield "files no longer name the op by its legacy number", "restore legacy"
    if bool(old.link) != bool(new.link):
        return
    if old.custom_slots and not new.custom_slots:
        yield "op has lost its customSlots, by which saved graphs are read", "restore them"
    if old.slots_like and old.shared_slots != new.shared_slots:
        yield (
            f"op no longer shares the slots of {old.slots_like}, by which saved graphs are read",
            "restore its slotsLike",
        )
    kept = {(implied.slots, implied.default) for implied in new.implied}
    taken = {slot for parameter in new.parameters for slot in parameter.slots}
    for implied in old.implied:
        if (implied.slots, implied.default) not in kept and implied.slots[0] not in taken:
            yield f"the fixed or derived {implied.slots[0]} changed", "restore it"
