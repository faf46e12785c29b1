"""A definition gives what its op's kernel does, also where only a run can tell the sizes."""

import pytest

import ndops
from tests.support.definitions import by_definition
from tests.support.samples import assert_same_results, is_random, samples_of

DEFINED = [name for name in ndops.op_names() if ndops.op_class(name).descriptor.definition]


@pytest.mark.parametrize("name", [name for name in DEFINED if not is_random(ndops.op_class(name))])
def test_definition_with_free_sizes(name):
    for op in samples_of(name):
        assert_same_results(by_definition(op), ndops.execute(op), tolerance=1e-4)
