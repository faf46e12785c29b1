"""Render the files of a package that hold no op: its tables, and what it takes from the runtime."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..formulas.interface_file import INTERFACE, interface_text
from ..model import Op, Package
from . import docstrings
from .doc_blocks import Block, blocks
from .environment import render_formatted
from .layout import Code, Group, call, flat, lay_out, literal, mapping, prefixed

RUNTIME_VERSION = "0.2"
"""The minor version of ndops, on whose runtime a generated package runs."""
TABLE = "_table.py"
_FROM_RUNTIME = [
    "GraphError",
    "MissingGradientError",
    "MissingKernelError",
    "Op",
    "OpError",
    "TensorList",
    "TensorSpec",
    "UnknownOpError",
    "Variable",
    "execute",
]
_ON_FIRST_USE = ["Graph", "function", "to_jax", "to_torch", "value_and_grad"]
"""Names that a package imports lazily. If a namespace has such a name, the namespace wins."""
_KERNEL_TOOLS = [
    "Slots",
    "broadcast_shapes",
    "check_indices",
    "in_float32",
    "positions_of",
    "reduced_shape",
    "routed_back",
    "same_size",
]
_OPTIMIZERS = [
    "SGD",
    "AdaBelief",
    "AdaDelta",
    "AdaGrad",
    "Adam",
    "AdaMax",
    "AMSGrad",
    "Momentum",
    "Nadam",
    "Optimizer",
    "RMSProp",
    "CosineSchedule",
    "CycleSchedule",
    "ExponentialSchedule",
    "InverseSchedule",
    "MapSchedule",
    "PolySchedule",
    "RampSchedule",
    "Schedule",
    "SigmoidSchedule",
    "StepSchedule",
]
_CALLBACKS = ["Checkpoint", "EarlyStopping", "History"]
_CATALOGUE_ONLY = {"callbacks": _CALLBACKS, "kernel_tools": _KERNEL_TOOLS, "runtime": []}
"""A user's package lacks these modules, so that its schema is free to use their names."""


def support_files(package: Package, fingerprints: Mapping[str, str]) -> dict[str, str]:
    exports = {"optimizers": _OPTIMIZERS}
    if (
        all(op.is_in_catalogue for op in package.ops)
        and not package.namespaces.keys() & _CATALOGUE_ONLY
    ):
        exports |= _CATALOGUE_ONLY
    files = {
        f"{module}.py": render_formatted(f"{module}.py", names=sorted(names), exported=_all(names))
        for module, names in exports.items()
    }
    files |= {
        "__init__.py": _init(package, sorted([*package.namespaces, *exports, "ops", "testing"])),
        TABLE: _table(package.ops, fingerprints),
        f"{INTERFACE}.py": interface_text(package.ops),
        "ops/__init__.py": _ops_init(package),
        "testing.py": render_formatted("testing.py"),
    }
    return {path: f"{text}\n" for path, text in files.items()}


def _init(package: Package, modules: Sequence[str]) -> str:
    on_first_use = [name for name in _ON_FIRST_USE if name not in modules]
    return render_formatted(
        "init.py",
        doc=_package_doc(package),
        own_version=package.options.version,
        extras=package.options.extras,
        version=RUNTIME_VERSION,
        dependencies=list(package.dependencies),
        modules=modules,
        module_list=_listing("_MODULES", modules),
        from_runtime=_FROM_RUNTIME,
        on_first_use=on_first_use,
        exported=_all(
            [*modules, *_FROM_RUNTIME, *on_first_use, "DynamicCustomOp", "op_class", "op_names"]
        ),
    )


def _ops_init(package: Package) -> str:
    return render_formatted(
        "ops_init.py",
        imports=[
            Group(f"from ._{namespace} import (", sorted(op.class_name for op in members))
            for namespace, members in package.namespaces.items()
            if members
        ],
        former_classes=sorted(_former_classes(package.ops).items()),
        exported=_all(op.class_name for op in package.ops),
    )


def _table(ops: Sequence[Op], fingerprints: Mapping[str, str]) -> str:
    renames = [(former, op) for op in ops for former in op.former_names]
    former_names = {former.name: op.name for former, op in renames if former.name != op.name}
    former_ids = sorted(f"{former.namespace}.{former.name}" for former, _ in renames)
    table = call(
        "TABLE = _rt.OpTable",
        "__package__",
        _mapping("ops=", {op.name: (op.namespace, op.class_name) for op in ops}),
        _mapping("aliases=", {alias: op.name for op in ops for alias in op.aliases}),
        _mapping("former_names=", former_names),
        _mapping("former_classes=", _former_classes(ops)),
        prefixed("former_ids=", literal(tuple(former_ids))),
        _mapping("onnx=", _framework_names(ops, "onnx_names")),
        _mapping("tensorflow=", _framework_names(ops, "tensorflow_names")),
    )
    digests = [(flat(literal(name)), digest) for name, digest in fingerprints.items()]
    return render_formatted("table.py", table=table, fingerprints=digests)


def _former_classes(ops: Sequence[Op]) -> dict[str, str]:
    return {
        former.class_name: op.class_name
        for op in ops
        for former in op.former_names
        if former.class_name != op.class_name
    }


def _listing(variable: str, names: Iterable[str]) -> str:
    return lay_out(Group(f"{variable} = [", list(map(literal, sorted(names))), "]"))


def _all(names: Iterable[str]) -> str:
    return _listing("__all__", names)


def _mapping(prefix: str, pairs: Mapping[str, object]) -> Code:
    return prefixed(prefix, mapping(dict(sorted(pairs.items()))))


def _framework_names(ops: Sequence[Op], field: str) -> dict[str, str]:
    """If several ops claim one name, it goes to the first by name, and to a legacy op last."""
    ranked = sorted(ops, key=lambda op: (op.namespace == "legacy", op.name), reverse=True)
    return {name: op.name for op in ranked for name in getattr(op, field)}


def _package_doc(package: Package) -> list[str]:
    results = " with ND4J's results" if all(op.is_catalogue_or_linked for op in package.ops) else ""
    own = blocks(package.options.doc) or [Block(f"Typed ops that run on NumPy{results}.")]
    layout = "Each namespace holds a function for each of its ops, and `ops` their classes."
    return docstrings.prose([*own, Block(layout)])
