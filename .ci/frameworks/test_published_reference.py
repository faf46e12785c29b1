"""The Markdown reference builds with mkdocs, and each of its links finds its anchor."""

import shutil
from pathlib import Path

from test_real_schemas import run

from tests.support.schemas import OUT, X, op

ROOT = Path(__file__).parents[2]
SETTINGS = """
site_name: Ops
validation: {anchors: warn, unrecognized_links: warn, absolute_links: warn}
"""


def build(folder):
    (folder / "mkdocs.yml").write_text(SETTINGS)
    run("mkdocs", "build", "--strict", cwd=folder)


def test_the_catalogues_reference(tmp_path):
    shutil.copytree(ROOT / "docs/reference", tmp_path / "docs")
    build(tmp_path)
    assert '<h2 id="top_k">' in (tmp_path / "site/nn/index.html").read_text(encoding="utf-8")


def test_a_users_reference(tmp_path):
    shutil.copytree(ROOT / "examples/signals", tmp_path, dirs_exist_ok=True)
    odd = op("index", 'doc: "Like [its twin](#lambda_), for a < 1."', X, OUT) + op("lambda", X, OUT)
    (tmp_path / "schema/odd.pbtxt").write_text(f'namespace: "index"\n{odd}')
    run("ndops_codegen", "generate", "--include", "*", "--docs", "docs", cwd=tmp_path)
    build(tmp_path)
    page = (tmp_path / "site/index-ops/index.html").read_text(encoding="utf-8")
    assert '<h2 id="index">' in page and "for a &lt; 1." in page
    audio = (tmp_path / "site/audio/index.html").read_text(encoding="utf-8")
    assert r"$10 \log_{10} p$" in audio
