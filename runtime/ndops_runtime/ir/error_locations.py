"""Say at which node an error arose."""

from ..errors import OpError
from ..ops.op import error_naming_call
from .local_file_names import LocalText
from .nodes import Node


def failure_at(node: Node, error: Exception) -> Exception:
    """The error to raise, which names the node and the line that built it."""
    origin = f" (built at {node.origin.file}:{node.origin.line})" if node.origin else ""
    files = [node.origin.file] if node.origin else []
    failure = error_naming_call(node.op, error)
    if isinstance(failure, OpError):
        return type(failure)(LocalText(f"node {node.name!r}: {failure}{origin}", files))
    note = f"at node {node.name!r} ({type(node.op).__name__}){origin}"
    error.add_note(LocalText(note, files))
    return error
