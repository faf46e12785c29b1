"""Which dtypes an input allows, and which dtype mixed operands take."""

import functools
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from .types import DType

Allowed: TypeAlias = Literal[
    "any",
    "comparable",
    "numbers",
    "numbers_or_booleans",
    "floats",
    "reals",
    "wide_reals",
    "summands",
    "integers",
    "indices",
    "booleans",
    "strings",
]

BOOL = np.dtype(np.bool_)
INT32 = np.dtype(np.int32)
INT64 = np.dtype(np.int64)
UINT64 = np.dtype(np.uint64)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)

_NAMES_BY_CODE = {
    1: "bool",
    3: "float16",
    5: "float32",
    6: "float64",
    7: "int8",
    8: "int16",
    9: "int32",
    10: "int64",
    11: "uint8",
    12: "uint16",
    13: "uint32",
    14: "uint64",
    17: "bfloat16",
    50: "str",
}
_CODES_BY_NAME = {name: code for code, name in _NAMES_BY_CODE.items()}
_NARROW = ("float8", "float6", "float4", "int4", "uint4", "int2", "uint2")
_AS_FLOATS = ("floats", "reals", "wide_reals")
_IN_WORDS = {
    **dict.fromkeys(("any", "comparable"), "numbers, booleans or strings"),
    **dict.fromkeys(("reals", "wide_reals", "summands"), "numbers"),
}
_BOOLEAN, _INTEGER, _FLOAT = 1, 2, 3
_RANKS = {"b": _BOOLEAN, "i": _INTEGER, "u": _INTEGER, "f": _FLOAT}


@functools.lru_cache(128)
def from_name(name: str) -> DType:
    if name == "bfloat16" or is_narrow_name(name):
        import ml_dtypes  # noqa: F401  (it tells NumPy these names)
    return np.dtype(name)


def is_narrow_name(name: str) -> bool:
    return name.partition("_")[0] in _NARROW


def is_narrow(dtype: DType) -> bool:
    """Whether it is one of ml_dtypes' numbers of eight bits or fewer, which ONNX has."""
    return dtype.itemsize == 1 and is_narrow_name(dtype.name)


def name_of(dtype: DType) -> str:
    return "str" if dtype.kind == "U" else dtype.name


def from_code(code: int) -> DType:
    """The dtype that libnd4j numbers `code`, as in an iArg or a SameDiff file."""
    if code not in _NAMES_BY_CODE:
        raise ValueError(f"{code} is not one of ND4J's dtype codes")
    return from_name(_NAMES_BY_CODE[code])


def code_of(dtype: DType) -> int:
    return code_of_name(name_of(dtype))


def code_of_name(name: str) -> int:
    if name not in _CODES_BY_NAME:
        raise ValueError(f"ND4J has no dtype {name}")
    return _CODES_BY_NAME[name]


def is_float(dtype: DType) -> bool:
    """Whether `dtype` is a float type. NumPy files bfloat16 under another kind."""
    return dtype.kind == "f" or (dtype.kind == "V" and dtype.name == "bfloat16")


def is_half(dtype: DType) -> bool:
    return dtype.itemsize == 2 and is_float(dtype)


def largest_finite(floats: DType) -> Any:
    """As a NumPy scalar. Unlike `np.finfo`, this knows bfloat16."""
    return np.nextafter(*np.array([np.inf, 0], floats))


def are_same(first: DType, second: DType) -> bool:
    """Whether two dtypes are equal. Strings may differ in length."""
    return first == second or first.kind == second.kind == "U"


def kind_rank(dtype: DType) -> int:
    """1 for booleans, 2 for integers, 3 for floats, and 0 for all else, such as strings."""
    return _FLOAT if is_float(dtype) else _RANKS.get(dtype.kind, 0)


def kernel_dtype(dtype: DType, allowed: Allowed, weak: bool = False) -> DType:
    """The dtype in which a kernel receives an input of `dtype`. Raises TypeError if it is refused.

    For example, "reals" turns int32 into float32, while "floats" refuses it. `weak` says that the
    input was a Python number or list.
    """
    rank = kind_rank(dtype)
    if allowed in _AS_FLOATS and rank in (_BOOLEAN, _INTEGER):
        if weak or allowed == "wide_reals":
            return FLOAT64
        if allowed == "reals":
            return FLOAT32
    elif allowed == "indices" and rank >= _INTEGER:
        return dtype if dtype.kind == "i" else INT64
    elif allowed == "booleans" and rank:
        return BOOL
    elif (
        (allowed in ("any", "comparable") and dtype.kind != "O")
        or (allowed == "numbers" and rank >= _INTEGER)
        or (allowed == "numbers_or_booleans" and rank)
        or (allowed == "summands" and (rank or dtype.kind in "cm"))
        or (allowed in _AS_FLOATS and rank == _FLOAT)
        or (allowed == "integers" and rank == _INTEGER)
        or (allowed == "strings" and dtype.kind == "U")
    ):
        return dtype if dtype.isnative else dtype.newbyteorder()
    wanted = _IN_WORDS.get(allowed, allowed.replace("_", " "))
    raise TypeError(f"expected {wanted}, got {name_of(dtype)}")


def total_dtype(terms: DType, asked: DType | None) -> DType:
    """The dtype of a sum or a product. As in NumPy, booleans and integers widen to 64 bits."""
    if asked is not None:
        return asked
    return {"b": INT64, "i": INT64, "u": UINT64}.get(terms.kind, terms)


def common(operands: Sequence[tuple[DType, bool]], allowed: Allowed) -> DType:
    """The one dtype that an op's operands are converted to. Each is a pair `(dtype, is_weak)`.

    The highest kind wins: float over integer, and integer over boolean. Within that kind, the
    result is the narrowest dtype that holds all the arrays. Python numbers and lists are weak: they
    decide only if no array is of that kind. So a float32 array with 1.0 gives float32.
    """
    ranks = [kind_rank(dtype) for dtype, _ in operands]
    if not all(ranks):
        if len({dtype.kind for dtype, _ in operands}) > 1:
            names = " and ".join(name_of(dtype) for dtype, _ in operands)
            raise TypeError(f"cannot combine {names}")
        return kernel_dtype(np.result_type(*(dtype for dtype, _ in operands)), allowed)
    top = max(ranks)
    leaders = [operand for operand, rank in zip(operands, ranks, strict=True) if rank == top]
    arrays = {dtype for dtype, weak in leaders if not weak}
    deciding = arrays or {dtype for dtype, _ in leaders}
    widest = _widest(deciding)
    if kind_rank(widest) != top and allowed not in ("reals", "wide_reals"):
        # Compared integers keep their own dtypes, and Python's are refused if they do not fit.
        if arrays and allowed != "comparable":
            names = " and ".join(sorted(map(name_of, arrays)))
            raise TypeError(f"no integer dtype holds {names}; cast one of them")
        widest = UINT64
    return kernel_dtype(widest, allowed, not arrays)


def _widest(dtypes: set[DType]) -> DType:
    """The narrowest dtype that holds them all. As in NumPy, uint64 with int64 gives float64."""
    if len(dtypes) == 1:
        return next(iter(dtypes))
    # NumPy cannot combine float16 with bfloat16, and float32 holds both.
    return np.result_type(*(FLOAT32 if dtype.kind == "V" else dtype for dtype in dtypes))


def common_in_nd4j(operands: Sequence[tuple[DType, bool]], allowed: Allowed) -> DType:
    """ND4J's version of `common`, in which the first array of the highest kind decides.

    So float32 with float64 gives float32. "wide_reals" turns integers into float32, not float64.
    """
    allowed = "reals" if allowed == "wide_reals" else allowed
    if not all(kind_rank(dtype) for dtype, _ in operands):
        return common(operands, allowed)
    dtype, weak = max(operands, key=lambda operand: (kind_rank(operand[0]), not operand[1]))
    return kernel_dtype(dtype, allowed, weak)
