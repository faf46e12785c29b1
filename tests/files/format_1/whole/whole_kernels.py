import numpy as np

from ndops import ops


def cube(x, scale):
    return scale * x**3


def cube_bp(x, grad_output, scale):
    return 3 * scale * x**2 * grad_output


def halve(x):
    return x / 2


def halve_specs(x):
    return x


def halve_gradient(grad):
    return {"x": grad / 2}


def wave(x):
    return np.sin(x)


class ScaledGather(ops.Gather):
    def __init__(self, x, indices, factor):
        super().__init__(x, indices)
        self.factor = factor

    def do_diff(self, grads):
        return {"x": super().do_diff(grads)["x"] * self.factor}

    def get_config(self):
        return {"factor": self.factor}

    @classmethod
    def from_config(cls, config, x, indices):
        return cls(x, indices, **config)
