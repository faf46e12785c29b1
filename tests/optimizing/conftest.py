import pytest

from ndops_runtime.execution import plan
from ndops_runtime.ir.verifier import verify
from ndops_runtime.optimizing.fusion import cache_blocks
from ndops_runtime.optimizing.passes import Pass


@pytest.fixture(autouse=True)
def optimize_and_verify_everything(monkeypatch):
    """Small graphs are optimized too, each pass is verified, and no failure is run again."""
    run = Pass.run

    def verified(self):
        draft = run(self)
        verify(draft.program)
        return draft

    monkeypatch.setattr(plan, "LARGE", 0)
    monkeypatch.setattr(cache_blocks, "LEAST", 0)
    monkeypatch.setattr(cache_blocks, "_BLOCK", 2**13)
    monkeypatch.setattr(cache_blocks, "_SHARED_BLOCK", 2**13)
    monkeypatch.setattr(Pass, "run", verified)
    monkeypatch.setattr(plan.Plan, "_is_repeatable", False)
