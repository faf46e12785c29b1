"""Optimizers and schedules as the JSON of ND4J's TrainingConfig, and as JSON of our own."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

from ...training import optimizers, schedules
from ...training.optimizers import Updater
from ...training.schedules import Schedule, Setting, value_of

Json = dict[str, Any]

_UPDATERS = "org.nd4j.linalg.learning.config."
_SCHEDULES = "org.nd4j.linalg.schedule."
_REGULARIZATIONS = "org.nd4j.linalg.learning.regularization."
_JAVA_UPDATERS = {"SGD": "Sgd", "Momentum": "Nesterovs", "RMSProp": "RmsProp"}
_JAVA_SETTINGS = {"learning_rate": "learningRate", "decay": "rmsDecay"}
_JAVA_SCHEDULED = {"learning_rate": "learningRateSchedule", "momentum": "momentumSchedule"}
# Java's key for each of a schedule's fields, in order.
_SCHEDULE_KEYS = {
    "StepSchedule": "initialValue decayRate step",
    "ExponentialSchedule": "initialValue gamma",
    "InverseSchedule": "initialValue gamma power",
    "PolySchedule": "initialValue power maxIter",
    "SigmoidSchedule": "initialValue gamma stepSize",
    "MapSchedule": "values",
    "CycleSchedule": "initialLearningRate maxLearningRate cycleLength "
    "annealingLength annealingDecay",
}
# The optimizer's field for each regularization, and Java's key for its coefficient.
_COEFFICIENTS = {
    "L1Regularization": ("l1", "l1"),
    "L2Regularization": ("l2", "l2"),
    "WeightDecay": ("weight_decay", "coeff"),
}
# What a file means where it does not say: Java's files and formats 1 and 2 never do.
_UNSAID: dict[str, Json] = {"PolySchedule": {"rises": True}}
_LONGEST_TABLE = 20_000
_OWN = {
    name: cls
    for module in (optimizers, schedules)
    for name, cls in vars(module).items()
    if isinstance(cls, type) and issubclass(cls, (Updater, Schedule))
}


def _positional(value: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(value) if not field.kw_only]


def is_own(value: object) -> bool:
    """Whether its class is one of ndops' own optimizers or schedules, and not a user's subclass."""
    return _OWN.get(type(value).__name__) is type(value)


def is_data(value: object) -> bool:
    """Whether an optimizer or a setting is free of the user's code, so that a file can hold it."""
    if is_own(value):
        return all(map(is_data, vars(value).values()))
    return not callable(value) and not isinstance(value, optimizers.Optimizer)


def own_json(value: Any) -> Any:
    """All the fields of an optimizer or a schedule, which must pass `is_data`."""
    if is_own(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, schedules.PolySchedule) and value.is_nd4js:
            del fields["rises"]
        if isinstance(value, optimizers.AdaMax) and value.epsilon:
            fields["adds_epsilon"] = True
        return {
            "class": type(value).__name__,
            **{name: own_json(one) for name, one in fields.items()},
        }
    return value


def from_own_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "class" not in value:
        return {int(start): number for start, number in value.items()}
    fields = {name: from_own_json(one) for name, one in value.items() if name != "class"}
    if value["class"] == "AdaMax" and not fields.pop("adds_epsilon", False):
        fields["epsilon"] = 0.0  # that of format 2 had no effect
    return _OWN[value["class"]](**_UNSAID.get(value["class"], {}) | fields)


def read_schedule(json: Json) -> Setting:
    name = json["@class"].removeprefix(_SCHEDULES)
    if name == "FixedSchedule":
        return float(json["value"])
    if name == "RampSchedule":
        return schedules.RampSchedule(read_schedule(json["baseSchedule"]), json["numIter"])
    values = (from_own_json(json[key]) for key in _SCHEDULE_KEYS[name].split())
    schedule: Schedule = getattr(schedules, name)(
        *values, per="epoch" if json["scheduleType"] == "EPOCH" else "step", **_UNSAID.get(name, {})
    )
    return schedule


def read_optimizer(config: Json) -> Updater:
    """Raises KeyError or ValueError if ndops has nothing like it."""
    updater = config["updater"]
    name = updater["@class"].removeprefix(_UPDATERS)
    cls = _OWN[{java: own for own, java in _JAVA_UPDATERS.items()}.get(name, name)]
    if not issubclass(cls, Updater):
        raise KeyError(name)
    settings: Json = {"maximize": not config.get("minimize", True)}
    for field in _positional(cls):
        key = _JAVA_SCHEDULED.get(field, "")
        # Java writes the momentum's schedule under another key than it reads.
        if schedule := updater.get(key.replace("umSchedule", "umISchedule")) or updater.get(key):
            settings[field] = read_schedule(schedule)
        elif (key := _JAVA_SETTINGS.get(field, field)) in updater:
            settings[field] = float(updater[key])
    for entry in config.get("regularization") or ():
        field, key = _COEFFICIENTS[entry["@class"].removeprefix(_REGULARIZATIONS)]
        if field in settings:
            raise ValueError(f"it has {field} twice")
        settings[field] = read_schedule(entry[key])
        settings |= {"decay_by_rate": entry["applyLR"]} if "applyLR" in entry else {}
    if cls is optimizers.AdaMax:
        settings["epsilon"] = 0.0  # Java holds one, but does not add it
    return cls(**settings)


class JavaConfig:
    """An optimizer as `fields` of a TrainingConfig. `troubles` says where Java would differ."""

    def __init__(self, optimizer: Updater) -> None:
        self.troubles: list[str] = []
        if isinstance(optimizer, optimizers.AdaMax) and optimizer.epsilon:
            self.troubles.append("Java's AdaMax does not add epsilon to its divisor")
        name = type(optimizer).__name__
        updater: Json = {"@class": _UPDATERS + _JAVA_UPDATERS.get(name, name)}
        for field in _positional(optimizer):
            setting = getattr(optimizer, field)
            updater[_JAVA_SETTINGS.get(field, field)] = value_of(setting, 0, 0)
            if callable(setting):
                updater[_JAVA_SCHEDULED[field]] = self._schedule(field, setting)
        regularization = [
            {"@class": _REGULARIZATIONS + kind, key: self._schedule(field, setting)}
            | ({"applyLR": optimizer.decay_by_rate} if field == "weight_decay" else {})
            for kind, (field, key) in _COEFFICIENTS.items()
            if (setting := getattr(optimizer, field))
        ]
        self.fields = {
            "updater": updater,
            "regularization": regularization,
            "minimize": not optimizer.maximize,
        }

    def _schedule(self, field: str, setting: Setting) -> Json:
        if not callable(setting):
            return {"@class": f"{_SCHEDULES}FixedSchedule", "value": setting}
        is_javas = is_own(setting) and type(setting).__name__ in _SCHEDULE_KEYS
        if not is_javas or (isinstance(setting, schedules.PolySchedule) and not setting.is_nd4js):
            setting = self._table(field, setting)
        assert isinstance(setting, Schedule)
        name = type(setting).__name__
        pairs = zip(_SCHEDULE_KEYS[name].split(), _positional(setting), strict=True)
        return {
            "@class": _SCHEDULES + name,
            "scheduleType": "EPOCH" if setting.per == "epoch" else "ITERATION",
            **{key: getattr(setting, own) for key, own in pairs},
        }

    def _table(self, field: str, setting: Setting) -> Schedule:
        """Tabulate a schedule that Java lacks, such as a ramp or a cosine, as a MapSchedule."""
        per = setting.per if isinstance(setting, Schedule) else "step"
        end = _end_of(setting, per)
        last = _LONGEST_TABLE if end is None else end
        stride = math.ceil(last / _LONGEST_TABLE) or 1
        if end is None or stride > 1:
            self.troubles.append(
                f"Java has no schedule like that of {field}, so it gets a table that comes near"
            )
        counts = [*range(0, last, stride), last]
        values = {
            count: value_of(setting, count, count if per == "epoch" else 0) for count in counts
        }
        return schedules.MapSchedule(values, per=per)


def _end_of(setting: Setting, per: str) -> int | None:
    """The step or epoch after which the setting stays constant, or None if there is none."""
    if not callable(setting):
        return 0
    if not isinstance(setting, Schedule) or not is_own(setting) or setting.per != per:
        return None
    if isinstance(setting, schedules.RampSchedule):
        end = _end_of(setting.base, per)
        return None if end is None else max(end, setting.steps)
    if isinstance(setting, schedules.MapSchedule):
        return max(setting.values)
    is_finite = isinstance(setting, (schedules.CosineSchedule, schedules.PolySchedule))
    return setting.steps if is_finite else None  # type: ignore[attr-defined]
