"""The errors that ndops raises."""

from .public_paths import public


@public("ndops")
class OpError(ValueError):
    """An op was called with arguments that it cannot take."""


@public("ndops")
class MissingKernelError(OpError):
    """An op has no kernel to run."""


@public("ndops")
class MissingGradientError(OpError):
    """A gradient has to pass through an op that has no rule for it."""


@public("ndops.runtime")
class TooLargeError(OpError, MemoryError):
    """An op was asked for more memory than there is."""


@public("ndops.runtime")
class NoShapeRule(OpError):
    """An op cannot tell the shapes of its outputs."""


@public("ndops")
class UnknownOpError(OpError):
    """A stored graph names an op class that this process has not defined."""


@public("ndops")
class GraphError(OpError):
    """A graph was built, fed or queried wrongly."""


# What NumPy and the kernels raise for a bad call. FloatingPointError and warnings are
# left out, since the caller asked for them with np.errstate.
BAD_CALL = (ValueError, TypeError, IndexError, OverflowError, ZeroDivisionError)
