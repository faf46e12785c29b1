"""How the generator's time and memory grow from 700 ops to 7,000."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .measure import Row

OP = """opList {{
  name: "op_{number}" namespace: "group_{group}" doc: "Op number {number}, which scales its input."
  argDescriptor {{ name: "x" argType: INPUT_TENSOR gradient: "grad * scale" doc: "The input." }}
  argDescriptor {{ name: "scale" argType: DOUBLE doubleValue: 2 doc: "The factor." }}
  argDescriptor {{ name: "axis" argType: INT64 isArray: true argOptional: true doc: "The axes." }}
  argDescriptor {{ name: "output" argType: OUTPUT_TENSOR like: "x" }}
}}
"""


def measure(ops: int) -> tuple[float, float]:
    """The seconds and the peak memory of one cold run, as a whole process."""
    with tempfile.TemporaryDirectory() as folder:
        blocks = "".join(OP.format(number=number, group=number % 10) for number in range(ops))
        Path(folder, "ops.pbtxt").write_text(f'kernelModule: "kernels"\n{blocks}')
        command = [sys.executable, "-m", "ndops_codegen", "generate", "ops.pbtxt", "-o", "out"]
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("the generator failed")
        return time.perf_counter() - start, usage.ru_maxrss


def rows() -> list[Row]:
    runs = [(measure(700), measure(7000)) for _ in range(2)]
    return [
        Row(
            f"A schema of 7,000 ops, {what}",
            "one of 700",
            min(large[at] for _, large in runs) / min(small[at] for small, _ in runs),
            12,
        )
        for at, what in enumerate(("time", "memory"))
    ]


if __name__ == "__main__":
    print(*rows(), sep="\n")
