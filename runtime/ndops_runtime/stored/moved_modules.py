"""Module paths that pickles of an earlier release name, and where their contents are now."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_RUNTIME = "ndops_runtime."
_MOVED = {
    # Format 1
    "binding": "signature.binding",
    "descriptor": "signature.descriptor",
    "graph.flow_ops": "stored.format_1_pickles",
    "graph.kept": "stored.format_1_pickles",
    "graph.state": "stored.format_1_pickles",
    "graph.training": "training.fitting",
    "graph.variable": "ir.variable",
    "op": "ops.op",
    "optimizers": "training.optimizers",
    "registry": "ops.registry",
    "slots": "signature.slots",
    "specs": "values.specs",
    "types": "values.types",
    # Format 2
    "core": None,
    "core.built_in": "ir.structural_ops",
    "core.list_ops": "ir.list_gradient_ops",
    "core.op": "ops.op",
    "core.registry": "ops.registry",
    "core.builder": "ops.builder",
    "core.calls": "ops.eager_execution",
    "core.variable": "ir.variable",
    "formats.listing": "formats.flat_steps",
    "formats.samediff.kept": "formats.samediff.unknown_ops",
    "kernels.checks": "kernels.arguments.checks",
    "kernels.precision": "kernels.numerics.precision",
    "kernels.routing": "kernels.gradient_tools.copied_elements",
}
"""None stands for a package that is gone. Python imports it on the way to its modules."""


class _Finder:
    """Answers an import of an old path with the module at the new one."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith(_RUNTIME) or name.removeprefix(_RUNTIME) not in _MOVED:
            return None
        # It is no importlib.abc.Loader, since that module is slow to load.
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if new := _MOVED[module.__name__.removeprefix(_RUNTIME)]:
            sys.modules[module.__name__] = importlib.import_module(_RUNTIME + new)


def install() -> None:
    sys.meta_path.append(_Finder())
