"""The message class of schema/op.proto, made at run time so that nobody needs protoc.

A compiled descriptor works with every protobuf major version, unlike a _pb2 module.
"""

import functools
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import Message

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the schema inside this package; a checkout holds it at the top.
SCHEMA_FOLDER = (_PACKAGE if (_PACKAGE / "schema").is_dir() else _PACKAGE.parents[1]) / "schema"


@functools.cache
def op_list_class() -> type[Message]:
    files = descriptor_pb2.FileDescriptorSet.FromString((SCHEMA_FOLDER / "op.desc").read_bytes())
    pool = descriptor_pool.DescriptorPool()  # our own, in case ND4J's classes are loaded too
    pool.AddSerializedFile(files.file[0].SerializeToString())
    descriptor = pool.FindMessageTypeByName("org.nd4j.ir.OpDescriptorList")
    return message_factory.GetMessageClass(descriptor)
