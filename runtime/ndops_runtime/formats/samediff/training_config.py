"""A graph's optimizer and its state, as ND4J's TrainingConfig and UpdaterState."""

from __future__ import annotations

import dataclasses
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from ...core.variable import Variable
from ...training import optimizers
from ...training.fitting import Progress, progress_of
from ...training.optimizers import Optimizer
from ..model import Model
from .arrays import read_array, write_array
from .tables import Record

_PACKAGE = "org.nd4j.linalg.learning.config."
_JAVA_NAMES = {"SGD": "Sgd", "Momentum": "Nesterovs", "RMSProp": "RmsProp"}
_JAVA_KEYS = {"decay": "rmsDecay"}


def _classes() -> dict[str, Any]:
    own = (
        each
        for each in vars(optimizers).values()
        if isinstance(each, type) and issubclass(each, Optimizer)
    )
    return {
        _PACKAGE + _JAVA_NAMES.get(each.__name__, each.__name__): each
        for each in own
        if dataclasses.is_dataclass(each)
    }


def _keys(cls: Any) -> dict[str, str]:
    """The JSON key of each of an optimizer's settings."""
    names = (field.name for field in dataclasses.fields(cls))
    return {
        name: _JAVA_KEYS.get(name) or re.sub("_(.)", lambda each: each[1].upper(), name)
        for name in names
    }


def _progress_in(text: str) -> Progress:
    config = json.loads(text)
    updater = config.get("updater") or {}
    cls, optimizer = _classes().get(updater.get("@class", "")), None
    if cls is not None and not any(
        value for key, value in updater.items() if key.endswith("Schedule")
    ):
        optimizer = cls(
            **{name: float(updater[key]) for name, key in _keys(cls).items() if key in updater}
        )
    return Progress(
        optimizer, int(config.get("iterationCount", 0)), int(config.get("epochCount", 0))
    )


def read_training(model: Model, record: Record, variables: Mapping[str, Variable]) -> None:
    if not record.get("trainingConfig"):
        return
    states = {}
    for entry in record.get("updaterState", ()):
        weight = variables[entry["paramName"]]
        pairs = zip(
            entry.get("updaterStateKeys", ()), entry.get("updaterStateValues", ()), strict=True
        )
        states[weight] = {
            key: read_array(array).reshape(model.program.state.arrays[weight].shape)
            for key, array in pairs
        }
    progress = _progress_in(record["trainingConfig"])._replace(states=states)
    model.program.state = model.program.state._replace(progress=progress)
    model.leftovers["trainingConfig"] = record["trainingConfig"]


def training_fields(model: Model) -> Record:
    progress, kept = progress_of(model.program), model.leftovers.get("trainingConfig")
    if kept is None and progress.optimizer is None:
        return {}
    text = kept if kept and _progress_in(kept)[:3] == progress[:3] else _config_text(model, kept)
    if text is None:
        return {}
    states = [
        {
            "paramName": weight.name,
            "updaterStateKeys": list(state),
            "updaterStateValues": list(map(write_array, state.values())),
        }
        for weight, state in progress.states.items()
    ]
    return {"trainingConfig": text, "updaterState": states}


def _config_text(model: Model, kept: str | None) -> str | None:
    optimizer, iteration, epoch, _ = progress_of(model.program)
    java_class = next((name for name, cls in _classes().items() if type(optimizer) is cls), None)
    if java_class is None:
        warnings.warn(
            f"the optimizer {type(optimizer).__name__} is not saved, since ND4J has none like it",
            stacklevel=5,
        )
        return None
    inputs = [value.name for value in model.program.named() if value.kind == "placeholder"]
    # Java feeds a MultiDataSet's features to these in order; which are labels, we cannot know.
    fresh = {
        "regularization": [],
        "minimize": True,
        "dataSetFeatureMapping": inputs,
        "dataSetLabelMapping": [],
    }
    settings = {key: getattr(optimizer, name) for name, key in _keys(optimizer).items()}
    changes = {
        "updater": {"@class": java_class, **settings},
        "lossVariables": [loss.name for loss in model.program.losses],
        "iterationCount": iteration,
        "epochCount": epoch,
    }
    return json.dumps((json.loads(kept) if kept else fresh) | changes, default=float)
