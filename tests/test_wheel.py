import os
import shutil
import sys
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
    model = ROOT / "tests/oracle/models/java_mlp.fb"
    project.python("-m", "ndops_codegen", "convert", model, "mlp.onnx", env=environment, check=True)
    shown = project.python("-m", "ndops_codegen", "show", "mlp.onnx", env=environment)
    assert "Softmax" in shown.stdout


def test_the_example_library_generates_and_passes_its_tests(project, monkeypatch):
    shutil.copytree(ROOT / "examples/signals", "signals")
    monkeypatch.chdir("signals")
    project.ndops("generate", "--strict")
    assert "0 errors, 0 warnings" in project.ndops("lint")
    assert "4 passed" in project.python("-m", "pytest", "-q").stdout


def test_the_example_librarys_wheel_is_installed_and_used_elsewhere(project):
    shutil.copytree(ROOT / "examples/signals", "source")
    project.python("-m", "ndops_codegen", "generate", cwd="source", check=True)
    project.python("-m", "hatchling", "build", "-t", "wheel", cwd="source", check=True)
    (wheel,) = project.folder.glob("source/dist/*.whl")
    install = "pip", "install", "--no-deps", "--no-index", "--target", "site"
    project.python("-m", *install, wheel, check=True)
    shutil.rmtree("source")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(["site", *sys.path])}
    build = (
        "import signals; from signals import audio, nn\n"
        "graph = signals.Graph(); x = graph.placeholder('x', (None,), 'float64')\n"
        "audio.loudness(audio.frames(20 * nn.sigmoid(x), 2)).rename('y')\n"
        "graph.save('model.fb'); print(signals.__version__, signals.__file__)"
    )
    output = project.python("-c", build, env=environment, check=True).stdout
    assert output.startswith(f"0.1.0 {project.folder.resolve() / 'site'}")
    run = "import signals; print(signals.Graph.load('model.fb').run({'x': [0, 0, 0]}, 'y')['y'])"
    assert project.python("-c", run, env=environment).stdout == "[20. 20.]\n"
    assert (project.folder / "site/signals/py.typed").exists()
