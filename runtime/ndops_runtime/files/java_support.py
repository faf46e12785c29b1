"""Which nodes Java ND4J cannot take."""

from ..op import Op

# Where several Java classes share an op's hash, the alias that picks the right one.
CLASS_NAMES = {"zeros_as": "zeroslike"}
# Measured on ND4J 1.0.0-M2.1 by `make oracle`; the tests hold this list to the recording.
NOT_IN_JAVA = frozenset(["lstmLayer"])


def trouble_with(op: Op, declared: Op) -> str:
    """What goes wrong with the node in Java, if anything."""
    if declared._generated_class().custom_id is not None:
        return f"Java cannot load {op.op_name}, which is none of ND4J's ops"
    if op._overrides("compute"):
        return f"Java will run the stock {op.op_name}, not {type(op).__name__}.compute"
    if declared.op_name in NOT_IN_JAVA:
        return f"Java ND4J 1.0.0-M2.1 cannot load or run {declared.op_name} from a file"
    return ""
