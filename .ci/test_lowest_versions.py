"""ndops works on the lowest version of each dependency that pyproject.toml allows."""

import subprocess
import sys
import tomllib

from tests.support.schemas import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIREMENTS = [*PROJECT["dependencies"], *EXTRAS["onnx"], *EXTRAS["scan"]]
TEST_TOOLS = ["hypothesis", "onnxruntime", "pytest"]
QUICK_TESTS = [
    "tests/codegen/test_reading.py",
    "tests/codegen/test_scan.py",
    "tests/codegen/test_text_format.py",
    "tests/codegen/test_writing.py",
    "tests/files/test_saving.py",
    "tests/graph/test_control_flow.py",
    "tests/kernels/linalg",
    "tests/kernels/math",
    "tests/onnx/test_export_graphs.py",
    "tests/onnx/test_import_dtypes.py",
    "tests/onnx/test_import_files.py",
    "tests/optimizing/test_threads.py",
    "tests/tensorflow/test_import_damage.py",
]


def test_the_quick_tests_pass_on_a_plain_install(tmp_path):
    assert all(">=" in requirement for requirement in REQUIREMENTS)
    lowest = [requirement.replace(">=", "==") for requirement in REQUIREMENTS]
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)

    def run(module, *arguments):
        subprocess.run([tmp_path / "bin/python", "-m", module, *arguments], cwd=ROOT, check=True)

    run("pip", "install", "--quiet", "--no-compile", ROOT, *lowest, *TEST_TOOLS)
    run("ndops_codegen", "generate", "--check")
    # protoc comes in a package that needs a newer protobuf.
    # The test of Ctrl-C counts on how many calls newer libraries make.
    chosen = "not protoc and not compiled_descriptor and not ctrl_c_at_any_call"
    run("pytest", "-q", "-p", "no:cacheprovider", "-k", chosen, *QUICK_TESTS)
