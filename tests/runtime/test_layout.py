"""The runtime's imports, beyond the order of its layers, which import-linter checks."""

import re
from pathlib import Path

import grimp
import numpy as np
from scipy.sparse.csgraph import connected_components

import ndops_runtime

ROOT = Path(__file__).parents[2]


def test_no_circle_of_imports_holds_more_than_eight_files():
    graph = grimp.build_graph("ndops_runtime", cache_dir=None)
    modules = sorted(graph.modules)
    imported = map(graph.find_modules_directly_imported_by, modules)
    edges = np.array([[module in targets for module in modules] for targets in imported])
    _, circles = connected_components(edges, connection="strong")
    largest = np.array(modules)[circles == np.bincount(circles).argmax()]
    assert len(largest) <= 8, largest


def test_the_architecture_page_has_the_layers_that_there_are():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| (`.*?) \|", page.partition("## The runtime's layers")[2], re.M)
    listed = [re.findall(r"\w+", row) for row in rows if row.endswith("/`")]
    enforced = re.search(r"^layers = \[(.*?)\]", (ROOT / "pyproject.toml").read_text(), re.M | re.S)
    layers = [layer.split(" : ") for layer in re.findall(r'"(.+)"', enforced[1])]
    assert [["errors", "public_paths"], *listed] == layers[::-1]
    root = Path(ndops_runtime.__file__).parent
    assert {path.stem for path in root.glob("*.py")} == {"__init__", "errors", "public_paths"}
