"""How the files in this folder were made. It is a record, and is never run again."""

import pickle
from pathlib import Path

import numpy as np

import ndops
from ndops import kernel_tools, lists, nn

g = ndops.Graph()
w = g.variable("w", np.array([[1.0, 2.0], [3.0, 4.0]]))
loss = (lists.stack_list(lists.unstack_list(w)) * w).sum()
objects = {
    "tools": {name: getattr(kernel_tools, name) for name in kernel_tools.__all__},
    "descriptor": ndops.ops.Roll.descriptor,
    "execute": ndops.execute,
    "builder": ndops.DynamicCustomOp.builder("add").add_inputs(np.ones(2), np.ones(2)),
    "list_gradient": g.gradient_variables(loss)["w"],
    "variables": g.variables,
    "top_k": nn.top_k(np.array([1.0, 3.0, 2.0]), k=2),
}
Path("objects.pickle").write_bytes(pickle.dumps(objects))
