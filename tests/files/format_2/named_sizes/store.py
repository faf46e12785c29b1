"""Made the files beside it, with ndops 0.1, in which the name of a size was only a label."""

import pickle
from pathlib import Path

import ndops

g = ndops.Graph()
(g.placeholder("p", ("n",)) - g.placeholder("t", ("n",))).sum().rename("loss")
assert g.run({"p": [1, 2, 3], "t": [1]})["loss"] == 3
g.save("graph.fb")
Path("graph.pickle").write_bytes(pickle.dumps(g))
