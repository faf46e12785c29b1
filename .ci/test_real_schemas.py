"""Checks on ND4J's own schema files, which lie outside the project."""

import contextlib
import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ndops
from tests.oracle.calls import agreed, op_from
from tests.oracle.test_replay import assert_agrees
from tests.support.pages import LEFT_OUT
from tests.support.samples import assert_same_results, is_random, rebuilt, samples_of

SCHEMAS = Path(__file__).parents[2] / "shared/schemas"
OP_COUNTS = {"2022": 713, "2024": 718}


def schema(year):
    return SCHEMAS / f"nd4j-op-def-{year}-08.pbtxt"


def run(module, *arguments, status=0, cwd=None):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    outcome = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return outcome.stdout


def blocks(year):
    """Each op's text, by name."""
    texts = re.findall(r"^opList \{.*?^\}\n", schema(year).read_text(), re.MULTILINE | re.DOTALL)
    return {re.search(r'"(.*)"', text)[1]: text for text in texts}


@pytest.fixture(scope="module", params=OP_COUNTS)
def package(request, tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("real"), f"nd4j_{request.param}"
    run("ndops_codegen", "generate", schema(request.param), "-o", folder / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module(name)


def test_every_op_is_there(package):
    assert len(package.op_names()) == OP_COUNTS[package.__name__[-4:]]
    for name in package.op_names():
        cls = package.op_class(name)
        assert callable(getattr(getattr(package, cls.namespace), cls.function_name))
    x = np.arange(6).reshape(2, 3)
    np.testing.assert_array_equal(package.base.roll(x, shift=2), np.roll(x, 2))


@pytest.mark.parametrize(
    "check", [("mypy", "--strict"), ("black", "--check")], ids=["mypy", "black"]
)
def test_the_code_is_clean(package, check):
    run(*check, package.__name__, cwd=Path(package.__file__).parents[1])


def test_diff_leaves_out_ops_that_only_reorder_their_blocks(tmp_path):
    old, new = blocks("2022"), blocks("2024")

    def arguments(text):
        return sorted(re.findall(r"argDescriptor \{.*?\}|opDeclarationType: \w+", text, re.DOTALL))

    same = [name for name in old if name in new and arguments(old[name]) == arguments(new[name])]
    assert len(same) > 600
    for name, texts in (("old", old), ("new", new)):
        (tmp_path / name).write_text("".join(texts[spelling] for spelling in same))
    assert "Nothing changes" in run("ndops_codegen", "diff", tmp_path / "old", tmp_path / "new")
    assert "Breaking" in run("ndops_codegen", "diff", schema("2022"), schema("2024"), status=1)


def test_the_coverage_page_accounts_for_every_name():
    def is_known(name):
        with contextlib.suppress(KeyError):
            return ndops.op_class(name)

    unknown = {name for name in blocks("2024") if not is_known(name)}
    assert unknown == set(" ".join(LEFT_OUT.values()).split())
    assert OP_COUNTS["2024"] - len(unknown) >= 675


def test_recorded_calls_agree_through_the_generated_functions(package):
    failures, count = [], 0
    for name in package.op_names():
        cls = package.op_class(name)
        function = getattr(getattr(package, cls.namespace), cls.function_name)
        for call in agreed(cls.descriptor.links_to):
            count += 1
            try:
                arguments = op_from(call | {"op": name}, package).arguments
                leading = [
                    parameter.name
                    for parameter in cls.descriptor.parameters
                    if parameter.input_index is not None
                ]
                positional = [
                    arguments.pop(spelling) for spelling in leading if spelling != "more_inputs"
                ]
                result = function(*positional, *arguments.pop("more_inputs", ()), **arguments)
                listed = result if isinstance(result, (tuple, list)) else [result]
                assert_agrees(call, [output for output in listed if output is not None])
            except (AssertionError, ndops.OpError) as error:
                failures.append(f"{name}: {error}"[:200])
    assert count > 1500
    assert not failures, "\n".join(failures)


def test_linked_ops_with_no_recording_run_their_samples(package):
    failures = []
    for name in package.op_names():
        target = package.op_class(name).descriptor.links_to
        for op in samples_of(target) if target and not agreed(target) else ():
            try:
                results, expected = (
                    ndops.execute(rebuilt(op, package, name=name)),
                    ndops.execute(op),
                )
                if is_random(op):
                    assert [output.shape for output in results] == [
                        output.shape for output in expected
                    ]
                else:
                    assert_same_results(results, expected)
            except (AssertionError, ndops.OpError) as error:
                failures.append(f"{name}: {error}"[:200])
    assert not failures, "\n".join(failures)
