"""The cases of single ops again, on integers that no float holds, on booleans and on strings."""

import contextlib

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from .single_ops import CALLS, Fixed, Many, op

UNDEFINED = {"CropAndResize", "EuclideanNorm", "LeftShift", "Pow", "Range", "RightShift"}
"""On such integers they overflow, lose all digits or take all memory."""
REFUSED = {
    "Dilation2D": "large_integers",
    "MaxPoolGrad": "large_integers",
    "ScatterNd": "strings",
    "StridedSliceGrad": "strings",
}


def large_integers(array, position):
    return np.round(np.nan_to_num(array, posinf=3, neginf=-3) * 4).astype(np.int64) * (2**54 + 1)


def booleans(array, position):
    return array > 0


def strings(array, position):
    """Each input has longer ones than the input before it."""
    texts = [f"{number:.1f}" + "é" * 6 * position for number in array.ravel()]
    return np.array(texts, object).reshape(array.shape)


def converted(given, convert, position):
    if isinstance(given, Many):
        return Many(converted(one, convert, position + at) for at, one in enumerate(given))
    if isinstance(given, Fixed):
        return Fixed([converted(given[0], convert, position)])
    return np.asarray(convert(np.asarray(given, np.float64), position))


def cases():
    """Each op's first two cases, in each of these dtypes that TensorFlow has a kernel for."""
    for name, calls in list(CALLS.items()):
        is_data = [one.type_attr in ("T", "Tparams") for one in op_def_registry.get(name).input_arg]
        if name in UNDEFINED or not any(is_data):
            continue
        for inputs, options in calls[:2]:
            for convert in (large_integers, booleans, strings):
                if REFUSED.get(name) == convert.__name__:
                    continue
                with contextlib.suppress(TypeError, ValueError, tf.errors.OpError):
                    others = [
                        converted(given, convert, at) if is_data[at] else given
                        for at, given in enumerate(inputs)
                    ]
                    yield op(name, *others, **options)
