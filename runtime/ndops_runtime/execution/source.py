"""Compile ops into straight-line Python.

The source holds only our own numbered names and the schema's parameter names. Every
value reaches it through the function's globals.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import calls
from ..core.op import Op
from ..core.variable import Variable
from ..errors import OpError
from ..graph.kept import KeptOp
from ..signature import binding
from ..signature.binding import is_variable, variables_in
from ..signature.descriptor import Parameter
from ..values import dtypes
from ..values.arrays import conformed, read_only
from ..values.specs import TensorListSpec
from ..values.types import Array, DType, Generator, TensorList


def at_node(op: Op, error: Exception) -> Exception:
    """The error, naming the node at which it arose."""
    name = op._outputs[0].name if op._outputs else op.op_name
    explained = op._explain(error)
    if isinstance(explained, OpError):
        return type(explained)(f"node {name!r}: {explained}")
    error.add_note(f"at node {name!r} ({type(op).__name__})")
    return error


class Writer:
    def __init__(
        self, placeholders: Sequence[Variable], ops: Sequence[Op], outputs: Sequence[Variable]
    ) -> None:
        self.globals: dict[str, Any] = {}
        self.is_random = False
        self._names: dict[int, str] = {}
        self._places = {each: f"fed[{at}]" for at, each in enumerate(placeholders)}
        self._free: list[str] = []
        self._registers = 0
        self._last_use = {each: op for op in ops for each in variables_in(op._arguments)}
        self._kept = set(outputs)
        self.lines = self._body(ops)
        """Each statement, with the op that is to blame if it fails."""
        results = "".join(f"{self._place(each)}, " for each in outputs)
        statements = [statement for statement, _ in self.lines]
        self.source = "\n ".join(["def run(fed, draw):", *statements, f"return ({results})"])

    def _body(self, ops: Sequence[Op]) -> list[tuple[str, Op]]:
        return [(self._statement(op), op) for op in ops]

    def _global(self, value: Any) -> str:
        name = self._names.setdefault(id(value), f"g{len(self._names)}")
        self.globals[name] = value
        return name

    def _place(self, variable: Variable) -> str:
        # A variable's array is replaced as it trains, so it is looked up on each run.
        return self._places.get(variable) or f"{self._global(variable)}._value"

    def _statement(self, op: Op) -> str:
        """Assign the op's outputs, to the registers of values that are no longer needed."""
        outputs = op._outputs or ()
        try:
            expression = self._expression(op, outputs)
        except Exception as error:
            raise at_node(op, error) from None
        inputs = dict.fromkeys(variables_in(op._arguments))
        dying = [
            self._places[each]
            for each in inputs
            if each._op is not None and self._last_use[each] is op and each not in self._kept
        ]
        for output in outputs:
            if not dying and not self._free:
                self._free.append(f"r{self._registers}")
                self._registers += 1
            self._places[output] = (dying or self._free).pop()
        dying += [
            self._places[each]
            for each in outputs
            if each not in self._last_use and each not in self._kept
        ]
        self._free += dying
        targets = ", ".join(self._places[output] for output in outputs)
        return f"{targets} = {expression}" + "".join(f"; del {register}" for register in dying)

    def _expression(self, node: Op, outputs: Sequence[Variable]) -> str:
        if isinstance(node, KeptOp):
            inputs = "".join(f"{self._place(each)}, " for each in node._arguments["inputs"])
            return f"{self._global(node.runner())}({inputs}){'[0]' * (len(outputs) == 1)}"
        op: Any = node if node._overrides("compute") else node._declared()
        shared = binding.operand_dtypes(op.descriptor, op._arguments)
        arguments = ", ".join(
            f"{name}={self._argument(parameter, op._arguments[name], shared.get(name))}"
            for parameter in op.descriptor.parameters
            if (name := parameter.name) in op._arguments
        )
        first = "[0]" * (len(outputs) == 1)
        is_trusted = op._generated_class().custom_id is None and not node._overrides("output_specs")
        if op._overrides("compute") or not is_trusted:
            call = f"{self._global(_guarded)}({self._global(op.compute)}, {arguments})"
            return f"{self._global(_checked)}({self._global(node)}, {call}){first}"
        call = f"{self._global(getattr(op.descriptor.kernels, op.function_name))}({arguments})"
        if len(op.descriptor.outputs) > 1 or op.descriptor.outputs[0].many:
            return f"{self._global(_present)}({call}){first}"
        may_be_scalar = not outputs[0].shape and not isinstance(outputs[0].spec, TensorListSpec)
        return f"{self._global(np.asarray)}({call})" if may_be_scalar else call

    def _argument(self, parameter: Parameter, value: Any, shared: DType | None) -> str:
        if parameter.kind == "seed":
            self.is_random = True
            return f"{self._global(_generator)}({self._global(value)}, draw)"
        if isinstance(value, tuple) and (parameter.is_tensors or any(map(is_variable, value))):
            items = "".join(
                f"{self._argument(parameter._replace(many=False), each, shared)}, "
                for each in value
            )
            return f"[{items}]" if parameter.is_tensors else f"({items})"
        if parameter.kind == "raw":
            return self._place(value) if is_variable(value) else self._global(value)
        if not is_variable(value):
            return self._global(binding.kernel_value(parameter, value, shared))
        if parameter.kind == "tensor_list":
            return self._place(value)
        if parameter.kind != "tensor":
            if value.spec.value is not None:
                return self._global(binding.option_from_tensor(parameter, value.spec.value))
            read = functools.partial(binding.option_from_tensor, parameter)
            return f"{self._global(read)}({self._place(value)})"
        if value.dtype == (
            dtypes.admitted(value.dtype, parameter.dtypes) if shared is None else shared
        ):
            return self._place(value)
        convert = functools.partial(binding.kernel_value, parameter, shared=shared)
        return f"{self._global(convert)}({self._place(value)})"


def _generator(seed: int, draw: int) -> Generator:
    """Nodes with one seed draw alike within a run, so a gradient can repeat a random mask."""
    return np.random.default_rng([seed % 2**64, draw])


def _present(results: Sequence[Any]) -> list[Array]:
    return [np.asarray(each) for each in results if each is not None]


def _guarded(compute: Callable[..., Any], /, **arguments: Any) -> Any:
    """Keep a user's kernel from changing arrays that other nodes read too."""
    return compute(**{name: _protected(value) for name, value in arguments.items()})


def _protected(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_protected, value))
    return read_only(value) if isinstance(value, np.ndarray) else value


def _checked(op: Op, result: Any) -> list[Any]:
    """Hold a user's kernel to the specs that later nodes were built on."""
    results, outputs = calls.flatten(op, result), op._outputs or ()
    if len(results) != len(outputs):
        raise ValueError(
            f"the kernel gave {len(results)} outputs, where its specs promise {len(outputs)}"
        )
    return [
        value
        if isinstance(value, TensorList)
        else conformed(value, output.spec, f"{op.op_name}'s result does not fit its output_specs")
        for value, output in zip(results, outputs, strict=True)
    ]
