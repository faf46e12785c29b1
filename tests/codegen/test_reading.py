"""Schemas as people bring them."""

import io
import os
import subprocess
import sys
import zipfile

import pytest
from google.protobuf import descriptor_pb2, text_format

from ndops_codegen.reading.proto import op_list_class
from tests.support.schemas import OUT, ROOT, X, arg, op

PLAIN = op("grow", 'doc: "Größe 名"\n', X, OUT, arg("by", "FLOAT"))
ARGUMENTS = '[{name:"x", argType:6}, <name: \'y\'; argType:7>, {name:"by" argType:0}]'


def binary(text):
    return text_format.Parse(text, op_list_class()()).SerializeToString()


def jar(name, content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr(name, content)
    return archive.getvalue()


SPELLINGS = {
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16-be": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr and comments": "# ops\r" + PLAIN.replace("\n", " # note\r"),
    "tabs": PLAIN.replace("  ", "\t"),
    "colon": PLAIN.replace("opList {", "opList: {"),
    "angles": PLAIN.replace("{", "<").replace("}", ">"),
    "lists": f'opList: [{{name: "gr" "ow" doc: "Gr\\303\\266ße \\u540d" '
    f"argDescriptor: {ARGUMENTS}}}]",
    "binary": binary(PLAIN),
    "binary without zeros": binary(PLAIN.replace("argType: FLOAT", "")),
    "jar": jar("nd4j-op-def.pbtxt", PLAIN),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_package(project, spelling):
    project.generate(PLAIN)
    assert "up to date" in project.generate(SPELLINGS[spelling], "--check")


def test_several_files_folders_and_paths_with_spaces(project):
    project.write("my ops/deep/a b.pbtxt", PLAIN)
    project.write("my ops/notes.txt", "not a schema")
    project.write("other.pbtxt", op("other", X))
    project.ndops("generate", "my ops", "other.pbtxt", "my ops/deep/a b.pbtxt", "-o", "out put/pkg")
    assert b'"grow", "other"' in project.snapshot("out put/pkg")["base.py"]


def test_hidden_folders_are_skipped_unless_they_are_named(project):
    for name in ("a.pbtxt", ".ipynb_checkpoints/a.pbtxt", "deep/.old/more/a.pbtxt"):
        project.write(f".ops/{name}", PLAIN)
    assert "1 op checked: 0 errors" in project.ndops("lint", ".ops")


def test_a_damaged_cache_is_not_believed(project):
    environment = os.environ | {"PYTHONPYCACHEPREFIX": "cache", "PYTHONDONTWRITEBYTECODE": "1"}
    project.python("-c", "import ndops_codegen.catalogue as c; c.load_catalogue()", env=environment)
    (cache,) = project.folder.rglob("*.model")
    words = b"fall off one end"
    assert words in cache.read_bytes()
    cache.write_bytes(cache.read_bytes().replace(words, words.upper()))
    shown = project.python("-m", "ndops_codegen", "show", "roll", env=environment)
    assert words.decode() in " ".join(shown.stdout.split())


def test_an_unknown_field_is_a_warning_with_its_place(project):
    output = project.generate(op("one", "  argDescriptr { deep { a: [1, 2] } }\n", X))
    assert (
        "ops.pbtxt:3:3: warning: OpDescriptor has no field argDescriptr; did you mean argDescriptor"
        in output
    )


CAUSES = {
    "is empty": "",
    "only comments": "# nothing\n",
    "1:1: error: the file is cut off": PLAIN[:-3],
    "string is cut off": PLAIN[:20],
    "HTML page": "\n\n<!DOCTYPE html>\n<html lang='en'>",
    "1:1: error: this is a Markdown code fence": f"```protobuf\n{PLAIN}```\n",
    "other kind of pbtxt: it starts with node": 'node { name: "a" op: "Const" }',
    "looks like JSON": '{"opList": []}',
    "3:9: error: this is not UTF-8": PLAIN.replace("名", "").encode("cp1252"),
    "without a byte order mark": PLAIN.encode("utf-16-le"),
    "binary file is cut off": binary(PLAIN)[:-5],
    "no nd4j-op-def.pbtxt; the nd4j-api jar does, in release 1.0.0-M2": jar("other.txt", "x"),
    "archive is cut off": jar("nd4j-op-def.pbtxt", PLAIN)[:-30],
    "typographic quote": "opList { name: \u201cone\u201d }",
    "a '}' is missing": 'opList { name: "a"\nopList { name: "b" }',
    "no opList block": 'namespace: "a"',
    "nested past the limit": "opList { " + "a { " * 100_000,
    "larger than the limit": jar("nd4j-op-def.pbtxt", " " * 2**26),
    "argIndex may be 255": op("one", arg("n", "INT64", 2**31 - 1)),
    "200 characters": op("n" * 500, X),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_what_is_no_schema_gets_its_cause_named(project, cause):
    assert cause in project.generate(CAUSES[cause], status=2)
    assert not (project.folder / "pkg").exists()


def test_a_missing_file_and_an_empty_folder(project):
    (project.folder / "empty").mkdir()
    output = project.ndops("lint", "absent.pbtxt", "empty", status=2)
    assert (
        "absent.pbtxt: error: cannot read it" in output
        and "empty: error: this folder holds no" in output
    )


def test_output_survives_a_cp1252_console(project):
    project.write("ops.pbtxt", PLAIN)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    shown = project.python(
        "-m",
        "ndops_codegen",
        "show",
        "grow",
        "--schema",
        "ops.pbtxt",
        env=environment,
        encoding="cp1252",
    )
    assert "Größe \\u540d" in shown.stdout


def test_output_survives_a_closed_pipe(project):
    project.write(
        "ops.pbtxt", 'kernelModule: "k"\n' + "".join(op(f"op{n}", X) for n in range(2000))
    )
    command = [sys.executable, "-m", "ndops_codegen", "lint", "ops.pbtxt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_compiled_descriptor_matches_op_proto(project):
    project.python(
        "-m",
        "grpc_tools.protoc",
        f"-I{ROOT / 'schema'}",
        "--descriptor_set_out=op.desc",
        "op.proto",
        check=True,
    )
    fresh, committed = (
        (folder / "op.desc").read_bytes() for folder in (project.folder, ROOT / "schema")
    )
    parse = descriptor_pb2.FileDescriptorSet.FromString
    assert parse(fresh) == parse(committed), "run make proto"


def test_an_empty_list_is_a_default(project):
    schema = op("one", arg("n", "INT64", 0, "isArray: true int64Values: []"))
    assert project.load(schema).ops.One().arguments == {"n": ()}
