import numpy as np
import pytest

from ndops import OpError, base, legacy, ops

DIFFERENCES = {
    "compat_string_split": "Strings are cut as by `str.split`. ND4J does not count a delimiter at "
    "the end of a string, and drops only the first byte of a longer one.",
    "split_string": "It gives the pieces. ND4J declares the op, but computes nothing.",
}
ND4J_CANNOT_RUN = {"split_string": "Its body is empty, and it has no output."}


def samples():
    for op in (ops.CompatStringSplit, ops.SplitString):
        yield op(np.array(["one two", "three"]), " ")
        yield op(np.array([["a,b,c", "d"], [",e", "f,,g"]]), ",")
        yield op(np.array(["usr/local/bin"]), "/")
        yield op(np.array("x-y"), "-")


def test_empty_pieces_are_kept_and_a_delimiter_is_matched_whole():
    pieces = legacy.split_string(["é::b:c::", "", ":::"], "::")
    assert pieces.tolist() == ["é", "b:c", "", "", "", ":"]


def test_indices_lay_the_pieces_out():
    indices, values = legacy.compat_string_split([["a--b--"], ["c"]], "--")
    dense = base.sparse_to_dense(indices, (2, 1, 3), values, "?")
    assert dense.tolist() == [[["a", "b", ""]], [["c", "?", "?"]]]


def test_a_lone_string_has_only_places():
    assert legacy.compat_string_split("a b c", " ").indices.tolist() == [0, 1, 2]


def test_no_strings_give_no_pieces():
    indices, values = legacy.compat_string_split(np.zeros((0, 2), str), " ")
    assert indices.shape == values.shape == (0,)


def test_bad_calls_are_refused():
    with pytest.raises(OpError, match="delimiter != ''"):
        legacy.split_string(["a"], "")
    with pytest.raises(OpError, match="strings"):
        legacy.compat_string_split([1, 2], " ")
