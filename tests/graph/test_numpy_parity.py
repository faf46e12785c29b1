"""A Variable means by each subscript, method and operator what an ndarray does."""

from ndops import Graph, base


def test_a_variable_bound_keeps_the_other_sizes():
    graph = Graph()
    for shape, half in [((3, None, 8), 4), ((3, 5, None), None)]:
        x = graph.placeholder(f"x{half}", shape)
        assert x[..., : base.size_at(x, -1) // 2].shape == (*shape[:2], half)
