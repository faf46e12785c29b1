"""The part of the API that checks ops. It loads on first use."""

from ..testing.battery import check_op
from ..testing.gradients import check_gradient

__all__ = ["check_gradient", "check_op"]
