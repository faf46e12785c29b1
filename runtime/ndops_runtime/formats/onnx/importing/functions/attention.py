"""What the mappings of attention ops share with the op's definition."""

from .....kernels.nn.attention_definitions import lowest_of as lowest_of
