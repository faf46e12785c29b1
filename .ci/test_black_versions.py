"""The oldest black that ndops allows and the newest one released give the same bytes."""

import os
import re
import subprocess
import sys

from test_real_schemas import run, schema

from tests.support.schemas import OUT, ROOT, arg, op

(OLDEST,) = re.findall(r'"black>=([\d.]+)"', (ROOT / "pyproject.toml").read_text(encoding="utf-8"))
LONG = "a_name_that_leaves_no_room_on_its_line_" * 2
FORMULA = f'gradient: "grad * {LONG} ** 2 * (1 - tanh({LONG}) ** -3) / ({LONG} + 1) ** 0.5"'
SCHEMAS = {
    "catalogue": [],
    "nd4j": [schema("2024")],
    "example": [ROOT / "examples/signals/schema"],
    "long": ["long.pbtxt"],  # black sees only the statements that are overlong, or hold a power
}


def files_by(requirement, folder):
    install = "install", "--quiet", "--no-compile", "--target", folder / "site", requirement
    run("pip", *install)
    long_op = op(LONG, 'kernelModule: "k"', arg(LONG, "INPUT_TENSOR", 0, FORMULA), OUT)
    (folder / "long.pbtxt").write_text(long_op)
    path = os.pathsep.join(filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")]))

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": path}
        return subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment)

    assert os.fsencode(folder / "site") in python("-c", "import black; print(black.__file__)")
    for name, sources in SCHEMAS.items():
        python("-m", "ndops_codegen", "generate", *sources, "-o", f"out/{name}")
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob("out/**/*.py")}


def test_the_same_bytes(tmp_path):
    oldest = files_by(f"black=={OLDEST}", tmp_path / "oldest")
    newest = files_by("black", tmp_path / "newest")
    assert len(oldest) > 60
    assert [path for path in oldest | newest if oldest.get(path) != newest.get(path)] == []
