"""What a cast to or from complex numbers asks of TensorFlow's codes for types."""

from ..messages import is_complex as is_complex
from ..messages import part_dtype_of as part_dtype_of
