import numpy as np
import pytest

import ndops
from ndops import legacy
from tests.support.draws import Draws

DTYPES = {
    "to_double": np.float64,
    "to_float32": np.float32,
    "to_float16": np.float16,
    "to_int32": np.int32,
    "to_int64": np.int64,
    "to_uint32": np.uint32,
    "to_uint64": np.uint64,
}
ND4J_CANNOT_RUN = dict.fromkeys(
    ["to_uint32", "to_uint64"],
    (
        "ND4J declares a signed output type for this op, and so refuses the unsigned output"
        " that it asks for."
    ),
)


def samples():
    for name in DTYPES:
        draw, op = Draws(name), ndops.op_class(name)
        yield op(draw.uniform(0, 5, 2, 3))
        yield op(draw.integers(0, 99, 4, dtype=np.int64))
        yield op(draw.booleans(2, 1, 2))


@pytest.mark.parametrize(("name", "dtype"), DTYPES.items())
def test_values_and_dtype(name, dtype):
    result = getattr(legacy, name)([0.75, 2.5, 7])
    assert result.dtype == dtype
    assert result.tolist() == ([0, 2, 7] if "int" in name else [0.75, 2.5, 7])
