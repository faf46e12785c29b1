import numpy as np


def squash(x, scale):
    return scale * np.tanh(x)
