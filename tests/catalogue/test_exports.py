"""Every op that can be exported gives its own values in onnxruntime."""

import itertools

import numpy as np
import pytest

import ndops
from ndops_runtime.testing.variants import on_placeholders, tensors_of
from tests.support.exports import EXPORT_LIMITS, assert_same_values, is_exported, run_model
from tests.support.samples import each_op, is_random, samples_of, with_floats

# The samples of an op take turns, since each session of onnxruntime takes milliseconds.
VARIANTS = [
    (np.float32, "fixed shapes"),
    (np.float64, "all axes free"),
    (np.float32, "a free first axis"),
    (np.float64, "fixed shapes"),
    (np.float32, "all axes free"),
]


def variants_of(name):
    samples = samples_of(name)
    if len(samples) == 1:  # it takes two turns, so that both dtypes are tried
        samples = samples * 2
    for op, (dtype, shapes) in zip(samples, itertools.cycle(VARIANTS), strict=False):
        op = with_floats(op, dtype)
        graph, feeds, symbolic = on_placeholders(op, shapes)
        try:
            outputs = graph.apply(symbolic)
        except ndops.OpError:  # the number of its outputs rests on a size
            graph, feeds, symbolic = on_placeholders(op)
            outputs = graph.apply(symbolic)
        if outputs:
            yield op, graph, feeds, outputs


@each_op()
def test_an_exported_op_gives_its_own_values(name):
    agreed = 0
    for op, graph, feeds, outputs in variants_of(name):
        if not is_exported(name):
            if feeds:  # or else the export computes it
                with pytest.raises(ndops.GraphError, match=f"'{outputs[0].name}' .*has no form"):
                    graph.to_onnx(outputs=outputs)
            return
        try:
            model = graph.to_onnx(outputs=outputs, opset=26 if name == "bitcast" else None)
        except ndops.GraphError:
            if name in EXPORT_LIMITS:
                continue
            raise
        exported, wanted = list(run_model(model, feeds).values()), ndops.execute(op)
        if is_random(op):
            assert [(x.shape, x.dtype) for x in exported] == [(x.shape, x.dtype) for x in wanted]
        else:
            floats = [x for x in (*wanted, *(x for x, _ in tensors_of(op))) if x.dtype.kind == "f"]
            is_double = all(x.dtype == np.float64 for x in floats)
            assert_same_values(exported, wanted, 1e-10 if is_double else 2e-5)
        agreed += 1
    assert agreed
