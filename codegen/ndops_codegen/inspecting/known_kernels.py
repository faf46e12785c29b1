"""Tell which ops have a kernel, and how to call it, from the source of the kernel modules."""

from __future__ import annotations

from dataclasses import replace

from ..model import CATALOGUE_KERNELS, Op, Package
from .expected_functions import expected_functions
from .user_modules import Function, Modules, NotFound


def with_known_kernels(package: Package, modules: Modules) -> Package:
    if not any(op.is_defined and op.kernel_module for op in package.ops):
        return package
    ops = (_with_known_kernel(op, modules) for op in package.ops)
    return replace(package, ops=tuple(_with_known_order(op, modules) for op in ops))


def _with_known_order(op: Op, modules: Modules) -> Op:
    """A user may edit a kernel without regenerating, so only the catalogue's are read for this."""
    if not (op.is_in_catalogue and op.kernel.module.startswith(CATALOGUE_KERNELS)):
        return op
    kernel = modules.look_up(*op.kernel)
    if not isinstance(kernel, Function):
        return op
    taken = [one.arg for one in kernel.node.args.args]
    names = [parameter.name for parameter in op.parameters]
    return replace(op, has_positional_kernel=taken[: len(names)] == names)


def _with_known_kernel(op: Op, modules: Modules) -> Op:
    """Mark a defined op that has no kernel, so that calling it imports no kernel module."""

    def is_absent(name: str) -> bool:
        return modules.look_up(op.kernel_module, name) is NotFound.ABSENT

    if op.named_kernel or not (op.is_defined and op.kernel_module):
        return op
    if not op.is_in_catalogue and modules.file_of(op.kernel_module) is None:
        return op  # it may be installed only where the package runs
    if not is_absent(op.function_name):
        return op
    is_needed = op.is_in_catalogue or not all(
        expected.is_optional and is_absent(expected.name) for expected in expected_functions(op)
    )
    return replace(op, may_have_kernel=False, kernel_module=op.kernel_module * is_needed)
