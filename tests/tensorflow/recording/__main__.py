"""Record what TensorFlow computes, for tests that run without it.

    python -m tests.tensorflow.recording    # in an environment with tensorflow-cpu

A graph's case is one GraphDef. Its placeholders are `in_N`, and its outputs `out_N`. Constants
named `value/in_N` and `value/out_N` hold what was fed, and what TensorFlow gave.
"""

import os
import tempfile
import zipfile
from pathlib import Path

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # its kernels differ from TensorFlow's own in corners

from . import corners, models, other_dtypes, programs, single_ops

files = {}
for name, graph in [
    *single_ops.cases(),
    *programs.cases(),
    *other_dtypes.cases(),
    *corners.cases(),
]:
    number = sum(path.startswith(f"graphs/{name}/") for path in files)
    files[f"graphs/{name}/{number}.pb"] = graph.SerializeToString(deterministic=True)
with tempfile.TemporaryDirectory() as scratch:
    models.save_all(Path(scratch))
    for path in sorted(Path(scratch).rglob("*")):
        if path.is_file() and path.name != "fingerprint.pb":
            files[f"models/{path.relative_to(scratch)}"] = path.read_bytes()
with zipfile.ZipFile(Path(__file__).parents[1] / "recorded.zip", "w") as archive:
    for path, content in files.items():
        archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED, 9)
