"""Settings that change as training goes on. Most are ND4J's, with its formulas."""

# Annotations are not postponed here, since `ndops.optimizers` lacks the names that they use.
import abc
import bisect
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal, TypeAlias

from ..errors import GraphError
from ..public_paths import public
from .setting_checks import (
    Amount,
    AtLeast,
    Count,
    Finite,
    PositiveCount,
    check_count,
    check_fields,
    check_number,
)

Setting: TypeAlias = float | Callable[[int], float]
"""A number, a schedule, or any function of the step's number."""


def value_of(setting: Setting, step: int, epoch: int) -> float:
    if isinstance(setting, Schedule):
        return setting(step, epoch)
    return setting(step) if callable(setting) else setting


@public("ndops.optimizers")
@dataclass(frozen=True)
class Schedule(abc.ABC):
    """A value for each step, or with `per="epoch"` for each epoch. Both count from 0."""

    _: KW_ONLY
    per: Literal["step", "epoch"] = "step"

    def __post_init__(self) -> None:
        check_fields(self)
        if self.per not in ("step", "epoch"):
            raise GraphError(f"per must be 'step' or 'epoch', not {self.per!r}")

    def __call__(self, step: int, epoch: int = 0) -> float:
        return self.at(epoch if self.per == "epoch" else step)

    @abc.abstractmethod
    def at(self, count: int) -> float:
        """The value after so many steps or epochs."""


@public("ndops.optimizers")
@dataclass(frozen=True)
class StepSchedule(Schedule):
    """`initial * rate ** (n // steps)`"""

    initial: Amount
    rate: Amount
    steps: Annotated[float, AtLeast(1)]

    def at(self, count: int) -> float:
        return self.initial * math.pow(self.rate, count // self.steps)


@public("ndops.optimizers")
@dataclass(frozen=True)
class ExponentialSchedule(Schedule):
    """`initial * rate ** n`"""

    initial: Amount
    rate: Amount

    def at(self, count: int) -> float:
        return self.initial * math.pow(self.rate, count)


@public("ndops.optimizers")
@dataclass(frozen=True)
class InverseSchedule(Schedule):
    """`initial / (1 + rate * n) ** power`"""

    initial: Amount
    rate: Amount
    power: Finite = 1.0

    def at(self, count: int) -> float:
        return self.initial / math.pow(1 + self.rate * count, self.power)


@public("ndops.optimizers")
@dataclass(frozen=True)
class PolySchedule(Schedule):
    """`initial * (1 - n / steps) ** power`, and 0 from `steps` on.

    A negative power has ND4J's formula, `initial * (1 + n / steps) ** power`, which falls too.
    """

    initial: Amount
    power: Finite
    steps: PositiveCount
    _: KW_ONLY
    rises: bool = False
    """Whether a positive power has ND4J's formula as well."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "rises", bool(self.rises) and self.power > 0)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """Pickles of formats 1 and 2 lack `rises`, and had ND4J's formula."""
        vars(self).update({"rises": fields["power"] > 0} | fields)

    @property
    def is_nd4js(self) -> bool:
        return self.rises or self.power <= 0

    def at(self, count: int) -> float:
        if count >= self.steps:
            return 0
        share = count / self.steps
        return self.initial * math.pow(1 + share if self.is_nd4js else 1 - share, self.power)


@public("ndops.optimizers")
@dataclass(frozen=True)
class SigmoidSchedule(Schedule):
    """`initial * sigmoid(rate * (n - middle))`. It falls if `rate` < 0."""

    initial: Amount
    rate: Finite
    middle: Count

    def at(self, count: int) -> float:
        return self.initial / (1 + math.exp(min(-self.rate * (count - self.middle), 700)))


@public("ndops.optimizers")
@dataclass(frozen=True)
class MapSchedule(Schedule):
    """Each value holds from its key on. There must be one for 0."""

    values: Mapping[int, float]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.values, Mapping) or 0 not in self.values:
            raise GraphError("MapSchedule: values must be a dict that has the key 0")
        for start, value in self.values.items():
            check_count("MapSchedule", "each key", start, least=0)
            check_number("MapSchedule", "each value", value)
        object.__setattr__(
            self, "values", {int(start): float(self.values[start]) for start in sorted(self.values)}
        )

    def at(self, count: int) -> float:
        if count in self.values:
            return self.values[count]
        starts = list(self.values)
        return self.values[starts[bisect.bisect(starts, count) - 1]]


@public("ndops.optimizers")
@dataclass(frozen=True)
class CycleSchedule(Schedule):
    """Each `steps`: from `initial` up to `peak` and back, then `annealing` steps that decay."""

    initial: Amount
    peak: Amount
    steps: int
    annealing: Count = 0
    rate: Amount = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("CycleSchedule", "steps", self.steps, least=self.annealing + 2)

    def at(self, count: int) -> float:
        position, half = count % self.steps, (self.steps - self.annealing) // 2
        if position < 2 * half:
            return self.peak - (self.peak - self.initial) * abs(position - half) / half
        return self.initial * math.pow(self.rate, self.annealing - self.steps + position)


@public("ndops.optimizers")
@dataclass(frozen=True)
class RampSchedule(Schedule):
    """`base`, times a share that rises evenly to 1 over the first `steps`."""

    base: Annotated[Setting, AtLeast(0)]
    steps: PositiveCount

    def __call__(self, step: int, epoch: int = 0) -> float:
        count = epoch if self.per == "epoch" else step
        return value_of(self.base, step, epoch) * min((count + 1) / self.steps, 1)

    def at(self, count: int) -> float:
        return self(count, count)


@public("ndops.optimizers")
@dataclass(frozen=True)
class CosineSchedule(Schedule):
    """Evenly up to `peak` over `warmup`, then along half a cosine to `final` at `steps`."""

    peak: Amount
    steps: int
    warmup: Count = 0
    final: Amount = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("CosineSchedule", "steps", self.steps, least=self.warmup + 1)

    def at(self, count: int) -> float:
        if count < self.warmup:
            return self.peak * (count + 1) / self.warmup
        done = min((count - self.warmup) / (self.steps - self.warmup), 1)
        return self.final + (self.peak - self.final) * (1 + math.cos(math.pi * done)) / 2
