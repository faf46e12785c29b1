"""A custom op stays itself through a file."""

import numpy as np
import pytest

from ndops import Graph, GraphError, UnknownOpError, ops
from tests.support.schemas import ACME, ACME_KERNELS, ROLL

SCRIPT = """
import numpy as np
import ndops
from ndops import math, ops


class TenfoldGather(ops.Gather):
    def do_diff(self, grads):
        return {"x": super().do_diff(grads)["x"] * 10}


def build():
    graph = ndops.Graph()
    picked = TenfoldGather(graph.variable("w", np.zeros(2)), [0]).output_variable()
    math.reduce_sum(picked.rename("picked")).rename("loss")
    return graph


def step(graph):
    graph.fit([{}], loss="loss", optimizer=ndops.optimizers.SGD(1.0))
    print(graph["w"].value.tolist())


if __name__ == "__main__":
    graph = build()
    step(graph)
    graph.save("graph.fb")
"""
NEXT_PROGRAM = """
import ndops, training
loaded = ndops.Graph.load("graph.fb")
training.step(loaded)
fresh = training.build()
fresh.copy_weights_from(loaded)
training.step(fresh)
"""


def test_train_save_load_copy_and_train_on(project):
    assert project.python(project.write("training.py", SCRIPT)).stdout == "[-10.0, 0.0]\n"
    assert project.python("-c", NEXT_PROGRAM).stdout == "[-20.0, 0.0]\n[-30.0, 0.0]\n"

    # This process could import training.py, and must not.
    with pytest.raises(UnknownOpError, match=r"node 'picked'.*'TenfoldGather'.*stock_fallback"):
        Graph.load("graph.fb")
    assert type(Graph.load("graph.fb", stock_fallback=True)["picked"].op) is ops.Gather
    other = type("Other", (ops.Gather,), {})
    assert type(Graph.load("graph.fb", custom_ops={"TenfoldGather": other})["picked"].op) is other
    assert "TenfoldGather" in project.ndops("show", "graph.fb")


def graph_with(make):
    graph = Graph()
    make(graph.variable("w", [1.0])).output_variable().rename("y")
    return graph


def test_an_overridden_compute_warns_and_has_no_fallback(project, monkeypatch):
    class Shifted(ops.Exp):
        def compute(self, x):
            return x + 1

    with pytest.warns(UserWarning, match="node 'y': Java cannot load it, since Shifted.compute"):
        graph_with(Shifted).save("graph.fb")
    assert Graph.load("graph.fb").run()["y"] == 2
    monkeypatch.setattr("ndops_runtime.ops.registry._custom", {})
    with pytest.raises(UnknownOpError):
        Graph.load("graph.fb", stock_fallback=True)


def test_state_needs_a_config(project):
    class Stateful(ops.Exp):
        def __init__(self, x, factor=3):
            super().__init__(x)
            self.factor = factor

    class Configured(Stateful):
        def get_config(self):
            return {"factor": self.factor}

        @classmethod
        def from_config(cls, config, **arguments):
            return cls(**arguments, **config)

    with pytest.raises(GraphError, match=r"node 'y': Stateful holds factor.*get_config"):
        graph_with(Stateful).save("graph.fb")
    graph_with(lambda w: Configured(w, 7)).save("graph.fb")
    assert Graph.load("graph.fb")["y"].op.factor == 7


def test_two_classes_with_one_id_are_refused_when_a_file_names_it(project):
    class First(ops.Exp, custom_id="tests.twin"):
        pass

    class Second(ops.Exp, custom_id="tests.twin"):
        pass

    graph_with(First).save("graph.fb")
    with pytest.raises(UnknownOpError, match=r"both .*First and .*Second"):
        Graph.load("graph.fb")


def test_a_generated_op_is_found_under_another_folder_and_a_former_name(project):
    project.write(
        "acme_kernels.py",
        ACME_KERNELS + "\ndef stanh(x, height):\n    return scaled_tanh(x, height)\n",
    )
    acme = project.load(ACME)
    with pytest.warns(UserWarning, match="none of ND4J's ops"):
        graph_with(lambda w: acme.ops.ScaledTanh(w, scale=2)).save("graph.fb")
    renamed = ACME.replace('name: "scaled_tanh"', 'name: "stanh" formerName: "scaled_tanh"')
    project.write(
        "new.pbtxt", renamed.replace('name: "scale"', 'name: "height" formerName: "scale"')
    )
    project.ndops("generate", "new.pbtxt", "-o", "moved")
    moved = project.load(name="moved")
    with pytest.warns(DeprecationWarning):
        graph = Graph.load("graph.fb")
    assert (type(graph["y"].op), graph.run()["y"]) == (moved.ops.Stanh, 2 * np.tanh(1))


def test_a_linked_op_stays_itself_or_falls_back(project):
    linked = project.load(ROLL)
    graph_with(lambda w: linked.ops.Roll(w, shift=1)).save("graph.fb")
    assert type(Graph.load("graph.fb")["y"].op) is linked.ops.Roll
    project.forget()
    assert Graph.load("graph.fb", stock_fallback=True)["y"].op.i_args == (1,)


@pytest.mark.parametrize(
    ("custom_id", "rebuild"),
    [
        ("tests.by_name", lambda cls, config, x: cls(x, **config)),
        ("tests.by_dict", lambda cls, config, arguments: cls(**arguments, **config)),
        ("tests.by_config", lambda cls, config: cls(0.0, **config)),
        ("tests.by_position", lambda cls, config, arguments, /: cls(**arguments, **config)),
        ("tests.config_named_x", lambda cls, x: cls(0.0, **x)),
        ("tests.config_named_arguments", lambda cls, arguments: cls(0.0, **arguments)),
    ],
)
def test_from_config_is_given_the_arguments_that_it_asks_for(project, custom_id, rebuild):
    class Configured(ops.Exp, custom_id=custom_id):
        from_config = classmethod(rebuild)

        def __init__(self, x, factor):
            super().__init__(x)
            self.factor = factor

        def get_config(self):
            return {"factor": self.factor}

    graph_with(lambda w: Configured(w, 7)).save("graph.fb")
    loaded = Graph.load("graph.fb")
    assert loaded["y"].op.factor == 7
    assert loaded["y"].op.arguments["x"] is loaded["w"]
