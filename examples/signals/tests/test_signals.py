"""`ndops test` checks the schema's examples. Here go harder calls, and known values."""

import numpy as np
import pytest

from signals import audio, ops
from signals.testing import check_op

X = np.sin(np.arange(24.0)).reshape(2, 12)


@pytest.mark.parametrize(("size", "hop"), [(4, 1), (4, 5), (12, 1)])
def test_frames(size, hop):
    check_op(ops.Frames(X, size, hop=hop), strict=True)


def test_loudness_of_each_frame():
    check_op(ops.Loudness(X), strict=True)
    power = (X.reshape(2, 3, 4) ** 2).mean(axis=-1)
    np.testing.assert_allclose(audio.loudness(audio.frames(X, 4, hop=4)), 10 * np.log10(power))
