"""Each op's sample calls as graphs, those on which ND4J is known to differ too."""

import numpy as np

from ndops import base
from ndops_runtime.testing import variants
from tests.support.samples import samples_of

from .generating import Case, add_loss
from .sampler import Sampler

FORMS = ("fixed shapes", "all axes free", "options as tensors", "weights")


def _with_weights(op, sampler):
    def declared(array, parameter):
        is_weight = array.dtype in (np.float32, np.float64) and np.isfinite(array).all()
        declare = sampler.graph.variable if is_weight else sampler.graph.constant
        return declare(sampler.new_name(), array)

    return variants.map_tensors(op, declared)


def _case(label, op, form):
    s = Sampler(label)
    if form == "weights":
        op = _with_weights(op, s)
    elif form == "options as tensors":
        s.graph, s.feeds, op = variants.on_placeholders(op, options=True)
    else:
        s.graph, s.feeds, op = variants.on_placeholders(op, form)
    outputs = s.graph.apply(op)
    if variants.is_random(op):  # Java draws other numbers
        outputs = [base.zeros_like(x) if x.dtype.kind != "U" else x for x in outputs]
    values = s.graph.run(s.feeds, outputs)
    is_trained = form == "weights" and not variants.is_random(op)
    return Case(label, s.graph, s.feeds, values, add_loss(s, outputs, values) if is_trained else {})


def _suits(op, form):
    if form == "all axes free":  # save cannot know that a feed will be empty
        is_filled = all(array.size for array, _ in variants.tensors_of(op))
        return is_filled and not any(output.many for output in op.descriptor.outputs)
    if form == "weights":
        return not any(output.is_tensor_list for output in op.descriptor.outputs)
    return form == "fixed shapes" or variants.tensor_options(op)


def cases_of(name, forms=FORMS):
    for number, op in enumerate(samples_of(name)):
        for form in forms:
            if _suits(op, form):
                yield _case(f"{name} {number}, {form}", op, form)
