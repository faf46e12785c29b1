"""Compile nodes into Python source, with an `if` for each Cond and a `while` for each While.

The source holds only numbered names and the schema's parameter names, and never a user's text.
Every value reaches it through the function's globals.

Each computed value is a local variable, which is deleted after its last use. A stretch of nodes
*owns* the values that it must delete. It owns those that it computes. A branch also owns the values
whose last use is its Cond. A loop's body owns the loop's variables, but not the values that it
reads from outside.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from ..ir.error_locations import failure_at
from ..ir.nodes import Node
from ..ir.structural_ops import ABSENT, BuiltIn, Cond, While
from ..ir.variable import Variable
from ..kernels.numerics.precision import for_wide_dtypes
from ..ops import eager_execution
from ..ops import op as ops
from ..ops.definition_calls import run_definition
from ..ops.op import Op
from ..optimizing.passes import Draft, Fused
from ..optimizing.rewritable_nodes import conversion_of, is_settled
from ..signature import binding
from ..signature.descriptor import Parameter
from ..signature.kernel_functions import takes_in_order
from ..transforms.pruning import head_and_rest, needs
from ..values.specs import TensorListSpec
from ..values.types import DType
from . import plan_helpers
from .profiling import Stopwatch
from .size_cache import SizeCache, SizeSources

_LastUse = Mapping[Variable, Node | None]
"""The node that reads a value last, or None if the value must be kept."""


class Compiler:
    """Writes `run(fed, arrays, draw)`, which takes the feeds, the weights and the run's number."""

    def __init__(
        self,
        draft: Draft,
        placeholders: Sequence[Variable],
        weights: Iterable[Variable],
        count: int,
        stopwatch: Stopwatch | None = None,
    ) -> None:
        """`placeholders` and `weights` are the user's. The first `count` roots are returned."""
        self.globals: dict[str, object] = {}
        self.blamed: list[Node | None] = []
        """For each line, the user's node that it computes."""
        self._lines: list[str] = []
        self._names: dict[int, str] = {}
        self._places: dict[Variable, str] = {}
        self._feeds = {placeholder.serial: at for at, placeholder in enumerate(placeholders)}
        self._weights = {weight.serial: weight for weight in weights}
        self._needed, outputs = needs(draft.roots), draft.roots[:count]
        self._outputs = set(outputs)
        self._program, self._stopwatch = draft.program, stopwatch
        self._indent = ""
        self._trips: list[str] = []
        self._sizes = SizeSources()
        self._shapes: dict[Variable, str] = {}
        """The local that holds a tensor's shape, which may outlast the tensor."""
        self._write("def run(fed, arrays, draw):", None)
        self._indent = " "
        for output in outputs:
            if output.block.node is not None:
                self._write(f"{self._place(output)} = {self._global(ABSENT)}", None)
        self._write_stretch(
            [node for block in draft.blocks for node in self._needed.of(block)], set(), ()
        )
        self._write(f"return {self._tuple(outputs)}", None)
        self.source = "\n".join(self._lines)

    def _write(self, statement: str, node: Node | None) -> None:
        self._lines.append(self._indent + statement)
        self.blamed.append(node and (node.original or node))

    @contextlib.contextmanager
    def _under(self, header: str, node: Node | None) -> Iterator[None]:
        """Write a line such as `else:`, and indent what is written inside the `with`."""
        self._write(header, node)
        self._indent += " "
        yield
        self._indent = self._indent[:-1]

    def _global(self, value: object) -> str:
        name = self._names.setdefault(id(value), f"g{len(self._names)}")
        self.globals[name] = value
        return name

    def _place(self, variable: Variable) -> str:
        if variable.kind == "output":
            return self._places.setdefault(variable, f"v{len(self._places)}")
        if variable.spec.value is not None:
            return self._global(variable.spec.value)
        if variable.kind == "placeholder":
            return f"fed[{self._feeds[variable.serial]}]"
        return f"arrays[{self._global(self._weights[variable.serial])}]"

    def _tuple(self, variables: Iterable[Variable]) -> str:
        return f"({''.join(f'{self._place(variable)}, ' for variable in variables)})"

    def _assign(self, targets: Sequence[Variable], values: Sequence[Variable], node: Node) -> None:
        self._write(f"{self._tuple(targets)} = {self._tuple(values)}", node)

    def _free(self, variables: Iterable[Variable], owned: set[Variable]) -> None:
        freed = [one for one in dict.fromkeys(variables) if one in owned]
        owned.difference_update(freed)
        if places := [self._place(one) for one in freed if one not in self._outputs]:
            self._write(f"del {', '.join(places)}", None)

    def _write_stretch(
        self, nodes: Sequence[Node], owned: set[Variable], kept: Collection[Variable]
    ) -> None:
        """Write nodes in order. Afterwards `owned` holds just those of `kept` that it must free."""
        last_use: dict[Variable, Node | None] = {
            variable: node for node in nodes for variable in node.inputs
        }
        last_use |= dict.fromkeys(kept)
        self._free([variable for variable in owned if variable not in last_use], owned)
        for rests_on_sizes, group in itertools.groupby(nodes, self._sizes.add):
            (self._write_cached if rests_on_sizes else self._write_nodes)(
                list(group), owned, last_use
            )

    def _write_cached(
        self, nodes: Sequence[Node], owned: set[Variable], last_use: _LastUse
    ) -> None:
        """Write nodes that depend only on sizes, so that they run only when the sizes are new."""
        members, made = set(nodes), [output for node in nodes for output in node.outputs]
        results = [
            x for x in made if x in self._outputs or last_use.get(x, nodes[0]) not in members
        ]
        for node in nodes:
            for x in self._sizes.measured_by(node):
                name = self._shapes.setdefault(x, f"shape{len(self._shapes)}")
                self._write(f"{name} = {self._place(x)}.shape", node)
        key = f"({''.join(f'{self._shapes[x]}, ' for x in self._sizes.of(made))})"
        cache = self._global(SizeCache())
        with self._under(f"if (known := {cache}.get({key})) is None:", None):
            self._write_nodes(nodes, set(), last_use)
            self._write(f"known = {cache}.keep({key}, {self._tuple(results)})", None)
        self._write(f"{self._tuple(results)} = known; del known", None)
        owned.update(results)
        self._free([x for node in nodes for x in node.inputs if last_use[x] in members], owned)

    def _write_nodes(self, nodes: Sequence[Node], owned: set[Variable], last_use: _LastUse) -> None:
        for node in nodes:
            dying = [one for one in node.inputs if last_use[one] is node and one in owned]
            if isinstance(node.op, Cond):
                made = self._cond(node, node.op, dying)
                owned.difference_update(dying)
            elif isinstance(node.op, While):
                made = self._loop(node, node.op, dying, owned)
            else:
                made = node.outputs
                targets = ", ".join(map(self._place, made))
                self._write(f"{targets} = {self._expression(node)}", node)
            owned.update(made)
            self._free([*dying, *(output for output in made if output not in last_use)], owned)

    def _test(self, predicate: Variable) -> str:
        place = self._place(predicate)
        return (
            place
            if predicate.shape == ()
            else f"{self._global(plan_helpers.as_condition)}({place})"
        )

    def _cond(self, node: Node, op: Cond, dying: Sequence[Variable]) -> Sequence[Variable]:
        kept = [at for at, output in enumerate(node.outputs) if output in self._needed.values]
        outputs = [node.outputs[at] for at in kept]
        headers = f"if {self._test(op['predicate'])}:", "else:"
        for block, header in zip(node.blocks, headers, strict=True):
            results, owned = [block.results[at] for at in kept], set(dying)
            with self._under(header, node):
                self._write_stretch(self._needed.of(block), owned, results)
                self._assign(outputs, results, node)
                self._free(results, owned)
        return outputs

    def _loop(
        self, node: Node, op: While, dying: Sequence[Variable], outer: set[Variable]
    ) -> Sequence[Variable]:
        (block,), carried = node.blocks, self._needed.carried(node)
        parameters = [block.parameters[at] for at in carried]
        following = [block.results[at + 1] for at in carried]
        self._assign(parameters, [op["initial"][at] for at in carried], node)
        captured = set(block.captures())
        self._free([variable for variable in dying if variable not in captured], outer)
        counter = f"trip{len(self._trips)}"
        self._trips.append(self._place(parameters[0]) if op["counts_down"] else counter)
        # A gradient's loop counts down, and random nodes need its counter to repeat their draws.
        kept = [*following, *parameters[:1]] if op["counts_down"] else following
        head, rest = head_and_rest(self._needed.of(block), block)
        later = [variable for later_node in rest for variable in later_node.inputs]
        owned: set[Variable] = set()

        self._write(f"{counter} = 0", node)
        with self._under("while True:", node):
            self._write_stretch(head, owned, [block.results[0], *later, *kept])
            with self._under(f"if not {self._test(block.results[0])}:", node):
                self._free(list(owned), set(owned))
                self._write("break", node)
            owned.update(parameters)
            self._write_stretch(rest, owned, kept)
            self._assign(parameters, following, node)
            self._free(following, owned - set(parameters))
            self._write(f"{counter} += 1", node)

        self._trips.pop()
        outputs = [node.outputs[at] for at in carried]
        self._assign(outputs, parameters, node)
        self._free(parameters, set(parameters))
        return outputs

    def _expression(self, node: Node) -> str:
        try:
            call = self._call(node)
        except Exception as error:
            raise failure_at(node.original or node, error) from None
        if self._stopwatch is None:
            return call
        watch = self._global(self._stopwatch)
        return f"{watch}.stop({self._global(node)}, {watch}.start(), {call})"

    def _call(self, node: Node) -> str:
        if isinstance(node.op, Fused):
            inputs = (
                self._place(one) if isinstance(one, Variable) else self._global(one)
                for one in node.op["inputs"]
            )
            return f"{self._global(node.op['function'])}({', '.join(inputs)})"
        op = node.op if ops.overrides(node.op, "compute") else node.call
        given = ops.arguments_of(op)
        shared = binding.operand_dtypes(op.descriptor, given)
        values = {
            name: self._argument(parameter, given[name], shared.get(name))
            for parameter in op.descriptor.parameters
            if (name := parameter.name) in given
        }
        arguments = ", ".join(f"{name}={value}" for name, value in values.items())
        first = "[0]" if len(node.outputs) == 1 else ""
        is_overridden = ops.overrides(op, "compute") or ops.overrides(node.op, "output_specs")
        if is_overridden or not ops.is_from_catalogue(op):
            if op is node.op and eager_execution.is_plain_definition(op):
                compute = functools.partial(run_definition, ops.generated_class(op))
            else:
                own = node.original or node  # a copy lacks the attributes of the user's op
                method = (own.op if op is node.op else own.call).compute
                compute = functools.partial(
                    plan_helpers.run_read_only, _with_contract_check(op, method)
                )
            specs = [output.spec for output in node.outputs]
            checked = functools.partial(eager_execution.check_results, node.call.descriptor, specs)
            return f"{self._global(checked)}({self._global(compute)}({arguments})){first}"
        kernel = op.descriptor.kernel or op.compute
        if all(x.dtype.itemsize > 2 for x in (*node.inputs, *node.outputs)):
            kernel = for_wide_dtypes(kernel)
        if op.descriptor.contract and not is_settled(op):  # the check passes keywords
            kernel = _with_contract_check(op, op.compute if op.descriptor.named_kernel else kernel)
        if takes_in_order(kernel, tuple(values)):  # which is quicker, and all that a ufunc takes
            arguments = ", ".join(values.values())
        call = f"{self._global(kernel)}({arguments})"
        is_several = not op.descriptor.gives_one_value
        if isinstance(op, BuiltIn):
            return call + first if is_several else call
        if is_several:
            return f"{self._global(plan_helpers.present_results)}({call}){first}"
        (output,) = node.outputs
        may_be_scalar = not output.shape and not isinstance(output.spec, TensorListSpec)
        return f"{self._global(np.asarray)}({call})" if may_be_scalar else call

    def _argument(self, parameter: Parameter, value: object, shared: DType | None) -> str:
        if parameter.kind == "seed":
            # Draw 0 gives the numbers that the seed gives on arrays.
            draw = "draw" if self._program.draws_afresh(value) else "0"
            key = ", ".join([self._global(value), draw, *self._trips])
            return f"{self._global(plan_helpers.random_generator)}({key})"
        if type(value) is tuple and (
            parameter.is_tensors or any(isinstance(member, Variable) for member in value)
        ):
            items = "".join(f"{self._argument(parameter, member, shared)}, " for member in value)
            return f"[{items}]" if parameter.is_tensors else f"({items})"
        if not isinstance(value, Variable):
            is_raw = parameter.kind == "raw"
            return self._global(value if is_raw else binding.kernel_value(parameter, value, shared))
        if parameter.kind in ("raw", "tensor_list"):
            return self._place(value)
        if parameter.kind != "tensor":
            if value.spec.value is not None:
                return self._global(binding.option_from_tensor(parameter, value.spec.value))
            read = functools.partial(binding.option_from_tensor, parameter)
            return f"{self._global(read)}({self._place(value)})"
        _, convert = conversion_of(parameter, value, shared)
        return f"{self._global(convert)}({self._place(value)})" if convert else self._place(value)


def _with_contract_check(op: Op, compute: Callable[..., object]) -> Callable[..., object]:
    if op.descriptor.contract is None or is_settled(op):
        return compute
    return functools.partial(plan_helpers.run_with_contract_check, op.descriptor.contract, compute)
