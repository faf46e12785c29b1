"""Derivatives as a graph gives them."""

import numpy as np

import ndops


def gradient(function, x):
    """Of the sum of `function(x)`."""
    graph = ndops.Graph()
    return graph.gradients({}, function(graph.variable("x", np.asarray(x))), ["x"])["x"]


def change_of_gradient(function, x, direction):
    """The Hessian of that sum, times `direction`."""

    def slope_along(variable):
        return variable.graph.gradient_variables(function(variable), ["x"])["x"] * direction

    return gradient(slope_along, x)
