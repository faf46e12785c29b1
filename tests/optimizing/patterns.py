"""Random small graphs round each pattern that a pass looks for: hits, near misses and mistakes."""

import random

import numpy as np

from ndops import Graph, base, cnn, linalg, math, nn, ops


class Drawing:
    """A graph that is being drawn, with its feeds. The ops of `patched` have other gradients."""

    def __init__(self, seed, patched):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.graph, self.feeds, self.patched = Graph(), {}, patched
        self._turn = seed
        self.dtype = self.pick(np.float32, np.float32, np.float64)

    def pick(self, *choices):
        return self.random.choice(choices)

    def in_turn(self, *choices):
        """Successive seeds go through every combination of these choices."""
        self._turn, at = divmod(self._turn, len(choices))
        return choices[at]

    def rarely(self, usual, *others, chance=0.15):
        return self.pick(*others) if self.random.random() < chance else usual

    def op(self, namespace, name):
        """The catalogue's function, or now and then the patched one."""
        own = getattr(self.patched, namespace.__name__.split(".")[-1])
        return getattr(self.rarely(namespace, own, chance=0.25), name)

    def axis(self, axis, rank, as_list=True):
        """One of its spellings."""
        axis = self.pick(axis % rank, axis % rank - rank)
        return self.pick(axis, np.int64(axis), *([(axis,), [axis]] if as_list else []))

    def normal(self, *shape):
        return self.numbers.standard_normal(shape).astype(self.dtype)

    def uneven(self, *shape):
        """Often with a region of exact zeros, an outlier, or a region on another scale."""
        array = self.normal(*shape)
        point = tuple(self.random.randrange(size) for size in shape)
        half = (..., slice(shape[-1] // 2, None))
        match self.pick("even", "even", "even", "blank", "outlier", "faint", "sparse"):
            case "blank":
                array[half] = 0
            case "outlier":
                array[point] = self.pick(1e5, -1e7)
            case "faint":
                array[half] *= 1e-6
            case "sparse":
                array *= self.numbers.random(shape[-2:]) < 0.1
        return array

    def fed(self, array, is_free=None):
        name = f"fed{len(self.feeds)}"
        is_free = self.rarely(False, True) if is_free is None else is_free
        self.feeds[name] = array
        shape = [None, *array.shape[1:]] if is_free else array.shape
        return self.graph.placeholder(name, shape, array.dtype)

    def leaf(self, array):
        make = self.pick(self.graph.variable, self.graph.constant)
        return make(f"leaf{self.random.random()}", array)

    def vector(self, array):
        """Now and then it is fed, perhaps with one element, which NumPy would broadcast."""
        if self.rarely(True, False, chance=0.12):
            return self.leaf(array)
        return self.fed(self.pick(array, array[:1]), is_free=True)


def layer_norm(draw):
    x = draw.fed(draw.uneven(6, 6, 6))
    gain, bias = draw.vector(draw.normal(6)), draw.vector(draw.normal(6))
    if draw.rarely(False, True, chance=0.35):
        axis, first = draw.axis(draw.rarely(-1, 0, 1), 3), draw.rarely(False, True, chance=0.4)
        return nn.layer_norm(x, gain, bias, axis=axis, epsilon=1e-3, channels_first=first)

    def mean(value):
        axis = draw.rarely(draw.axis(-1, 3), draw.axis(0, 3), draw.axis(1, 3), (-1, 1), None)
        return math.reduce_mean(value, axis, keepdims=draw.rarely(True, False, chance=0.1))

    centred = x - mean(draw.rarely(x, x * 2, chance=0.05))
    squares = draw.pick(centred**2, centred * centred, math.square(centred))
    spread = mean(draw.rarely(squares, centred**4, chance=0.05)) + 1e-3
    scores = draw.pick(centred / draw.op(math, "sqrt")(spread), math.rsqrt(spread) * centred)
    return scores * gain + bias


def activation(draw):
    x = draw.fed(draw.uneven(5, 40) * 2)

    def about(number):
        return draw.rarely(number, float(np.float32(number)), number * 1.001, chance=0.4)

    match draw.in_turn("erf", "tanh", "swish", "erf", "tanh", "gelu", "clip"):
        case "gelu":
            return nn.exact_gelu(x * 1.5)
        case "erf":
            curve = draw.op(math, "erf")(draw.pick(x * about(0.5**0.5), x / about(2**0.5)))
        case "tanh":
            inner = about((2 / np.pi) ** 0.5) * (x + about(0.044715) * draw.pick(x**3, x * x * x))
            curve = draw.op(math, "tanh")(inner)
        case "swish":
            return x * draw.op(nn, "sigmoid")(draw.rarely(x, x * 1.702))
        case _:
            return math.minimum(math.maximum(x, draw.rarely(0, 2)), 1)
    half, gate = draw.rarely(0.5, 0.501), draw.rarely(1, 1.001) + curve
    return draw.pick(x * half * gate, x * gate * half, x * (half * gate))


def product(draw, x, y, **options):
    """Now and then with an option that no fused op has."""
    others = {"transpose_x": True}, {"transpose_result": True}, {"alpha": 2.0}
    return linalg.matmul(x, y, **options, **draw.rarely({}, *others))


def dense(draw):
    x, weights = draw.fed(draw.uneven(draw.pick(1, 20), 8, 8)), draw.leaf(draw.uneven(8, 8))
    bias = draw.rarely(draw.vector(draw.normal(8)), draw.normal(8, 1))
    return nn.relu(product(draw, x, weights, transpose_y=draw.pick(False, True)) + bias)


def attention(draw):
    queries, keys = (draw.fed(draw.normal(2, 6, 6) * draw.rarely(1, 8)) for _ in range(2))
    scores = product(draw, queries, keys, transpose_y=True) * draw.pick(0.4, -1)
    hidden = np.triu(np.full((6, 6), draw.pick(-1e4, -np.inf, 0), draw.dtype), 1)
    mask = draw.pick(None, hidden, hidden[2], hidden[None, None], hidden[0, :5])
    scores = scores if mask is None else scores + draw.fed(mask, is_free=True)
    weights = nn.softmax(scores, axis=draw.axis(draw.rarely(-1, 0, 1), 3, as_list=False))
    return product(draw, weights, draw.fed(draw.uneven(2, 6, 6)))


def convolution(draw):
    """All sizes are equal, so that a batch norm fits along any axis."""
    rank, is_last, along = draw.pick(1, 2), draw.in_turn(False, True), draw.in_turn(0, 1, -1)
    x, bias = draw.fed(draw.uneven(*[4] * (rank + 2))), draw.pick(None, draw.vector(draw.normal(4)))
    if draw.rarely(False, True, chance=0.1):  # only the run finds too few channels
        x = draw.graph.placeholder("narrow", [None] * (rank + 2), draw.dtype)
        draw.feeds["narrow"] = draw.normal(4, *[draw.pick(1, 2)] * (rank + 1))
    if draw.rarely(False, True, chance=0.3):
        groups, is_last = draw.pick(1, 2, 4), False
        weights = draw.leaf(draw.normal(4, 4 // groups, *[3] * rank))
        y = cnn.conv_nd(x, weights, bias, padding=1, groups=groups)
    else:
        layer, layout = (cnn.conv1d, "W") if rank == 1 else (cnn.conv2d, "HW")
        layout = f"N{layout}C" if is_last else f"NC{layout}"
        weights = draw.leaf(draw.normal(*[3] * rank, 4, 4))
        y = layer(x, weights, bias, padding_mode="same", data_format=layout)
    variance, epsilon = abs(draw.normal(4)) + 0.1, draw.rarely(1e-5, 0.0, chance=0.3)
    variance[0] *= draw.pick(0, 1)
    statistics = map(draw.vector, (draw.normal(4), variance, draw.normal(4), draw.normal(4)))
    axis = draw.rarely(draw.axis(along, rank + 2), None)
    return nn.batch_norm(y, *statistics, axis=axis, epsilon=epsilon)


def wide_convolution(draw):
    """Wide enough for Winograd's method."""
    draw.dtype = np.float32
    kind = draw.in_turn(
        "even", *["pixels"] * 3, "tap", "causal", "own tap", "deaf", "ignored", "pruned"
    )
    x = (draw.uneven if kind == "pixels" else draw.normal)(1, 32, 8, 8)
    weights = draw.normal(32, 32, 3, 3) / 17
    match kind:
        case "tap":
            weights[:, :, 0, 0] *= 1e6
        case "causal":
            weights[:, :, 2] *= 1e-9
        case "own tap":  # a loud channel is heard at only some taps
            x[:, 3] = 1e8
            weights[:, 3, 1:] *= 1e-8
        case "deaf":  # one filter hears only channels that are half blank
            weights[5, 16:] *= 1e-9
            x[:, :16, :, 2:] = 0
        case "ignored":  # a loud channel that no filter hears
            x[..., 3:] = 0
            x[:, 1] = 1e9
            weights[:, 1] = 0
        case "pruned":  # each pixel has one channel, which most taps skip
            x = np.moveaxis(
                np.eye(32, dtype=np.float32)[draw.numbers.integers(32, size=(1, 8, 8))], 3, 1
            )
            weights *= draw.numbers.random(weights.shape) < 0.3
            rows, columns = np.indices((32, 32))
            weights[rows, columns, rows % 3, columns % 3] = 0.1
    weights, padding = draw.graph.variable("weights", weights), draw.in_turn(1, 0, 3, 2)
    y = cnn.conv_nd(draw.fed(x), weights, draw.leaf(np.zeros(32, np.float32)), padding=padding)
    return draw.pick(y, nn.relu(y))


def masked_convolution(draw):
    """Counts the known pixels of each window, and compares the count."""
    draw.dtype = np.float32
    mask = np.ones((1, 32, 8, 8), np.float32)
    mask[..., 2:7, 3:7] = 0
    count = cnn.conv_nd(draw.fed(mask), np.ones((32, 32, 3, 3), np.float32), padding=1)
    return base.select(count == 0, 0, draw.fed(draw.normal(1, 32, 8, 8)) / (count + 1e-9))


def sizes(draw):
    """Only a size is read of a value whose computing may fail."""
    x, array = draw.fed(draw.normal(4, 6)), draw.normal(4, 6)
    if draw.pick(False, True):
        array[0, 0] = draw.pick(0, np.nan)
        (other,) = draw.graph.apply(ops.CheckNumerics(draw.fed(array), "not finite"))
    else:
        other = base.gather(draw.leaf(array), draw.fed(np.array([0, 1, 2, draw.pick(3, 9)])))
    match draw.pick("shape", "size", "rank", "unpicked"):
        case "shape":
            return base.reshape(x * 2, base.shape_of(other))
        case "size":
            return x / base.size_at(other, draw.axis(0, 2, as_list=False)).astype(draw.dtype)
        case "rank":
            return x * base.rank(other).astype(draw.dtype)
    own = base.shape_of(draw.fed(array, is_free=True))
    both = base.concat([own, base.reshape(other.sum().astype(np.int64), (1,))], 0)
    return base.reshape(x * 2, both[:2])


PATTERNS = {
    layer_norm: 60,
    activation: 84,
    dense: 40,
    attention: 50,
    convolution: 90,
    wide_convolution: 40,
    masked_convolution: 1,
    sizes: 40,
}
"""With the number of draws of each."""
