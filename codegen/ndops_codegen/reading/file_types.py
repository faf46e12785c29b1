"""Tell what a file's bytes are: text in some encoding, binary protobuf, a jar, or no schema."""

import codecs
import io
import re
import zlib

from ..problems import Place, Report
from .binary import parse_binary
from .node import Node
from .text import parse_text

MAX_BYTES = 32 * 2**20
_JAR_MEMBER = "nd4j-op-def.pbtxt"
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_HTML = re.compile(r"\s*<(!doctype|html|head|!--|\?xml)", re.IGNORECASE)
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class _NoSchema(Exception):
    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        self.message, self.line, self.column = message, line, column


def parse_bytes(data: bytes, file: str, report: Report) -> Node | None:
    """The schema in a file, or None after reporting why there is none."""
    try:
        if len(data) > MAX_BYTES:
            raise _NoSchema(f"the file is larger than the limit of {MAX_BYTES >> 20} MiB")
        if data.startswith(b"PK\x03\x04"):
            return parse_bytes(_from_jar(data), f"{file}!{_JAR_MEMBER}", report)
        encoding = next((name for bom, name in _BOMS if data.startswith(bom)), "utf-8-sig")
        if encoding == "utf-8-sig" and _CONTROL.search(data):
            if (node := parse_binary(data, file, report)) is not None:
                return node
            if "opList".encode("utf-16-le")[:-1] in data:
                raise _NoSchema("this is UTF-16 without a byte order mark; save it as UTF-8")
            if b"opList" not in data:
                raise _NoSchema("this binary file is cut off, or is no protobuf OpDescriptorList")
        return parse_text(_text(data, encoding), file, report)
    except _NoSchema as cause:
        report.add(Place(file, cause.line, cause.column), "unreadable", cause.message)
        return None


def _text(data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace").split("\n")
        name = encoding.removesuffix("-sig").upper()
        message = f"this is not {name}, or is cut off inside a character; save the file as UTF-8"
        raise _NoSchema(message, len(before), len(before[-1]) + 1) from None
    if _HTML.match(text):
        raise _NoSchema(
            "this is an HTML page, not a schema; on GitHub, download the file with the Raw button",
            1,
            1,
        )
    if text.startswith("version https://git-lfs"):
        raise _NoSchema("this is a Git LFS pointer, not the file; run git lfs pull", 1, 1)
    if text.lstrip().startswith(("{", "[")):
        raise _NoSchema("this looks like JSON, not protobuf's text format", 1, 1)
    # Files joined with `cat` keep their byte order marks.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")


def _from_jar(data: bytes) -> bytes:
    import zipfile  # few schemas are jars, so it loads late

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as jar:
            names = [name for name in jar.namelist() if name.rpartition("/")[2] == _JAR_MEMBER]
            if not names:
                raise _NoSchema(
                    f"this archive holds no {_JAR_MEMBER}; "
                    "the nd4j-api jar does, in release 1.0.0-M2 and later"
                )
            with jar.open(min(names, key=len)) as member:
                content = member.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise _NoSchema(f"this archive is cut off or damaged ({error})") from None
    if content.startswith(b"PK\x03\x04"):
        raise _NoSchema(f"{_JAR_MEMBER} in this archive is another archive")
    return content
