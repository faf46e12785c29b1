"""Run an op through its definition, in a graph that knows no size."""

import ndops
from ndops_runtime.formulas.expansion import expand_definition

from .samples import map_tensors


def by_definition(op):
    graph, feeds = ndops.Graph(seed=0), {}

    def placeholder(array, _):
        name = f"input {len(feeds)}"
        feeds[name] = array
        return graph.placeholder(name, (None,) * array.ndim, array.dtype)

    outputs = expand_definition(map_tensors(op, placeholder))
    found = graph.run(feeds, outputs)
    return [found[output.name] for output in outputs]
