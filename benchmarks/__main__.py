"""Run every benchmark, and print the table: `python -m benchmarks [ND4J_SCHEMA] [--write]`."""

import compileall
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import click

from tests.oracle import jvm

from .measure import Row
from .model_files import FOLDER
from .report import table, write_page

ROOT = Path(__file__).parents[1]


def _rows(module: str, argument: str = "", threads: int = 1) -> list[Row]:
    """A part runs in a process of its own, since BLAS fixes its threads as it loads."""
    print(f"{module} on {threads} thread{'s' * (threads > 1)} ...", file=sys.stderr)
    # The first two pin OpenBLAS to an old processor on some machines.
    dropped = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    environment |= dict.fromkeys(
        ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads)
    )
    program = f"import json, pathlib, benchmarks.{module} as part\n"
    program += f"print('\\n' + json.dumps(part.rows({argument})))"
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=ROOT)
    return [Row(*fields) for fields in json.loads(output.splitlines()[-1])]


def _schema_from_jar() -> str:
    jvm.build()
    jar = next(path for path in jvm.CLASSPATH.read_text().split(os.pathsep) if "nd4j-api-" in path)
    with zipfile.ZipFile(jar) as archive:
        return archive.extract("nd4j-op-def.pbtxt", FOLDER)


@click.command()
@click.argument(
    "schema", type=click.Path(exists=True, dir_okay=False, resolve_path=True), required=False
)
@click.option("--write", is_flag=True, help="Put the figures in docs/performance.md too.")
def main(schema: str | None, write: bool) -> None:
    """SCHEMA is ND4J's nd4j-op-def.pbtxt. By default it comes from ND4J's jar, through Maven."""
    schema = schema or _schema_from_jar()
    for folder in ("codegen", "generated", "runtime"):
        compileall.compile_dir(ROOT / folder, quiet=1)  # as installing does
    sections = {
        "Whole models": _rows("models", "1") + _rows("model_training"),
        "Whole models on two threads": _rows("models", "2", threads=2),
        "Small models and single layers": _rows("small_models") + _rows("single_layers"),
        "The generator": _rows("generator", f"pathlib.Path({schema!r})") + _rows("schema_scaling"),
        "Small calls": _rows("small_calls") + _rows("linked_calls", f"pathlib.Path({schema!r})"),
        "Functions of ops": _rows("functions"),
        "Formulas": _rows("formulas", "1"),
        "Formulas on two threads": _rows("formulas", "2", threads=2),
        "Loops": _rows("loops"),
        "Edits": _rows("edits"),
        "Large kernels": _rows("large_kernels", "1"),
        "Large kernels on two threads": _rows("large_kernels", "2", threads=2),
        "Every op that torch also has": _rows("wide_table"),
        "Every op at ten times its size": _rows("op_scaling"),
    }
    print(table(sections))
    if write:
        write_page(ROOT / "docs/performance.md", sections)


main()
