"""What the command shows of a file."""

from pathlib import Path

from ..formats.samediff.loading import CustomOps, load
from . import display


def summary_of(path: Path) -> str:
    """The graph's summary, with a stand-in for each custom op."""
    return display.summary(load(path, CustomOps({}, stand_ins=True)).program)
