"""A checked schema, from which everything is generated.

The model is immutable, and its names are the final Python names, so templates decide nothing.
The values of its enums are the strings that the runtime uses for the same things.
"""

from .arguments import Default, Dtypes, Meaning, Output, Parameter, Plain, Role, ValueKind
from .formulas import CATALOGUE, Body, Formula, FormulaFunction, Module
from .interface import Callee, Input, Interface, Result
from .op import CATALOGUE_KERNELS, Contract, FormerName, FunctionPath, Op, ShapeRule
from .package import Config, Package, PackageOptions
from .slots import ARGUMENT_LISTS, Slot, SlotKind

__all__ = [
    "ARGUMENT_LISTS",
    "CATALOGUE",
    "CATALOGUE_KERNELS",
    "Body",
    "Callee",
    "Config",
    "Contract",
    "Default",
    "Dtypes",
    "FormerName",
    "Formula",
    "FormulaFunction",
    "FunctionPath",
    "Input",
    "Interface",
    "Meaning",
    "Module",
    "Op",
    "Output",
    "Package",
    "PackageOptions",
    "Parameter",
    "Plain",
    "Result",
    "Role",
    "ShapeRule",
    "Slot",
    "SlotKind",
    "ValueKind",
]
