"""The translator of formulas takes an output for a float unless the schema says otherwise."""

import ndops
from ndops_runtime.ops.op import by_output
from ndops_runtime.values.dtypes import is_float
from tests.support.samples import each_op, samples_of


def members(value):
    return [] if value is None else list(value) if isinstance(value, (list, tuple)) else [value]


def has_only_floats(op):
    tensors = [parameter for parameter in op.descriptor.parameters if parameter.kind == "tensor"]
    discrete = [
        one for one in tensors if one.dtypes in ("indices", "integers", "booleans", "strings")
    ]
    if discrete and len(op.descriptor.outputs) > 1:
        return False
    data = [x for one in tensors if one not in discrete for x in members(op.arguments[one.name])]
    names_dtype = any(
        parameter.kind == "dtype" and op.arguments[parameter.name] != parameter.default
        for parameter in op.descriptor.parameters
    )
    return data and not names_dtype and all(is_float(member.dtype) for member in data)


@each_op()
def test_an_output_that_floats_do_not_make_a_float_states_its_dtype(name):
    for op in filter(has_only_floats, samples_of(name)):
        for output, value in zip(
            op.descriptor.outputs, by_output(op, ndops.execute(op)), strict=True
        ):
            for member in members(value):
                is_stated = output.dtype or output.is_tensor_list
                assert is_stated or is_float(member.dtype), f"{output.name} is {member.dtype}"
