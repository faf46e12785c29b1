"""Each function from ND4J's own files gives what the route by slots gives."""

import numpy as np
from test_linked_parameters import calls_of, keywords_of, linked
from test_real_schemas import package  # noqa: F401

from tests.oracle.calls import agreed, op_from
from tests.support.linked_routes import disagreement, drawn_call


def test_each_function_agrees_with_its_slots(package):  # noqa: F811
    rng, failures, computed = np.random.default_rng(0), [], 0
    for cls, _ in linked(package):
        target = cls.descriptor.links_to
        recorded = [op_from(call | {"op": cls.op_name}, package) for call in agreed(target)[:4]]
        starts = [op.arguments for op in recorded]
        starts += [keywords_of(cls, call) for call in calls_of(target)[:2]]
        for turn in range(30):
            args, kwargs = drawn_call(cls, starts[turn % len(starts)], rng)
            failure, has_result = disagreement(package, cls, args, kwargs)
            failures += [failure] if failure else []
            computed += has_result
    assert not failures, "\n".join(failures[:20])
    assert computed > 8000
