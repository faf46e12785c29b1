"""All that a pickle of format 1 or 2 can name, under the names that it had then."""

# ruff: noqa: F401, F403
from ..api import *
from ..api.graphs import *
from ..api.kernel_tools import *
from ..api.runtime import *
from ..api.testing import *
from ..formats.importing.importer import NodeRefused
from ..ir.variable import restore_variable as _in_graph
from ..ops.op import restore_op as _restore
from ..ops.registry import restore_class as _defined_class
from ..signature.descriptor import _Required
from ..signature.kernel_functions import LazyFunction as Late
from ..signature.kernel_functions import LazyModule as KernelModule
from ..training.progress import Progress
