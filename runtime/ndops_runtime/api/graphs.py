"""The part of the API that loads on first use."""

from ..graph.graph import Graph
from ..testing.gradients import check_gradient
from ..training.optimizers import (
    SGD,
    AdaBelief,
    AdaDelta,
    AdaGrad,
    Adam,
    AdaMax,
    AMSGrad,
    Momentum,
    Nadam,
    Optimizer,
    RMSProp,
)

__all__ = [
    "AMSGrad",
    "AdaBelief",
    "AdaDelta",
    "AdaGrad",
    "AdaMax",
    "Adam",
    "Graph",
    "Momentum",
    "Nadam",
    "Optimizer",
    "RMSProp",
    "SGD",
    "check_gradient",
]
