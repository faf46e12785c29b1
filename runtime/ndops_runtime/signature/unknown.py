"""Stand-ins for free sizes, with which a contract's conditions and arithmetic can still run."""

from __future__ import annotations

from typing import Any, NoReturn

from ..values.specs import TensorSpec


class NotYetKnown(Exception):
    """The answer depends on a size that only a run can tell."""


class _Unknown:
    """A free size. Arithmetic on it returns it again, and any use of its value raises."""

    def _again(self, *_: object) -> Any:
        return self

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NotYetKnown

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _again
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _again
    __pow__ = __rpow__ = __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _again
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __invert__ = __getitem__ = _again
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _again
    __bool__ = __index__ = __float__ = __len__ = __iter__ = __array__ = _refuse


UNKNOWN: Any = _Unknown()


class TensorOutline:
    """A tensor as a condition sees it: its shape and its dtype."""

    def __init__(self, spec: TensorSpec) -> None:
        self.dtype, self.shape, self.ndim = spec.dtype, UNKNOWN, UNKNOWN
        if spec.shape is not None:
            self.shape = [UNKNOWN if size is None else size for size in spec.shape]
            self.ndim = len(spec.shape)


def has_unknown(value: object) -> bool:
    if isinstance(value, TensorOutline):
        return has_unknown(value.shape)
    return any(map(has_unknown, value)) if isinstance(value, list) else value is UNKNOWN
