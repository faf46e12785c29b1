"""The random choices and tensors from which one generated graph is built."""

import random

import numpy as np

import ndops
from ndops import base, math


class Sampler:
    def __init__(self, seed, is_narrow=False):
        """In a narrow graph, many sizes are 1, those of the layers' weights too."""
        self._is_narrow = is_narrow
        self.random = random.Random(seed)  # unlike NumPy's, its stream never changes
        self.graph, self.feeds = ndops.Graph(seed=0), {}
        self.dtype = self.pick(np.float32, np.float32, np.float64)
        self.has_free_sizes = self.flip(0.4)
        self._is_tiny = self.flip(0.08)  # ND4J takes a tensor of one element for a scalar
        self._count = 0

    def flip(self, chance=0.5):
        return self.random.random() < chance

    def pick(self, *options):
        return options[self.between(0, len(options) - 1)]

    def between(self, low, high):
        return low + int(self.random.random() * (high - low + 1))

    def shuffled(self, items):
        return sorted(items, key=lambda _: self.random.random())

    def sizes(self, rank):
        sizes = (1,) if self._is_tiny else (1, 2, 2, 3, 3, 4, 4, 5)
        return tuple(self.width(self.pick(*sizes), chance=0.3) for _ in range(rank))

    def width(self, usual, chance=0.7):
        """A number of units, filters or heads."""
        return 1 if self._is_narrow and self.flip(chance) else usual

    def shape(self, x):
        """The sizes that x has on the feeds."""
        if x.shape is not None and None not in x.shape:
            return x.shape
        return self.graph.run(self.feeds, x)[x.name].shape

    def rank(self, x):
        return len(self.shape(x))

    def signed(self, axis, x):
        return axis - self.rank(x) if self.flip() else axis

    def axis(self, x):
        return self.signed(self.between(0, self.rank(x) - 1), x)

    def axes(self, x):
        order = self.shuffled(range(self.rank(x)))
        return tuple(self.signed(axis, x) for axis in order[: self.between(1, len(order))])

    def reduction(self, x):
        axis = self.pick(None, self.axis(x), self.axis(x), self.axes(x))
        return {"axis": axis, "keepdims": self.flip()}

    def uniform(self, shape, low=-1.0, high=1.0):
        values = [low + (high - low) * self.random.random() for _ in range(int(np.prod(shape)))]
        return np.array(values, self.dtype).reshape(shape)

    def new_name(self):
        self._count += 1
        return f"t{self._count}"

    def fed(self, array, fixed=False):
        """A placeholder for the array."""
        shape = [
            None if self.has_free_sizes and not fixed and self.flip(0.25 if axis else 0.9) else size
            for axis, size in enumerate(array.shape)
        ]
        name = self.new_name()
        self.feeds[name] = array
        return self.graph.placeholder(name, shape, array.dtype)

    def weights(self, *shape, low=-1.0, high=1.0):
        return self.graph.variable(self.new_name(), self.uniform(shape, low, high))

    def optional(self, *shape):
        return self.weights(*shape) if self.flip() else None

    def given(self, array):
        """A placeholder or a constant."""
        return self.fed(array) if self.flip() else self.graph.constant(self.new_name(), array)

    def tensor(self, *shape, low=-1.0, high=1.0):
        if self.flip(0.6):
            return self.weights(*shape, low=low, high=high)
        return self.given(self.uniform(shape, low, high))

    def integers(self, high, *shape, low=0):
        values = np.floor(self.uniform(shape, low, high)).astype(self.pick(np.int32, np.int64))
        return np.asarray(values)

    def indices(self, high, *shape):
        return self.given(self.integers(high, *shape))

    def mask(self, *shape):
        return self.given(np.asarray(self.uniform(shape) > -0.3))

    def broadcasting(self, x):
        """A shape that broadcasts to that of x."""
        shape = self.shape(x)
        if self.flip(0.3):
            return shape
        return tuple(self.pick(size, size, 1) for size in shape[self.between(0, len(shape)) :])

    def beside(self, x, **limits):
        return self.tensor(*self.broadcasting(x), **limits)

    def like(self, x, **limits):
        return self.tensor(*self.shape(x), **limits)

    def untied(self, x):
        """With no two elements alike, and none at a kink, where rounding would decide."""
        return x + self.uniform(self.shape(x)) if x.op is not None else x

    def positive(self, x):
        return math.square(x) + 0.5

    def whole(self, x):
        return base.cast(self.untied(x) * 9, self.pick(np.int32, np.int64))
