"""The text parser against protobuf's specification, and against protoc."""

import math
import random
import struct
import subprocess
import sys

import pytest

from ndops_codegen.problems import Report
from ndops_codegen.reading.file_types import parse_bytes
from ndops_codegen.reading.node import Node
from tests.support.schemas import OUT, ROOT, X, arg, op

SIMPLE = dict(zip("\a\b\f\n\r\t\v?\\'\"", "abfnrtv?\\'\"", strict=True))


class Speller:
    """Draws values, each with one of the spellings that the specification allows."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def gap(self):
        return self.pick(["", "", " ", "\n", "\t\v\f", " # note \\ ' {\n"])

    def character(self, character):
        point, data = ord(character), character.encode()
        spellings = [f"\\U{point:08x}"]
        spellings += ["".join(map(form.format, data)) for form in ("\\{:03o}", "\\x{:02X}")]
        if point < 0x10000:
            spellings.append(f"\\u{point:04x}")
        else:
            spellings.append(
                "\\u{:x}\\u{:x}".format(*struct.unpack(">2H", character.encode("utf-16-be")))
            )
        if character in SIMPLE:
            spellings.append("\\" + SIMPLE[character])
        elif character.isprintable():
            spellings += [character] * 3
        if point < 128:  # a short escape, ended by another character than a digit
            spellings += [f"\\{point:o}\\u007e", f"\\x{point:x}\\u007e"]
        spelling = self.pick(spellings)
        return character + ("~" if spelling[1:].endswith("\\u007e") else ""), spelling

    def string(self):
        value = text = ""
        for _ in range(self.random.randint(1, 3)):
            quote = self.pick("'\"")
            characters = self.random.choices(
                "".join(SIMPLE) + "ux07N#{ \0é名😀", k=self.pick([0, 4])
            )
            pairs = [self.character(character) for character in characters]
            value += "".join(meant for meant, _ in pairs)
            text += quote + "".join(spelt for _, spelt in pairs) + quote + self.gap()
        return value, text

    def signed(self, value, text):
        return (-value, f"-{self.gap()}{text}") if self.random.random() < 0.5 else (value, text)

    def natural(self, value):
        return self.pick(["{}", "0{:o}", "0x{:x}", "0X{:X}"]).format(value)

    def integer(self):
        value = self.random.getrandbits(self.pick([1, 8, 63]))
        return self.signed(value, self.natural(value))

    def real(self):
        if self.random.random() < 0.2:
            word = self.pick(["inf", "INF", "Infinity", "nan", "NaN"])
            return self.signed(float(word), word)
        text = self.pick(["0", "12", "0.", "3.25", ".5"]) + self.pick(["", "e3", "E-2", "e+400"])
        return self.signed(float(text), text + self.pick(["", "f", "F"]))

    def boolean(self):
        value = self.pick([False, True])
        word = str(value)
        return value, self.pick([word, word.lower(), word[0].lower(), self.natural(int(value))])

    def enum(self):
        name, number = self.pick([("FLOAT", 0), ("BOOL", 4), ("STRING", 8)])
        return name, self.pick([name, self.natural(number)])

    def field(self, name, text, colon=":"):
        return f"{name}{self.gap()}{colon}{self.gap()}{text}{self.gap()}{self.pick(' ,;')}"

    def block(self, body):
        opener, closer = self.pick(["{}", "<>"])
        return f"{opener}{self.gap()}{body}{closer}"

    def repeated(self, name, texts, colon=":"):
        if self.random.random() < 0.5:
            return self.field(name, f"[{self.gap()}{f',{self.gap()}'.join(texts)}]", colon)
        return "".join(self.field(name, text, colon) for text in texts)

    def argument(self):
        drawn = {
            "stringValue": self.string(),
            "int64Value": self.integer(),
            "doubleValue": self.real(),
            "boolValue": self.boolean(),
            "argType": self.enum(),
        }
        names = [self.string() for _ in range(2)]
        fields = [self.field(name, text) for name, (_, text) in drawn.items()]
        fields.append(self.repeated("formerName", [text for _, text in names]))
        self.random.shuffle(fields)
        values = {name: value for name, (value, _) in drawn.items()}
        return values | {"formerName": [name for name, _ in names]}, self.block("".join(fields))

    def schema(self, size):
        arguments = [self.argument() for _ in range(size)]
        body = self.repeated("argDescriptor", [text for _, text in arguments], self.pick(["", ":"]))
        return [values for values, _ in arguments], "opList" + self.block('name: "a" ' + body)


def arguments_in(data):
    report = Report()
    root = parse_bytes(data, "ops", report)
    assert isinstance(root, Node) and not report.problems, report.problems
    return [comparable(node.values) for node in root.all("opList")[0].all("argDescriptor")]


def comparable(values):
    """Numbers by their spelling, so that -0.0 is not 0.0, and NaN is itself."""
    real = values["doubleValue"]
    return values | {"doubleValue": "nan" if math.isnan(real) else repr(real)}


@pytest.mark.parametrize("seed", range(4))
def test_every_valid_spelling_gives_its_value_as_in_protoc(seed):
    expected, text = Speller(seed).schema(250)
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'schema'}", "op.proto"]
    encoded = subprocess.run(
        [*protoc, "--encode=org.nd4j.ir.OpDescriptorList"], input=text.encode(), capture_output=True
    )
    assert not encoded.returncode, encoded.stderr
    expected = list(map(comparable, expected))
    assert arguments_in(text.encode()) == expected == arguments_in(encoded.stdout)


def test_damaged_text_gets_a_located_problem_and_no_traceback():
    draw = random.Random(0)
    refused = 0
    for seed in range(400):
        text = Speller(seed).schema(1)[1]
        at = draw.randrange(len(text))
        damaged = (
            text[:at]
            + draw.choice(["", *"\\\"'-[]{}<:,.#x9\n"])
            + text[at + draw.choice([0, 1, 500]) :]
        )
        report = Report()
        parse_bytes(damaged.encode(), "ops", report)
        assert all(problem.place.line for problem in report.problems), damaged
        refused += bool(report.errors)
    assert refused > 200


@pytest.mark.parametrize(
    "string",
    [
        r"\q",
        r"\8",
        r"\400",
        r"\xg",
        r"\u12",
        r"\U00110000",
        r"\N{BULLET}",
        r"\é",
        r"\ud800",
        r"\377",
    ],
)
def test_a_bad_escape_is_an_error_at_its_string(project, string):
    project.write("ops.pbtxt", op("one", f'  doc: "a{string}"\n', X))
    output = project.ndops("lint", "ops.pbtxt", status=1)
    assert "ops.pbtxt:3:8: error:" in output and "escape" in output


@pytest.mark.parametrize(
    "field",
    [
        "doubleValue: - -1",
        "doubleValue: 2 . 0",
        "doubleValue: 0x10",
        "doubleValue: -",
        "int64Value: 08",
        "int64Value: 1.0",
        "int64Value: 10bar",
        "int64Value: 0x8000000000000000",
        "boolValue: 2",
        'doc: "open\\"\n',
    ],
)
def test_what_the_specification_forbids_is_refused(project, field):
    kind = {"i": "INT64", "b": "BOOL"}.get(field[0], "DOUBLE")
    assert "ops.pbtxt:3:" in project.generate(op("one", arg("n", kind, 0, field)), status=2)


def test_tensor_values_and_extensions_are_read_past(project):
    project.generate(op("one", X, OUT))
    tensor = r'inputValue { dims: [1, - 1] raw_data: "\377\x80\000" }'
    extensions = "[com.acme.note]: 1 [example.com/acme.Any] { a: - inf }"
    schema = op("one", arg("x", "INPUT_TENSOR", 0, tensor), OUT, extensions)
    output = project.generate(schema, "--check")
    assert "no field [com.acme.note]" in output and "up to date" in output
