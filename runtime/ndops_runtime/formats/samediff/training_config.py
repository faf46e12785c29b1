"""A graph's optimizer and its state, as ND4J's TrainingConfig and UpdaterState."""

from __future__ import annotations

import json
from collections.abc import Mapping

from ...errors import BAD_CALL
from ...ir.variable import Variable
from ...training.optimizers import Updater
from ...training.progress import Progress, progress_of
from ..model import Model
from .arrays import read_array, write_array
from .tables import Record
from .training_json import (
    JavaConfig,
    Json,
    from_own_json,
    is_data,
    is_own,
    own_json,
    read_optimizer,
)

_NAME_LISTS = [f"dataSet{role}Mapping" for role in ("Feature", "Label", "FeatureMask", "LabelMask")]


def _progress_in(config: Json) -> Progress:
    optimizer: Updater | None
    try:  # Java skips the key "ndops", and drops it when it saves
        optimizer = from_own_json(config["ndops"]) if "ndops" in config else read_optimizer(config)
    except (*BAD_CALL, KeyError):
        optimizer = None  # the config is kept all the same, and `fit` asks for an optimizer
    counts = int(config.get("iterationCount", 0)), int(config.get("epochCount", 0))
    return Progress(optimizer, *counts)


def read_config(model: Model, record: Record, variables: Mapping[str, Variable]) -> None:
    program, config, states = model.program, json.loads(record["trainingConfig"]), {}
    for entry in record.get("updaterState", ()):
        weight = variables[entry["paramName"]]
        shape = program.state.arrays[weight].shape
        pairs = zip(
            entry.get("updaterStateKeys", ()), entry.get("updaterStateValues", ()), strict=True
        )
        states[weight] = {key: read_array(array).reshape(shape) for key, array in pairs}
    program.state = program.state._replace(progress=_progress_in(config)._replace(states=states))
    named = [variables[name] for name in config.get("lossVariables") or () if name in variables]
    program.losses = program.losses or tuple(named)
    model.leftovers["trainingConfig"] = record["trainingConfig"]


def training_troubles(model: Model) -> list[str]:
    """Why Java would not train the file as ndops does."""
    program, optimizer = model.program, progress_of(model.program).optimizer
    troubles = []
    if progress_of(program).awaited or not is_data(optimizer):
        lack = "gets the settings that it has now" if is_own(optimizer) else "gets no optimizer"
        troubles.append(
            f"the optimizer has code of your own, so Java {lack}; "
            "to resume in ndops, pass it to fit again"
        )
    elif isinstance(optimizer, Updater):
        troubles += JavaConfig(optimizer).troubles
    if progress_of(program).clip_norm is not None:
        troubles.append("Java does not clip gradients, so it trains without clip_norm")
    if program.losses and program.training is not None and program.training.uses:
        troubles.append("Java trains with g.training False; save a subgraph to choose its value")
    if program.losses and program.updates:
        names = ", ".join(dict.fromkeys(repr(target.name) for target, _ in program.updates))
        troubles.append(f"Java's training does not update {names}")
    return troubles


def _kept_config(model: Model) -> str | None:
    """The loaded file's config, updated with the names and losses that the graph has now."""
    kept = model.leftovers.get("trainingConfig")
    if kept is None:
        return None
    config, serials = json.loads(kept), model.leftovers.get("names", {})
    current = {value.serial: value.name for value in model.program.named()}
    changed = {
        key: [current.get(serials.get(name, -1), name) for name in config[key]]
        for key in _NAME_LISTS
        if config.get(key)
    }
    if config.get("lossVariables"):
        changed["lossVariables"] = [loss.name for loss in model.program.losses]
    return kept if config | changed == config else json.dumps(config | changed)


def config_fields(model: Model) -> Record:
    progress, kept = progress_of(model.program), _kept_config(model)
    is_unchanged = kept and _progress_in(json.loads(kept))[:3] == progress[:3]
    text = kept if is_unchanged else _config_text(model, progress, kept)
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


def _config_text(model: Model, progress: Progress, kept: str | None) -> str | None:
    optimizer = progress.optimizer
    if not isinstance(optimizer, Updater) or not is_own(optimizer):
        return None
    if not is_data(optimizer):
        optimizer = optimizer.at(max(progress.iteration - 1, 0), max(progress.epoch - 1, 0))
    inputs = [value.name for value in model.program.named() if value.kind == "placeholder"]
    # Java feeds a MultiDataSet's features to these in order; which are labels, we cannot know.
    fresh = {"dataSetFeatureMapping": inputs, "dataSetLabelMapping": []}
    changes = {
        **JavaConfig(optimizer).fields,
        "ndops": own_json(optimizer),
        "lossVariables": [loss.name for loss in model.program.losses],
        "iterationCount": progress.iteration,
        "epochCount": progress.epoch,
    }
    config = (json.loads(kept) if kept else fresh) | changes
    return json.dumps(config, default=lambda number: number.item())
