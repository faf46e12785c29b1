"""The pages whose examples use torch, JAX or Dask run as they are printed."""

import pytest

from tests.conftest import project  # noqa: F401 a fixture
from tests.support.code_blocks import FRAMEWORK, PAGES, run_code_blocks


@pytest.mark.filterwarnings("ignore:::torch")  # what torch says of its own code
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if FRAMEWORK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: f"{page.parent.name}/{page.name}",
)
def test_code_blocks_run(project, page, monkeypatch):  # noqa: F811
    run_code_blocks(project, page, monkeypatch, with_frameworks=True)
