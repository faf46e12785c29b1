"""Small schemas for the generator's tests."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
ACME = (ROOT / "examples/own_op/acme.pbtxt").read_text()
ACME_KERNELS = (ROOT / "examples/own_op/acme_kernels.py").read_text()


def quoted(text):
    return (
        '"'
        + "".join(
            f"\\{byte:03o}" if byte < 32 or byte > 126 or byte in b'"\\' else chr(byte)
            for byte in text.encode()
        )
        + '"'
    )


def arg(name, kind, index=0, more=""):
    return f"  argDescriptor {{ name: {quoted(name)} argType: {kind} argIndex: {index} {more} }}\n"


def op(name, *parts):
    return f"opList {{\n  name: {quoted(name)}\n{''.join(parts)}}}\n"


X = arg("x", "INPUT_TENSOR")
OUT = arg("y", "OUTPUT_TENSOR")


def scraped(name, **kinds):
    """An op declared in ND4J's manner: bare names, by kind and in order."""
    types = {"inputs": "INPUT_TENSOR", "i": "INT64", "t": "DOUBLE", "b": "BOOL", "d": "DATA_TYPE"}
    arguments = [
        arg(arg_name, types[kind], at)
        for kind, names in kinds.items()
        for at, arg_name in enumerate(names.split())
    ]
    return op(name, arg("outputs", "OUTPUT_TENSOR"), *arguments)


ROLL = scraped("roll", inputs="input shiftsI dimensions", i="shift")
