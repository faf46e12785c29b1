"""Tell which of the ops that have a definition also have a kernel."""

from __future__ import annotations

from dataclasses import replace

from ..model import Op, Package
from .expected_functions import expected_functions
from .user_modules import Modules, NotFound


def with_known_kernels(package: Package, modules: Modules) -> Package:
    """Mark the defined ops that have no kernel, so that calling them imports no kernel module."""
    if not any(op.is_defined and op.kernel_module for op in package.ops):
        return package
    return replace(package, ops=tuple(_with_known_kernel(op, modules) for op in package.ops))


def _with_known_kernel(op: Op, modules: Modules) -> Op:
    def is_absent(name: str) -> bool:
        return modules.look_up(op.kernel_module, name) is NotFound.ABSENT

    if not (op.is_defined and op.kernel_module):
        return op
    if not op.is_in_catalogue and modules.file_of(op.kernel_module) is None:
        return op  # it may be installed only where the package runs
    if not is_absent(op.function_name):
        return op
    is_needed = op.is_in_catalogue or not all(
        expected.is_optional and is_absent(expected.name) for expected in expected_functions(op)
    )
    return replace(op, may_have_kernel=False, kernel_module=op.kernel_module * is_needed)
