"""All that generated code may use of the runtime.

Users keep generated packages, so nothing here is ever removed or changed. A release that
adds something raises VERSION, and the generator's RUNTIME_VERSION with it.

What most programs never need is in `graphs`. A lazy `__getattr__` here would slow every call,
since Python then stops caching the module's attributes.
"""

import importlib
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from ..core.builder import DynamicCustomOp
from ..core.calls import execute
from ..core.hints import Dynamic, L, T, Tensor, Tensors
from ..core.holding import held
from ..core.link_names import exact_keywords
from ..core.linking import LinkedOp, diff_by_link
from ..core.name_hints import name_hints
from ..core.op import Gradients, Op, bind
from ..core.registry import OpTable
from ..core.results import call, named_results, other_result, recover, result, results
from ..core.rules import diff_by_function, diff_by_op, formulas, read
from ..core.stock import stock
from ..core.variable import Variable
from ..errors import GraphError, MissingGradientError, MissingKernelError, OpError, UnknownOpError
from ..signature.deprecation import deprecated, evolved, former_function, warn_former
from ..signature.descriptor import Descriptor, Meaning, Output, Parameter
from ..signature.kernel_module import KernelModule, NotWritten, call_by_name
from ..values.convert import (
    boolean,
    choice,
    dtype,
    integer,
    operands,
    real,
    scalar,
    several,
    tensor,
    tensor_list,
    tensors,
    text,
)
from ..values.seeds import generator
from ..values.specs import TensorSpec
from ..values.types import (
    Array,
    DType,
    Generator,
    Scalar,
    Symbolic,
    TensorList,
)

VERSION = 2
INF = float("inf")
NAN = float("nan")


def require(version: int, package: str) -> None:
    """Refuse a package that was generated for a newer runtime."""
    if version > VERSION:
        raise ImportError(
            f"{package} was generated for version {version} of the ndops runtime, but version "
            f"{VERSION} is installed. Upgrade ndops, or regenerate {package} with this one."
        )


def diff_by_definition(op: Op, grads: Sequence[Variable]) -> Gradients:
    from ..transforms import definitions

    return definitions.diff_by_definition(op, grads)


def diff_by_forward(op: Op, forward: type[Op], grads: Sequence[Variable]) -> Gradients:
    from ..transforms import definitions

    return definitions.diff_by_forward(op, forward, grads)


def public_names(module: str, package: str) -> list[str]:
    """What `from module import *` gave a generated package, beyond its own names."""
    members = vars(importlib.import_module(module, package))
    names = members.get("__all__", [name for name in members if not name.startswith("_")])
    return [name for name in names if name not in importlib.import_module(package).__all__]


def load_member(package: str, name: str, modules: Sequence[str]) -> Any:
    """A generated package's namespace, or a part of the runtime that loads on first use."""
    if name in modules:
        return importlib.import_module(f"{package}.{name}")
    if name == "Graph":
        return importlib.import_module(".graphs", __name__).Graph
    raise AttributeError(f"module {package!r} has no attribute {name!r}")


__all__ = [
    "INF",
    "NAN",
    "VERSION",
    "Array",
    "DType",
    "DTypeLike",
    "Descriptor",
    "Dynamic",
    "DynamicCustomOp",
    "Generator",
    "Gradients",
    "GraphError",
    "KernelModule",
    "L",
    "LinkedOp",
    "Meaning",
    "MissingGradientError",
    "MissingKernelError",
    "NotWritten",
    "Op",
    "OpError",
    "OpTable",
    "Output",
    "Parameter",
    "Scalar",
    "Sequence",
    "Symbolic",
    "T",
    "Tensor",
    "TensorList",
    "TensorSpec",
    "Tensors",
    "UnknownOpError",
    "Variable",
    "bind",
    "boolean",
    "diff_by_definition",
    "diff_by_forward",
    "diff_by_function",
    "diff_by_link",
    "diff_by_op",
    "deprecated",
    "exact_keywords",
    "public_names",
    "formulas",
    "read",
    "call",
    "call_by_name",
    "choice",
    "dtype",
    "evolved",
    "execute",
    "former_function",
    "generator",
    "held",
    "integer",
    "load_member",
    "name_hints",
    "operands",
    "other_result",
    "named_results",
    "real",
    "recover",
    "require",
    "result",
    "results",
    "scalar",
    "several",
    "stock",
    "tensor",
    "tensor_list",
    "tensors",
    "text",
    "warn_former",
]
