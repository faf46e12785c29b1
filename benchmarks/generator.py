"""The generator against torchgen and black, and regenerating against a cold run."""

import importlib.util
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .measure import Row, race, seconds

_GENERATE = [sys.executable, "-m", "ndops_codegen", "generate"]


def _run(*command: object, cwd: Path) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True)


def _watched_seconds(schema: Path, folder: Path) -> float:
    """From saving a change to one op until the watcher has reported it."""
    text, copy = schema.read_text(encoding="utf-8"), folder / "watched/ops.pbtxt"
    copy.parent.mkdir()
    copy.write_text(text, encoding="utf-8")
    command = [*_GENERATE, str(copy), "-o", str(folder / "watched_ops"), "--watch"]
    times = []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as watcher:
        try:
            for turn in range(6):
                start = time.perf_counter()
                next(line for line in watcher.stdout or () if line.startswith("Watching"))
                times.append(time.perf_counter() - start)
                copy.write_text(text.replace('"shiftsI"', f'"shifts{turn}"'), encoding="utf-8")
        finally:
            watcher.kill()
    return min(times[1:])


def rows(schema: Path) -> list[Row]:
    """`schema` is ND4J's nd4j-op-def.pbtxt."""
    op_count = len(re.findall(r"^opList", schema.read_text(encoding="utf-8"), re.MULTILINE))
    torchgen = importlib.util.find_spec("torchgen")
    if torchgen is None or torchgen.origin is None:
        raise SystemExit("torchgen comes with torch; install the extra `bench`")
    aten = Path(torchgen.origin).parent / "packaged/ATen"
    torch_count = (
        (aten / "native/native_functions.yaml").read_text(encoding="utf-8").count("\n- func:")
    )

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def generate() -> None:
            _run(*_GENERATE, schema, "-o", tempfile.mkdtemp(dir=folder), cwd=folder)

        def run_torchgen() -> None:
            output = tempfile.mkdtemp(dir=folder)
            _run(
                sys.executable,
                "-m",
                "torchgen.gen",
                "-s",
                aten,
                "-d",
                output,
                "--aoti-install-dir",
                output,
                cwd=folder,
            )

        def run_black() -> None:
            _run(
                sys.executable,
                "-m",
                "black",
                "--check",
                "--no-cache",
                "--workers",
                "1",
                "ops",
                cwd=folder,
            )

        _run(*_GENERATE, schema, "-o", "ops", cwd=folder)
        best = race(
            {"ndops": generate, "torchgen": run_torchgen, "black": run_black}, 2, warm_up=False
        )
        cold = min(best["ndops"], *(seconds(generate) for _ in range(2)))
        watched = _watched_seconds(schema, folder)
    work = f"Cold `generate` of {op_count} ops"
    return [
        Row(
            f"{work}, time for each op",
            "torchgen",
            cold / op_count / (best["torchgen"] / torch_count),
            0.15,
        ),
        Row(work, "black on its output", cold / best["black"], 1 / 3),
        Row("Regenerating one changed op under `--watch`", "the cold run", watched / cold, 1 / 2),
    ]
