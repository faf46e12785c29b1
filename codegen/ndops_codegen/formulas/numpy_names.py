"""NumPy's functions and constants, as a formula may spell them.

A call is rewritten as a formula of the catalogue's ops, which is then checked like any other.
"""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Callable, Sequence

from ..problems import did_you_mean
from .builtins_and_methods import METHODS
from .syntax import bad_grammar, bad_name

PREFIXES = ("np", "numpy")
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = ["float16", "bfloat16", "float32", "float64", "bool", *_INTEGERS]
DTYPES = {name: name for name in _DTYPES} | {"int": "int64", "float": "float64", "bool_": "bool"}
CONSTANTS: dict[str, str | float | None] = {**DTYPES, "newaxis": None, "e": math.e}

_SAME_NAMES = {
    "math": "abs acos acosh add asin asinh atan atan2 atanh ceil cos cosh count_nonzero exp expm1 "
    "floor fmod greater greater_equal isfinite isinf isnan less less_equal log log1p "
    "maximum minimum multiply pow rint sign sin sinh sqrt "
    "square subtract tan tanh",
    "base": "argwhere broadcast_to concat expand_dims roll tile unstack zeros_like ones_like",
    "linalg": "matmul",
    "bitwise": "left_shift right_shift",
}
_OTHER_NAMES = {
    "absolute": "math.abs",
    "concatenate": "base.concat",
    "equal": "math.equals",
    "negative": "math.neg",
    "not_equal": "math.not_equals",
    "power": "math.pow",
    **{f"arc{name}": f"math.a{name}" for name in ("sin", "cos", "tan", "tan2")},
    **{f"arc{name}": f"math.a{name}" for name in ("sinh", "cosh", "tanh")},
    **{f"linalg.{name}": f"linalg.{name}" for name in ("cholesky", "det", "inv")},
}
_OPS = {name: f"{space}.{name}" for space, names in _SAME_NAMES.items() for name in names.split()}
_OPS |= _OTHER_NAMES
_AS_METHODS = {name: name for name in METHODS - {"flatten"}} | {"amax": "max", "amin": "min"}


def _arange(start: str, stop: str = "", step: str = "1", dtype: str = "None") -> str:
    """Starting from an int64 zero makes the result 64 bits wide, as NumPy's is."""
    zero = "ndops.base.cast(0, 'int64')"
    bounds = f"{zero} + {start}, {stop}" if stop else f"{zero}, {start}"
    return f"ndops.base.range({bounds}, {step}, dtype={dtype})"


def _array(a: str, dtype: str = "") -> str:
    return f"ndops.base.cast({a}, {dtype or f'{a}.dtype'})"


def _full(shape: str, fill_value: str, dtype: str = "") -> str:
    return f"ndops.base.broadcast_to({_array(fill_value, dtype)}, {shape})"


def _diagonals(comparison: str) -> Callable[..., str]:
    def matrix(N: str, M: str = "", k: str = "0", dtype: str = "float") -> str:
        columns = N if M in ("", "(None)") else M
        return f"({_arange(N)}[:, None] + {k} {comparison} {_arange(columns)}).astype({dtype})"

    return matrix


def _linspace(
    start: str, stop: str, num: str = "50", endpoint: str = "", *, dtype: str = ""
) -> str:
    count, kept = (f"{num} + (not {endpoint})", f"[:{num}]") if endpoint else (num, "")
    numbers = f"ndops.base.linspace({start}, {stop}, {count}, dtype=float){kept}"
    return f"{numbers}.astype({dtype})" if dtype else numbers


def _window(middle: float, swing: float) -> Callable[[str], str]:
    def window(M: str) -> str:
        positions = _arange(f"(1 - {M})", M, "2")
        angles = f"pi * {positions} / ndops.math.maximum({M} - 1, 1)"
        return f"{middle} + {swing} * ndops.math.cos({angles})"

    return window


def _pad(
    array: str, pad_width: str, mode: str = "'constant'", *, constant_values: str = "0"
) -> str:
    """One number, or one pair, stands for every axis."""
    match _parsed(pad_width):
        case ast.List([ast.List() | ast.Tuple(), _, *_]) | ast.Tuple(
            [ast.List() | ast.Tuple(), _, *_]
        ):
            pairs = pad_width
        case _:
            pairs = f"ndops.base.broadcast_to({pad_width}, [{array}.ndim, 2])"
    return f"ndops.nn.pad({array}, {pairs}, {constant_values}, mode={mode})"


def _along(a: str, axis: str) -> tuple[str, str]:
    """With no axis, NumPy works on the flattened tensor."""
    return (f"{a}.ravel()", "0") if axis in ("", "(None)") else (a, axis)


def _logical(symbol: str) -> Callable[[str, str], str]:
    return lambda x1, x2: f"{x1}.astype(bool) {symbol} {x2}.astype(bool)"


# Each has NumPy's signature. It is given the text of each argument, in brackets.
_FORMULAS: dict[str, Callable[..., str]] = {
    "arange": _arange,
    "array": _array,
    "asarray": _array,
    "full": _full,
    "zeros": lambda shape, dtype="float": _full(shape, "0", dtype),
    "ones": lambda shape, dtype="float": _full(shape, "1", dtype),
    "full_like": lambda a, fill_value: f"ndops.base.fill_like({a}, {fill_value})",
    "eye": _diagonals("=="),
    "tri": _diagonals(">="),
    "linspace": _linspace,
    "hanning": _window(0.5, 0.5),
    "hamming": _window(0.54, 0.46),
    "where": lambda condition, x, y: f"ndops.base.select({condition}, {x}, {y})",
    "clip": lambda a, a_min="None", a_max="None", *, min="", max="": (
        f"{a}.clip({min or a_min}, {max or a_max})"
    ),
    "triu": lambda m, k="0": f"ndops.linalg.triu({m}, k={k})",
    "tril": lambda m, k="0": f"ndops.linalg.triu({m}.mT, k=-{k}).mT",
    "stack": lambda arrays, axis="0": f"ndops.base.stack({arrays}, axis={axis})",
    "split": lambda ary, sections, axis="0": f"ndops.base.split({ary}, {sections}, {axis})",
    "reshape": lambda a, shape: f"{a}.reshape({shape})",
    "transpose": lambda a, axes="None": f"{a}.transpose({axes})",
    "repeat": lambda a, repeats, axis="": "ndops.base.repeat({1}, {0}, axis={2})".format(
        repeats, *_along(a, axis)
    ),
    "take": lambda a, indices, axis="": "ndops.base.gather({1}, {0}, {2})".format(
        indices, *_along(a, axis)
    ),
    "cumprod": lambda a, axis="": "ndops.base.cumprod({}, {})".format(*_along(a, axis)),
    "flip": lambda m, axis="": (
        f"ndops.base.reverse({m}, {f'range({m}.ndim)' if axis in ('', '(None)') else axis})"
    ),
    "pad": _pad,
    "logical_and": _logical("&"),
    "logical_or": _logical("|"),
    "logical_xor": _logical("^"),
    "logical_not": lambda x: f"~{x}.astype(bool)",
    "sort": lambda a, axis="-1": f"ndops.math.sort({a}, axis={axis})",
    "argsort": lambda a, axis="-1": f"ndops.math.argsort({a}, axis={axis})",
    "einsum": lambda subscripts, *operands: (
        f"ndops.linalg.einsum([{', '.join(operands)}], {subscripts})"
    ),
    "outer": lambda a, b: f"{a}.ravel()[:, None] * {b}.ravel()",
    "linalg.norm": lambda x, *, axis="None", keepdims="False": (
        f"ndops.math.reduce_norm2({x}, {axis}, keepdims={keepdims})"
    ),
    "round": lambda a: f"ndops.math.rint({a})",
    "divide": lambda x1, x2: f"{x1} / {x2}",
    "true_divide": lambda x1, x2: f"{x1} / {x2}",
    "floor_divide": lambda x1, x2: f"{x1} // {x2}",
    "mod": lambda x1, x2: f"{x1} % {x2}",
    "remainder": lambda x1, x2: f"{x1} % {x2}",
    "exp2": lambda x: f"2.0 ** {x}",
    "log2": lambda x: f"ndops.math.log({x}) / {math.log(2)}",
    "log10": lambda x: f"ndops.math.log({x}) / {math.log(10)}",
    "deg2rad": lambda x: f"{x} * (pi / 180)",
    "rad2deg": lambda x: f"{x} * (180 / pi)",
}
FUNCTIONS = frozenset((*_OPS, *_AS_METHODS, *_FORMULAS))
MORE_METHODS = ("argsort", "cumprod", "repeat", "round", "take")
"""An array has these and a Variable does not, so they are rewritten as functions."""

FALSE_FRIENDS = {
    "amax": "compares absolute values",
    "amin": "compares absolute values",
    "mod": "gives integers the sign of the dividend",
    "remainder": "divides to the nearest integer",
    "round": "rounds halves away from zero",
}
"""Ops that have the name of one of NumPy's functions, and other values."""

_INSTEAD = {
    "take_along_axis": "gather_elements(x, indices, axis=...), which does not broadcast",
    "moveaxis": "x.transpose(...) or x.swapaxes(...)",
    "hstack": "concat(xs, axis)",
    "vstack": "concat(xs, axis) or stack(xs)",
    "dot": "a @ b",
    "diff": "x[..., 1:] - x[..., :-1]",
    "logaddexp": "reduce_logsumexp(stack([a, b]), 0)",
    "logsumexp": "reduce_logsumexp(x, axis)",
    "norm": "reduce_norm2(x, axis)",
    "finfo": "dtype_limit(x.dtype, ...)",
    "random.rand": "random.uniform(shape)",
    "random.random": "random.uniform(shape)",
    "random.uniform": "random.uniform(shape)",
    "random.randn": "random.normal(shape)",
    "random.normal": "random.normal(shape)",
    "random.standard_normal": "random.normal(shape)",
    "average": "x.mean(axis=...)",
    **dict.fromkeys(
        ("fft.fft", "fft.ifft", "fft.rfft", "fft.irfft"),
        "math.fft(z), where the last axis of z holds the real and the imaginary part",
    ),
}


def advice(name: str) -> str:
    """What to write for a function that formulas lack, as the end of a message."""
    return f"; write {_INSTEAD[name]}" if name in _INSTEAD else ""


def rewritten(name: str, arguments: Sequence[ast.expr], keywords: list[ast.keyword]) -> ast.expr:
    """`name` is what follows `np.`. Raises FormulaError."""
    if name not in FUNCTIONS:
        hint = advice(name) or did_you_mean(name, FUNCTIONS)
        raise bad_name(f"formulas have no np.{name[:60]}{hint or '; call an op by its own name'}")
    if any(isinstance(argument, ast.Starred) for argument in arguments):
        raise bad_grammar(f"* is not allowed among the arguments of {name}")
    if name in _OPS:
        return ast.Call(_parsed(f"ndops.{_OPS[name]}"), list(arguments), keywords)
    if name not in _FORMULAS:
        if not arguments:
            raise bad_name(f"{name} needs a tensor, by position")
        method = ast.Attribute(arguments[0], _AS_METHODS[name])
        return ast.Call(method, list(arguments[1:]), keywords)
    return _filled_in(name, _FORMULAS[name], arguments, keywords)


def _filled_in(
    name: str,
    formula: Callable[..., str],
    arguments: Sequence[ast.expr],
    keywords: list[ast.keyword],
) -> ast.expr:
    try:
        texts = [f"({ast.unparse(argument)})" for argument in arguments]
        by_word = {word.arg or "": f"({ast.unparse(word.value)})" for word in keywords}
        inspect.signature(formula).bind(*texts, **by_word)
        return _parsed(formula(*texts, **by_word))
    except TypeError as error:
        raise bad_name(f"{name}: {error}") from None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise bad_grammar(f"the arguments of {name} are nested too deeply") from None


def with_free_sizes(
    path: str, arguments: Sequence[ast.expr], keywords: list[ast.keyword]
) -> ast.expr | None:
    """Rewrite `tri` and `triu` with ranges, since their options cannot be a graph's free sizes."""
    if path not in ("linalg.tri", "linalg.triu"):
        return None
    formula = _tri_by_ranges if path == "linalg.tri" else _triu_by_ranges
    return _filled_in(path, formula, arguments, keywords)


def _tri_by_ranges(rows: str, columns: str = "", k: str = "0", dtype: str = "'float32'") -> str:
    return _FORMULAS["tri"](rows, columns, k, dtype)


def _triu_by_ranges(x: str, k: str = "0") -> str:
    """The comprehension names `x`, so that it is computed once."""
    below = _FORMULAS["tri"]("upper.shape[-2]", "upper.shape[-1]", "(diagonal - 1)", "bool")
    return f"[ndops.base.select({below}, False, upper) for upper, diagonal in [({x}, {k})]][0]"


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
