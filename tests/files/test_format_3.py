"""What was stored in format 3. Never regenerate format_3: users have kept its like."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import GraphError, OpError, callbacks

from .test_format_2 import OPENERS

STORED = Path(__file__).parent / "format_3"
RESULTS = json.loads((STORED / "results.json").read_text())


@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
def test_a_stored_model_keeps_its_values_and_finishes_its_training(project, opened):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)
    project.ndops("generate", "ops.pbtxt", "-o", "third_ops")
    package, graph = project.load(name="third_ops"), opened()
    assert type(graph["defined"].op) is package.ops.Turn
    assert type(graph["by_kernel"].op) is package.ops.Squash
    for feeds, expected in zip(RESULTS["feeds"], RESULTS["runs"], strict=True):
        for name, value in graph.run(feeds, expected).items():
            dtype, numbers = expected[name]
            assert_allclose(value, np.array(numbers, dtype), rtol=1e-12, err_msg=name, strict=True)
    with pytest.raises(GraphError, match="rows"):
        graph.run({**RESULTS["feeds"][0], "target": [[0.0, 0.0]]}, "loss")
    with pytest.raises(OpError, match="d % 2 == 0"):
        package.base.turn(np.ones(3), np.ones(3))

    history = graph.fit(RESULTS["feeds"], epochs=2, callbacks=[callbacks.EarlyStopping(3)])
    assert_allclose(history, RESULTS["last_two_epochs"], rtol=1e-10)
    assert_allclose(graph["w"].value, RESULTS["final_w"], rtol=1e-10)
