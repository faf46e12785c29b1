"""Module paths that pickles of an earlier release name, and where their contents are now."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "binding": "signature.binding",
    "descriptor": "signature.descriptor",
    "graph.flow_ops": "graph.format_1",
    "graph.kept": "graph.format_1",
    "graph.state": "graph.format_1",
    "graph.training": "training.fitting",
    "graph.variable": "core.variable",
    "op": "core.op",
    "optimizers": "training.optimizers",
    "registry": "core.registry",
    "slots": "signature.slots",
    "specs": "values.specs",
    "types": "values.types",
}


class _Finder:
    """Answers an import of an old path with the module at the new one."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != __package__ or old not in _MOVED:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]  # importlib.abc is slow to load

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = _MOVED[module.__name__.partition(".")[2]]
        sys.modules[module.__name__] = importlib.import_module(f"{__package__}.{new}")


def install() -> None:
    sys.meta_path.append(_Finder())
