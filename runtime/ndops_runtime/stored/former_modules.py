"""The private modules that pickles of formats 1 and 2 name. Later pickles name only public ones.

The table is complete: it also lists the modules that are still in place, and Python finds those
before it asks here. So moving a module needs no new entry.
"""

import functools
import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType

_FORMAT_1 = """
    binding descriptor graph.training graph.variable op optimizers registry slots specs types
"""
_FORMAT_2 = """
    core core.builder core.built_in core.calls core.list_ops core.op core.registry core.variable
    errors execution execution.profiling formats formats.importing formats.importing.importer
    formats.listing formats.samediff formats.samediff.kept formats.samediff.tensor_arrays
    graph graph.graph kernels kernels.checks kernels.precision kernels.routing
    signature signature.descriptor signature.kernel_module signature.slots
    testing testing.battery testing.gradients training training.callbacks training.fitting
    training.optimizers training.schedules training.steps values values.specs values.types
"""
_ANSWERED_BY = {
    **dict.fromkeys([*_FORMAT_1.split(), *_FORMAT_2.split()], ".former_names"),
    **dict.fromkeys(["graph.flow_ops", "graph.kept", "graph.state"], ".format_1_pickles"),
}


class Finder:
    """Answers an import of a former module with one that looks its members up in this package."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, former = name.partition(".")
        if package != "ndops_runtime" or former not in _ANSWERED_BY:
            return None
        # It is no importlib.abc.Loader, since that module is slow to load.
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = importlib.import_module(
            _ANSWERED_BY[module.__name__.partition(".")[2]], __package__
        )
        vars(module)["__getattr__"] = functools.partial(getattr, source)
