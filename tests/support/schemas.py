"""Small schemas for the generator's tests."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
ACME = """\
namespace: "act"
kernelModule: "acme_kernels"

opList {
  name: "scaled_tanh"
  doc: "Hyperbolic tangent of x, times scale."
  example: [">>> scaled_tanh([0.0, 100.0], scale=2)", "array([0., 2.])"]
  argDescriptor {
    name: "x"
    argType: INPUT_TENSOR
    doc: "Any real numbers."
    gradient: "grad * scale * (1 - tanh(x) ** 2)"
  }
  argDescriptor { name: "scale" argType: DOUBLE doubleValue: 1.5 doc: "Height of the curve." }
  argDescriptor { name: "output" argType: OUTPUT_TENSOR doc: "Values between -scale and scale." }
  opDeclarationType: CONFIGURABLE_OP_IMPL  # the output has the input's shape
}
"""
ACME_KERNELS = """\
import numpy as np


def scaled_tanh(x: np.ndarray, scale: float) -> np.ndarray:
    return np.asarray(scale * np.tanh(x))
"""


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


def unnumbered(name, kind, more=""):
    return f"  argDescriptor {{ name: {quoted(name)} argType: {kind} {more} }}\n"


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
