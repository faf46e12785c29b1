"""What a formula may ask of the whole call, which it names `op`."""

from ....conversion.op_calls import called_with as called_with
from ....conversion.op_calls import result_dtype as result_dtype
