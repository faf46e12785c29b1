"""Every op through a save and a load."""

import pytest

import ndops
from tests.oracle.models import graph_of
from tests.support.samples import assert_same_results, each_op, samples_of


@each_op()
@pytest.mark.filterwarnings("ignore:node .* Java")
def test_it_comes_back_as_it_was(name, tmp_path):
    for op in samples_of(name):
        graph, feeds, outputs = graph_of(op)
        graph.save(tmp_path / "graph.fb")
        loaded = ndops.Graph.load(tmp_path / "graph.fb")
        assert loaded.summary() == graph.summary()
        assert [type(loaded[each].op) for each in outputs] == [type(op)] * len(outputs)
        assert_same_results(*(list(each.run(feeds, outputs).values()) for each in (loaded, graph)))
