"""The part of the API that loads on first use."""

from ..graph.graph import Graph
from ..graph.traced_functions import function
from ..graph.value_and_grad import value_and_grad
from ..training.callbacks import Checkpoint, EarlyStopping
from ..training.fitting import History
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
from ..training.schedules import (
    CosineSchedule,
    CycleSchedule,
    ExponentialSchedule,
    InverseSchedule,
    MapSchedule,
    PolySchedule,
    RampSchedule,
    Schedule,
    SigmoidSchedule,
    StepSchedule,
)
from .bridges import to_jax, to_torch

__all__ = [
    "SGD",
    "AMSGrad",
    "AdaBelief",
    "AdaDelta",
    "AdaGrad",
    "AdaMax",
    "Adam",
    "Checkpoint",
    "CosineSchedule",
    "CycleSchedule",
    "EarlyStopping",
    "ExponentialSchedule",
    "Graph",
    "History",
    "InverseSchedule",
    "MapSchedule",
    "Momentum",
    "Nadam",
    "Optimizer",
    "PolySchedule",
    "RMSProp",
    "RampSchedule",
    "Schedule",
    "SigmoidSchedule",
    "StepSchedule",
    "function",
    "to_jax",
    "to_torch",
    "value_and_grad",
]
