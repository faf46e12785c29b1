"""Save a generated graph for Java, and judge Java's answer."""

import itertools
import json
import re
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ndops_runtime.formats.samediff import tables
from ndops_runtime.formats.samediff.arrays import read_array
from ndops_runtime.ir.variable import map_leaves

from .generating import ROUNDS
from .recipes import RECIPES

RECORDING = Path(__file__).parent / "answers.jsonl"
SEED, COUNT = "recorded", len(ROUNDS) * len(RECIPES)
TOLERANCE, HALF_TOLERANCE = 3e-4, 3e-2


class Answer(NamedTuple):
    digest: str
    values: list | str
    """A sketch of each output, or Java's error."""
    gradients: list | str


def recorded_answers():
    """Those of the generated graphs, then of the whole models, and then of the edited ones."""
    return [
        Answer(*json.loads(line)) for line in RECORDING.read_text(encoding="utf-8").splitlines()
    ]


def numbers_of(pattern, count):
    """The pattern is looked for in the kind of round and the first recipe's name."""
    labels = itertools.cycle(f"{kind} {recipe.name}" for kind in ROUNDS for recipe in RECIPES)
    numbers = (
        n for n, label in zip(range(10**6), labels, strict=False) if re.search(pattern, label)
    )
    return itertools.islice(numbers, count)


def saved(graph, file, java="warn"):
    """The warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        graph.save(file, java=java)
    return [str(warning.message) for warning in caught]


def digest(file, feeds):
    """Of all that Java reads. ndops' own record, and so the graph as built, plays no part."""

    def rounded(array):
        """A float's last digits may depend on the machine."""
        with np.errstate(over="ignore"):
            numbers = array.astype(np.float16) + 0 if array.dtype.kind == "f" else array
        return [array.dtype.name, array.shape, numbers.tobytes().hex()]

    record = tables.read_graph(file.read_bytes())
    del record["ndops"]
    for variable in record["variables"]:
        if "ndarray" in variable:
            variable["ndarray"] = read_array(variable["ndarray"])
    text = json.dumps(
        [map_leaves(record, tables.Stored.read, tables.Stored), feeds], default=rounded
    )
    return f"{zlib.crc32(text.encode()):08x}"


def sketch(array):
    """Its dtype and shape, its length as a vector, and two sums that weigh each element anew."""
    values = np.nan_to_num(array.astype(float).ravel(), nan=77, posinf=88, neginf=-99)
    values = values.clip(-1e100, 1e100)
    weights = np.cos(np.outer([1, 2.5], np.arange(1, values.size + 1) ** 1.5))
    numbers = (float(f"{number:.5g}") for number in (np.linalg.norm(values), *weights @ values))
    return [f"{array.dtype.str[1:]}{list(array.shape)}".replace(" ", ""), *numbers]


def difference(expected, answered):
    if isinstance(answered, str):
        return answered or "Java was not asked"
    for (name, array), java in zip(expected.items(), answered, strict=True):
        own = sketch(array)
        allowed = (HALF_TOLERANCE if array.dtype == np.float16 else TOLERANCE) * own[1] + 2e-5
        if own[0] != java[0] or np.abs(np.subtract(own[1:], java[1:])).max() > allowed:
            return f"{name} is {java}, not {own}"
    return ""


def is_of_training(warning):
    return bool(re.search("Java(.s| would)? train", warning))


def outcomes(case, warned, answer):
    """For the values, and then any gradients: that word, the outcome, and its cause."""
    of_running = [warning for warning in warned if not is_of_training(warning)]
    aspects = [("values", case.outputs, answer.values, of_running)]
    if case.gradients:
        aspects.append(("gradients", case.gradients, answer.gradients, warned))
    for aspect, expected, answered, relevant in aspects:
        cause = difference(expected, answered)
        if relevant:
            yield aspect, "warned" if cause else "warned needlessly", f"{relevant[0]} ({cause})"
        else:
            yield aspect, "SILENT" if cause else "agrees", cause
