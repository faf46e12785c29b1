"""Ops as a NumPy user first writes them. NumPy's `eval` of the same text is their reference."""

from typing import NamedTuple

import numpy as np

from tests.support.formulas import field, option, output, tensor
from tests.support.schemas import op

SIZES = dict(zip("bhtsdcnmeywl", (2, 3, 4, 5, 6, 4, 3, 2, 5, 4, 6, 12), strict=True))


def _softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


NUMPY = {name: getattr(np, name) for name in np.__all__ if name not in ("min", "max", "bool")} | {
    "np": np,
    "select": np.where,
    "softmax": _softmax,
    "log_softmax": lambda x, axis=-1: np.log(_softmax(x, axis)),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "relu": lambda x: np.maximum(x, 0),
    "rsqrt": lambda x: x**-0.5,
    "gather_elements": np.take_along_axis,
}


class Case(NamedTuple):
    """An input is `name: shape`. A kind may follow the shape, such as `#int` or `#list`."""

    inputs: str
    formulas: str
    """The `let`s, and then the outputs, parted by `=>`."""
    options: dict = {}  # noqa: RUF012
    shape: str | None = None
    require: str = ""

    def _inputs(self):
        for text in self.inputs.split(","):
            name, _, shape = text.strip().partition(":")
            shape, _, kind = shape.partition("#")
            yield name, shape.strip(), kind

    def _formulas(self):
        *lets, outputs = self.formulas.split("=>")
        return "".join(lets).strip(), [formula.strip() for formula in outputs.split(";")]

    def declared(self, name):
        fields = {
            "": "dtypes: FLOATS",
            "int": "dtypes: INTEGERS",
            "bool": "dtypes: BOOLEANS",
            "list": "isArray: true",
            "absent": "argOptional: true",
            "any": "",
        }
        lets, outputs = self._formulas()
        return op(
            name,
            *(tensor(name, shape, fields[kind]) for name, shape, kind in self._inputs()),
            *(option(*item) for item in self.options.items()),
            field("require", self.require),
            field("let", lets),
            *(output(formula, self.shape, f"out{at}") for at, formula in enumerate(outputs)),
        )

    def arrays(self, dtype):
        random, arrays = np.random.default_rng(0), {}
        for name, words, kind in self._inputs():
            shape = [int(SIZES.get(word.lstrip("*"), word)) for word in words.split()]
            floats = [random.uniform(-2, 2, shape).astype(dtype) for _ in range(3)]
            others = {"int": random.integers(0, 4, shape), "bool": random.random(shape) < 0.7}
            if kind != "absent":
                arrays[name] = floats if kind == "list" else others.get(kind, floats[0])
        return arrays

    def by_numpy(self, arrays):
        def wide(value):
            if isinstance(value, list):
                return list(map(wide, value))
            return value if value.dtype.kind in "iub" else value.astype(np.float64)

        scope = NUMPY | SIZES | self.options | {name: None for name, _, _ in self._inputs()}
        scope |= {name: wide(value) for name, value in arrays.items()}
        lets, outputs = self._formulas()
        exec(lets, scope)
        return [np.asarray(eval(formula, scope)) for formula in outputs]


QKV = "q: b h t d, k: b h s d, v: b h s d"
IMAGE = "x: b c y w"
CASES = {
    "causal": Case(
        QKV,
        "scores = q @ k.swapaxes(-1, -2) / np.sqrt(d); "
        "keep = np.tril(np.ones((t, s), dtype=bool), s - t)"
        " => softmax(np.where(keep, scores, -np.inf), axis=-1) @ v",
        shape="b h t d",
    ),
    "causal_by_tri": Case("x: b t t", "softmax(where(tri(t) > 0, x, -inf))"),
    "window_mask": Case(
        "x: b t s",
        "gap = arange(t)[:, None] - arange(s) => where((abs(gap) < width) & ~(gap == 1), x, -1e3)",
        {"width": 2},
    ),
    "padding_mask": Case(
        "x: b t d, lengths: b #int", "x * (arange(t) < lengths[:, None])[..., np.newaxis]"
    ),
    "additive_mask": Case("x: b t, keep: b t #bool", "x + (1 - keep) * -100.0; x * keep + ~keep"),
    "alibi": Case(
        "x: b h t s",
        "slopes = 2 ** (-8 * arange(1, h + 1) / h)"
        " => x - slopes[:, None, None] * abs(arange(s) - arange(t)[:, None])",
    ),
    "einsum_attention": Case(
        QKV, "einsum('bhts,bhsd->bhtd', softmax(np.einsum('bhtd,bhsd->bhts', q, k) * d ** -0.5), v)"
    ),
    "grouped_heads": Case(
        "k: b h t d", "np.repeat(k, groups, axis=1); k.repeat(2, 1)", {"groups": 2}
    ),
    "split_heads": Case(
        "x: *b t d",
        "x.reshape(*x.shape[:-1], heads, d // heads).swapaxes(-2, -3)",
        {"heads": 2},
        "*b heads t d//heads",
        "d % heads == 0",
    ),
    "rope_interleaved": Case(
        "x: b t d",
        "angles = outer(arange(t), theta ** (-arange(0, d, 2) / d)).astype(x.dtype); "
        "even = x[..., ::2]; odd = x[..., 1::2]"
        " => stack([even * cos(angles) - odd * sin(angles), "
        "even * sin(angles) + odd * cos(angles)], -1).reshape(x.shape)",
        {"theta": 100.0},
        "b t d",
    ),
    "rope_partial": Case(
        "x: b t d, angles: t 2",
        "one, two = np.split(x[..., :4], 2, axis=-1)"
        " => concatenate([one * cos(angles) - two * sin(angles), "
        "two * cos(angles) + one * sin(angles), x[..., 4:]], axis=-1)",
    ),
    "sinusoids": Case(
        "positions: t #int",
        "angles = positions[:, None] * exp(-log(10000) * arange(width // 2) / (width // 2 - 1))"
        " => np.concatenate((sin(angles), cos(angles)), -1)",
        {"width": 8},
        "t width",
    ),
    "relative_buckets": Case(
        "ids: t #int", "clip(ids[:, None] - ids, -most, most) + most", {"most": 2}
    ),
    "embed": Case(
        "table: s d, ids: b t #int",
        "table[ids] * d ** 0.5; np.take(table, ids, axis=0); table[ids - 4, 1:]",
    ),
    "layer_norm": Case(
        "x: b t d, gain: d, bias: d #absent",
        "z = (x - x.mean(-1, keepdims=True)) / sqrt(x.var(-1, keepdims=True) + epsilon) * gain"
        " => z if bias is None else z + bias",
        {"epsilon": 1e-5},
    ),
    "group_norm": Case(
        IMAGE,
        "g = x.reshape(b, groups, -1) => ((g - mean(g, axis=2, keepdims=True)) / np.std(g, "
        "axis=2, keepdims=True, ddof=1)).reshape(b, c, y, w)",
        {"groups": 2},
        "b c y w",
        "c % groups == 0",
    ),
    "unit_length": Case(
        "x: b d",
        "x / np.linalg.norm(x, axis=-1, keepdims=True).clip(min=1e-6); x / sum(abs(x), axis=0)",
    ),
    "gelu": Case(
        "x: b d #any", "0.5 * x * (1 + tanh(sqrt(2 / np.pi) * (x + 0.044715 * power(x, 3))))"
    ),
    "patchify": Case(
        IMAGE,
        "x.reshape(b, c, y // p, p, w // p, p).transpose(0, 2, 4, 3, 5, 1).reshape(b, -1, "
        "p * p * c)",
        {"p": 2},
        "b (y//p)*(w//p) p*p*c",
        "y % p == 0 and w % p == 0",
    ),
    "pixel_shuffle": Case(
        IMAGE,
        "np.transpose(x.reshape((b, c // r ** 2, r, r, y, w)), (0, 1, 4, 2, 5, 3)).reshape(b, "
        "-1, y * r, w * r)",
        {"r": 2},
        "b c//r**2 y*r w*r",
    ),
    "shifted_windows": Case(
        IMAGE,
        "np.roll(x, (-shift, -shift), axis=(2, 3)); flip(x, -1); x[:, ::-1, -1]",
        {"shift": 1},
    ),
    "standardized_image": Case(
        IMAGE,
        "(x - np.array(means)[:, None, None]) / np.array([1, 2, 3, 4]).reshape(-1, 1, 1)",
        {"means": [0.1, 0.2, 0.3, 0.4]},
    ),
    "coordinates": Case(
        IMAGE,
        "x + linspace(-1, 1, w, dtype=x.dtype) * np.linspace(0, 1, y, endpoint=False)[:, None]",
    ),
    "letterbox": Case(
        IMAGE, "np.pad(x, ((0, 0), (0, 0), (0, -y % 3), (1, w % 4)), constant_values=0.5)"
    ),
    "class_token": Case(
        "x: b t d, token: d",
        "concatenate([np.broadcast_to(token, (b, 1, d)), x, np.zeros((b, 1, d), x.dtype)], axis=1)",
        shape="b t+2 d",
    ),
    "box_centres": Case(
        "boxes: n 4",
        "left, top, right, bottom = unstack(boxes, axis=-1)"
        " => stack([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], axis=-1)",
    ),
    "box_overlap": Case(
        "one: n 4, two: m 4",
        "np.prod(np.clip(np.minimum(one[:, None, 2:], two[None, :, 2:]) - np.maximum(one[:, "
        "None, :2], two[None, :, :2]) + 2, 0, None), axis=2)",
        shape="n m",
    ),
    "box_scaled": Case(
        "boxes: n 4, x: y w",
        "boxes * [w, y, w, y]; boxes / np.array([w, y] * 2); boxes.clip(0, min(w, y) / 4)",
    ),
    "frames": Case(
        "x: b l",
        "x[..., arange(0, l - size + 1, hop)[:, None] + arange(size)] * np.hanning(size)",
        {"size": 4, "hop": 3},
        "b (l-size)//hop+1 size",
        "l >= size; hop > 0",
    ),
    "windowed": Case("x: b l", "x * hamming(l); x * (0.5 - 0.5 * cos(2 * pi * arange(l) / l))"),
    "preemphasis": Case(
        "x: b l", "concatenate([x[..., :1], x[..., 1:] - 0.97 * x[..., :-1]], axis=-1)", shape="b l"
    ),
    "mel_bank": Case(
        "x: b l",
        "edges = 700 * (10 ** (np.linspace(0, 2595 * log10(1 + rate / 1400), "
        "bands + 2) / 2595) - 1); hertz = np.linspace(0, rate / 2, l)[:, None];"
        "rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2]); "
        "falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])"
        " => x @ maximum(0, minimum(rising, falling))",
        {"rate": 8000, "bands": 3},
        "b bands",
    ),
    "decibels": Case(
        "x: b l", "db = 10 * np.log10(np.maximum(x ** 2, 1e-4)) => maximum(db, db.max() - 20) / 10"
    ),
    "mu_law": Case("x: l", "sign(x) * log1p(mu * abs(x)) / log1p(mu)", {"mu": 255}),
    "focal_loss": Case(
        "x: b c, target: b c #bool",
        "p = where(target, sigmoid(x), 1 - sigmoid(x)) => "
        "(-where(target, alpha, 1 - alpha) * (1 - p) ** gamma * log(p)).mean()",
        {"alpha": 0.3, "gamma": 2.0},
        "",
    ),
    "label_smoothing": Case(
        "x: b e, labels: b #int",
        "-((np.eye(e, dtype=x.dtype)[labels] * (1 - amount) + amount / e) * "
        "log_softmax(x)).sum(-1); -log_softmax(x)[arange(b), labels]",
        {"amount": 0.1},
        "b",
    ),
    "masked_mean": Case(
        "x: b t d, keep: b t #bool",
        "(x * keep[..., None]).sum(1) / maximum(keep.sum(1, keepdims=True), 1)",
    ),
    "route": Case(
        "x: t e",
        "best = argsort(-x, -1)[:, :k] => softmax(gather_elements(x, best, axis=1)); best; "
        "(best[..., None] == arange(e)).any(1).mean(0) * e",
        {"k": 2},
    ),
    "capacity": Case(
        "experts: t #int",
        "hot = experts[:, None] == arange(4) => hot & (hot.cumsum(0) <= int(t * factor / 4) + 1)",
        {"factor": 1.25},
    ),
    "mixture": Case(
        "xs: b d #list, gates: 3",
        "sum([x * gates[i] for i, x in enumerate(xs)], 0) / len(xs); concatenate(xs[::-1], -1)",
    ),
    "pooled": Case(
        IMAGE, "x.max(axis=tuple(axes)); x.mean(axis=tuple(range(2, x.ndim)))", {"axes": [1, 3]}
    ),
    "no_axis": Case("x: b t", "np.flip(x); np.cumprod(x); np.repeat(x, 2); np.take(x, [5, 0])"),
    "bordered": Case("x: b t", "np.pad(x, 1); np.pad(x[0], (1, t - 2), mode='reflect')"),
    "listed": Case("x: b t", "np.array([x[0], x[1]]); np.triu(x, t - 3); np.logical_or(x > 0, x)"),
    "counts": Case(
        "x: b t", "np.full((b, 2), t); np.full_like(x, 1 / t); x.size / 2 + x; arange(t, 2)"
    ),
}
