"""What `save` writes gives ndops' values on real ND4J, or is warned of. No JVM is needed."""

import functools

import numpy as np
import pytest

import ndops
from ndops_runtime.formats.conversion.op_calls import is_in_nd4j
from tests.support.samples import samples_of

from .graphs import journeys, single_ops, whole_models
from .graphs.edited_models import EDITS
from .graphs.generating import generated

STALE = "the file is not the one that Java ran; run python -m tests.oracle.record_graphs"
PARTS = 4
answers = functools.cache(journeys.recorded_answers)


def replayed(case, answer, file):
    """The warnings."""
    warned = journeys.saved(case.graph, file)
    assert journeys.digest(file, case.feeds) == answer.digest, f"{case.label}: {STALE}"
    return warned


def op_classes(graph):
    return [type(node.op) for node in graph._program.top.walk()]


def assert_loads_as_built(case, file):
    loaded = ndops.Graph.load(file)
    assert op_classes(loaded) == op_classes(case.graph)
    assert loaded.summary() == case.graph.summary(), case.label


@pytest.mark.parametrize("part", range(PARTS))
def test_generated_graphs_agree_or_are_warned_of(part, tmp_path):
    numbers, agreeing = range(part, journeys.COUNT, PARTS), 0
    for number in numbers:
        case, answer = generated(journeys.SEED, number), answers()[number]
        warned = replayed(case, answer, tmp_path / "graph.fb")
        for aspect, outcome, cause in journeys.outcomes(case, warned, answer):
            assert outcome != "SILENT", f"{case.label}: the {aspect} differ: {cause}"
            agreeing += (aspect, outcome) == ("values", "agrees")
        if number % 5 == 0:
            assert_loads_as_built(case, tmp_path / "graph.fb")
    assert agreeing >= 0.95 * len(numbers)


def test_nearly_all_generated_graphs_run():
    failures = sum(isinstance(answer.values, str) for answer in answers()[: journeys.COUNT])
    assert failures <= 0.03 * journeys.COUNT


@pytest.mark.parametrize("model", whole_models.MODELS)
def test_a_whole_model_has_the_same_outputs_and_gradients(model, tmp_path):
    case = whole_models.case_of(model)
    answer = answers()[journeys.COUNT + whole_models.MODELS.index(model)]
    warned = replayed(case, answer, tmp_path / "model.fb")
    assert all("g.training" in warning or "update" in warning for warning in warned)
    assert journeys.difference(case.outputs, answer.values) == ""
    assert journeys.difference(case.gradients, answer.gradients) == ""
    assert_loads_as_built(case, tmp_path / "model.fb")


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_model_of_javas_stays_whole(edit, tmp_path):
    case, answer = edit(), answers()[EDITS.index(edit) - len(EDITS)]
    warned = replayed(case, answer, tmp_path / "model.fb")
    assert {outcome for _, outcome, _ in journeys.outcomes(case, warned, answer)} == {"agrees"}


def test_a_changed_form_or_value_is_noticed(tmp_path):
    case, answer = whole_models.case_of(whole_models.MODELS[0]), answers()[journeys.COUNT]
    case.graph.save(tmp_path / "plain.fb", java="ignore")
    assert journeys.digest(tmp_path / "plain.fb", case.feeds) != answer.digest
    swapped = case.outputs | {"logits": np.flip(case.outputs["logits"], 0)}
    assert "logits" in journeys.difference(swapped, answer.values)


def test_each_op_agrees_or_is_warned_of(tmp_path):
    recorded = single_ops.recorded_outcomes()
    assert [name for name, letters in recorded.items() if "S" in letters] == []
    for name in ndops.op_names():
        op = samples_of(name)[0]
        if is_in_nd4j(op) or name in recorded:
            warned = journeys.saved(single_ops.case_of(name, op).graph, tmp_path / "op.fb")
            hint = f"run python -m tests.oracle.record_single_ops {name}"
            assert recorded.get(name, "?")[0] == ("w" if warned else "a"), hint
