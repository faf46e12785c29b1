"""Random formulas whose operands fit, found by letting NumPy compute each part."""

import random
import warnings

import numpy as np

from tests.support.formulas import option, output, tensor
from tests.support.numpy_library import NUMPY
from tests.support.schemas import op

OPTIONS = {"scale": 0.75, "count": 2, "flag": True, "pair": [1, 2]}
_SHAPES = ("n", "m", "n m", "m n", "n 1", "1 m", "k n m", "n n", "", "2 m")
_LEAVES = (
    *("x", "y", "z", "ids", "mask") * 3,
    *("scale", "count", "n", "m", "2", "-3", "0.5", "pi", "x.ndim", "y.size", "arange(m)"),
    *("np.array([n, 2])", "np.array(x.shape)", "pair", "(pair > 1)", "(pair * n)"),
)
_SUBSCRIPTS = (
    *("0", "-1", "1:", ":-1", "::2", "::-1", "None", "..., None", "..., 0", "..., : m // 2"),
    *(":, None", "n - 1", ":count", "[1, 0]", "..., [0, -1]", "arange(n) % 2", "-n:, ..., None"),
)
_AXES = ("", "0", "-1", "axis=-1, keepdims=True", "axis=(0, -1)", "keepdims=flag")
# A capital letter is a part that is drawn in turn. Quotients and roots get safe operands.
_FORMS = (
    *(f"(A {symbol} B)" for symbol in "+-*+-*@"),
    *("(A / (abs(B) + 1))", "(A // 2)", "(A % 3)", "(A ** 2)", "(1.5 ** tanh(A * 1.0))", "(-A)"),
    *(f"(A {symbol} B)" for symbol in ("<", ">=")),
    *("(A - B == 0)", "(A != 1)"),
    *("(A & B)", "(A | B)", "(A ^ B)", "(~A)", "(A if flag else B)", "(A if count > 2 else B)"),
    *("sqrt(abs(A) + 0.5)", "cos(A * 1.0)", "abs(A)", "maximum(A, B)", "np.minimum(A, B)"),
    *("where(A > 0, B, C)", "clip(A, -1, 2)", "A.T", "A.mT", "A.ravel()", "A.reshape(-1, 1)"),
    *(
        "A.reshape(m, -1)",
        "A.swapaxes(0, -1)",
        "A.astype(x.dtype)",
        "A.astype(float)",
        "tril(A.mT)",
    ),
    *("stack([A, B], axis=-1)", "concatenate([A, B])", "A.cumsum(-1)", "np.roll(A, 1, 0)"),
    *("A.shape[-1]", "len(A)", "min(n, m)", "stack([A * i for i in range(1, 3)])"),
    *(f"A[{key}]" for key in _SUBSCRIPTS),
    *(f"A.{method}({axes})" for method in ("sum", "mean", "max") for axes in _AXES[:4]),
    *(f"A.{method}({axes})" for method in ("any", "min", "var") for axes in _AXES[3:]),
)


class RandomOp:
    """With float64 and int64 alone, NumPy's dtypes are also ndops'."""

    def __init__(self, seed):
        self._random = choices = random.Random(seed)
        self.name = f"op_{seed}"
        self.sizes = dict(zip("nmk", choices.sample(range(2, 6), 3), strict=True))
        self.shapes = {"x": "n m"} | {
            name: choices.choice(_SHAPES) for name in ("y", "z", "ids", "mask")
        }
        draws, self.arrays = np.random.default_rng(seed), {}
        for name, words in self.shapes.items():
            shape = [int(self.sizes.get(word, word)) for word in words.split()]
            whole = np.asarray(draws.integers(-3, 4, shape))
            # Eighths add up exactly, so that a comparison seldom rests on a rounding.
            eighths = draws.integers(-16, 17, shape) / 8
            self.arrays[name] = np.asarray({"ids": whole, "mask": whole > 0}.get(name, eighths))
        self.formula = self._part(4)

    def by_numpy(self, formula=None):
        scope = NUMPY | {"abs": abs, "len": len} | OPTIONS | self.sizes | self.arrays
        scope["pair"] = np.array(scope["pair"])
        with np.errstate(all="raise"), warnings.catch_warnings(action="ignore"):
            return np.asarray(eval(formula or self.formula, scope))

    def declared(self):
        floats = self._random.choice(["dtypes: FLOATS", ""])
        fields = {"ids": "", "mask": self._random.choice(["dtypes: BOOLEANS", ""])}
        return op(
            self.name,
            *(tensor(name, shape, fields.get(name, floats)) for name, shape in self.shapes.items()),
            *(option(*item) for item in OPTIONS.items()),
            output(self.formula),
        )

    def _part(self, depth):
        for _ in range(20 if depth else 0):
            form = self._random.choice(_FORMS)
            parts = {
                letter: self._part(self._random.randrange(depth // 2, depth))
                for letter in "ABC"
                if letter in form
            }
            formula = "".join(parts.get(letter, letter) for letter in form)
            try:
                value = self.by_numpy(formula)
            except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError):
                continue
            if value.dtype in (bool, np.int64, np.float64) and 0 < value.size < 500:
                return formula
        return f"({self._random.choice(_LEAVES)})"
