import os
import zipfile

from tests.support.schemas import ROOT


def test_the_wheel_generates_and_runs_outside_the_checkout(project):
    project.python(
        "-m", "hatchling", "build", "-t", "wheel", "-d", project.folder, cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(project.folder.glob("*.whl"))) as wheel:
        wheel.extractall("site")
    environment = os.environ | {"PYTHONPATH": str(project.folder / "site")}
    project.python("-m", "ndops_codegen", "generate", "-o", "pkg", env=environment, check=True)
    assert project.snapshot() == project.snapshot("site/ndops")
    script = (
        "import ndops; from ndops_codegen import catalogue\n"
        "print(ndops.math.add(1, 2), ndops.__file__, catalogue.FOLDER)"
    )
    output = project.python("-c", script, env=environment).stdout
    assert output.startswith("3 ") and output.count(str(project.folder.resolve() / "site")) == 2
