"""What the formula of alpha dropout shares with its kernel."""

from .....kernels.nn.dropout import alpha_correction as alpha_correction
