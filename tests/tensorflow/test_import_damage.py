"""A damaged model is refused clearly and in little memory, or else read rightly."""

import contextlib
import random
import struct
import tracemalloc

import cramjam
import numpy as np
import pytest
from google.protobuf.message import DecodeError

import ndops
from ndops_runtime.formats.tensorflow import checkpoints
from tests.tensorflow.support import recorded_graphs, unpacked

X = {"x": np.float32([[1, 2, 0.5]])}
INDEX, SHARD = "variables.index", "variables.data-00000-of-00001"
MOST_BYTES = 2**23


def mutated(content, generator):
    """With bytes changed, made into a huge number, dropped or added, or with its end cut off."""
    at = generator.randrange(len(content))
    new, dropped = generator.choice(
        [
            (bytes([content[at] ^ 1 << generator.randrange(8)]), 1),
            (generator.randbytes(1), 1),
            (b"\xff\xff\xff\xff\x7f", 5),
            (b"", generator.randint(1, 8)),
            (generator.randbytes(3), 0),
            (b"", len(content)),
        ]
    )
    return content[:at] + new + content[at + dropped :]


def varints(*numbers):
    encoded = bytearray()
    for number in numbers:
        while number >= 0x80:
            encoded.append(number & 0x7F | 0x80)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def block_of(records):
    entries = (varints(0, len(key), len(value)) + key + value for key, value in records)
    return b"".join(entries) + struct.pack("<II", 0, 1)


def index_around(block, compression=0):
    """A table with right checksums, so that damage in its one block reaches the parsers."""

    def sealed(content, compression=0):
        content += bytes([compression])
        return content + struct.pack("<I", checkpoints.masked_crc(content))

    first, last = sealed(block, compression), block_of([(b"~", varints(0, len(block)))])
    footer = varints(0, 0, len(first), len(last)).ljust(40, b"\0")
    return first + sealed(last) + footer + struct.pack("<Q", 0xDB4775248B80FB57)


@contextlib.contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()


def outcome(folder):
    try:
        results = ndops.Graph.from_tensorflow(folder, signature="scale").run(X, ["y", "label"])
    except ndops.GraphError as error:
        assert str(folder) in str(error)
        return "refused"
    return {name: array.tolist() for name, array in results.items()}


@pytest.mark.parametrize("name", [INDEX, SHARD])
def test_mutated_variables_never_give_a_wrong_value(name, tmp_path):
    folder = unpacked("module", tmp_path)
    path, expected = folder / "variables" / name, outcome(folder)
    content, generator, refusals = path.read_bytes(), random.Random(name), 0
    assert expected["y"] == [[1.5, 8.5, 5]]
    with little_memory():
        for _ in range(30):
            path.write_bytes(mutated(content, generator))
            found = outcome(folder)
            assert found in ("refused", expected)
            refusals += found == "refused"
    assert refusals > 20


def test_mutated_records_with_right_checksums_are_read_or_refused(tmp_path):
    variables = unpacked("module", tmp_path) / "variables"
    records = list(checkpoints._records((variables / INDEX).read_bytes()))
    keys = [key.decode() for key, _ in records[1:]]

    def read(block):
        (variables / INDEX).write_bytes(index_around(block))
        opened = checkpoints.Bundle(variables / "variables", keys)
        return [opened.array(key).tobytes() for key in keys]

    expected, generator, causes = read(block_of(records)), random.Random(0), set()
    with little_memory():
        for _ in range(700):
            at = generator.randrange(len(records))
            entry = records[at][0], mutated(records[at][1], generator)
            blocks = [block_of([*records[:at], entry, *records[at + 1 :]])]
            blocks.append(mutated(block_of(records), generator))
            try:
                assert read(generator.choice(blocks)) == expected
            except (ValueError, TypeError, DecodeError) as error:
                causes.add(str(error)[-12:])
    assert len(causes) > 12


def test_a_compressed_index_is_read_unless_it_is_damaged(tmp_path):
    folder = unpacked("module", tmp_path)
    path, expected = folder / "variables" / INDEX, outcome(folder)
    block = bytes(cramjam.snappy.compress_raw(block_of(checkpoints._records(path.read_bytes()))))
    path.write_bytes(index_around(block, 1))
    assert outcome(folder) == expected
    for damaged, compression, cause in [
        (block[:-3], 1, "cannot be decompressed"),
        (varints(2**32 - 1) + block, 1, "a size that it cannot have"),
        (block, 7, "unknown kind 7"),
    ]:
        path.write_bytes(index_around(damaged, compression))
        with pytest.raises(ndops.GraphError, match=cause):
            ndops.Graph.from_tensorflow(folder, signature="scale")


@pytest.mark.parametrize("name", [INDEX, SHARD])
def test_a_missing_file_of_the_variables_is_named(name, tmp_path):
    folder = unpacked("mlp", tmp_path)
    (folder / "variables" / name).unlink()
    with pytest.raises(ndops.GraphError, match=f"its variables are damaged: {name} is missing"):
        ndops.Graph.from_tensorflow(folder)


@pytest.mark.parametrize("name", ["frames/scanned", "functions/branch", "frozen/switch", "Conv2D"])
def test_a_mutated_graph_is_imported_or_refused(name, tmp_path):
    generator, refusals, path = random.Random(name), 0, tmp_path / "graph.pb"
    for _ in range(80):
        path.write_bytes(mutated(recorded_graphs()[name][0], generator))
        try:
            ndops.Graph.from_tensorflow(path)
        except ndops.GraphError:
            refusals += 1
    assert 40 < refusals < 80
