"""How quickly and how fully `ndops scan` reads libnd4j, and what it finds the catalogue lacking.

python benchmarks/scan_quality.py libnd4j/include/ops/declarable [FOLDER_OF_RECORDED_CALLS]
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from ndops_codegen.catalogue import load_catalogue
from ndops_codegen.model import Slot
from ndops_codegen.reading.proto import op_list_class
from ndops_codegen.scanning.macros import parser
from ndops_codegen.scanning.schema import scan, source_files

# By ArgType's numbers: the list in a recorded call, and the kind of slot.
LISTS = {
    6: ("inputs", "inputs"),
    3: ("iArgs", "i_args"),
    1: ("tArgs", "t_args"),
    4: ("bArgs", "b_args"),
    5: ("dArgs", "d_args"),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fits(call: dict[str, Any], op: Any) -> bool:
    """Whether the op declares a slot for everything that the call passes."""
    for arg_type, (key, _) in LISTS.items():
        declared = [argument for argument in op.argDescriptor if argument.argType == arg_type]
        room = max((argument.argIndex + 1 for argument in declared), default=0)
        if len(call[key]) > room and not any(argument.isArray for argument in declared):
            return False
    return True


def main(source: Path, calls_folder: Path | None = None) -> None:
    texts = [data for file in source_files(source) if b"OP_IMPL" in (data := file.read_bytes())]
    runs = [
        (seconds(lambda: scan(source, False)), seconds(lambda: list(map(parser().parse, texts))))
        for _ in range(3)
    ]
    schema: Any = text_format.Parse(scan(source, False).text, op_list_class()())
    ratio = min(scanning for scanning, _ in runs) / min(parsing for _, parsing in runs)
    print(f"{len(schema.opList)} ops, in {ratio:.1f} times what parsing their files takes")

    if calls_folder:
        ops = {name: op for op in schema.opList for name in (op.name, *op.alias)}
        calls = [
            json.loads(line)
            for file in calls_folder.rglob("*.jsonl")
            for line in file.read_text().splitlines()
        ]
        fitting = sum(call["op"] in ops and fits(call, ops[call["op"]]) for call in calls)
        print(f"{fitting} of {len(calls)} calls fit ({100 * fitting / len(calls):.1f}%)")

    catalogue = load_catalogue().by_name
    for op in schema.opList:
        slots = [
            Slot(LISTS[argument.argType][1], argument.argIndex)
            for argument in op.argDescriptor
            if argument.argType in LISTS
        ]
        lacking = [
            str(slot)
            for slot in slots
            if op.name in catalogue and not catalogue[op.name].argument_at(slot)
        ]
        if lacking:
            print(f"the catalogue's {op.name} does not declare {', '.join(lacking)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
