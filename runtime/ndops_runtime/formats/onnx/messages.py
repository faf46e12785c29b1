"""The onnx package's protobuf messages.

Importing the whole package takes longer than reading most models, since it loads ml_dtypes. So
its one module of messages is run alone. protobuf keeps one class for each message, so these are
the classes that `import onnx` gives too. Import the package itself only where a model needs it.
"""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

__all__ = ["proto"]

if TYPE_CHECKING:
    import onnx as proto
else:
    _package = importlib.util.find_spec("onnx")
    if _package is None or _package.origin is None:
        raise ModuleNotFoundError("To read ONNX models: pip install 'ndops[onnx]'", name="onnx")
    _file = Path(_package.origin).with_name("onnx_ml_pb2.py")
    _spec = importlib.util.spec_from_file_location("onnx.onnx_ml_pb2", _file)
    proto = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(proto)
