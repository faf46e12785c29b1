"""What the forms of dropouts borrow from other modules."""

from .....kernels.nn.dropout import alpha_correction as alpha_correction
from ....conversion.tools import left_open as left_open
