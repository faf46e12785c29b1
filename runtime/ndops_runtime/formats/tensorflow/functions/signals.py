"""Complex numbers, and the Fourier transforms of real signals."""

from __future__ import annotations

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools
from .. import messages


def joined(real: Variable, imaginary: Variable) -> Variable:
    zeros_like = catalogue.base.zeros_like
    return catalogue.base.stack(
        [real + zeros_like(imaginary), imaginary + zeros_like(real)], axis=-1
    )


def converted(x: Variable, SrcT: int, DstT: int, Truncate: bool) -> Variable:
    """A real number keeps only the real part."""
    if not messages.is_complex(DstT):
        if messages.dtype_of(DstT).kind == "b":
            tools.refuse("a cast from complex numbers to booleans is not supported")
        return tools.tensor(x[..., 0], messages.dtype_of(DstT))
    parts = tools.tensor(x, messages.part_dtype_of(DstT))
    return parts if messages.is_complex(SrcT) else joined(parts, catalogue.base.zeros_like(parts))


def _axes(lengths: Variable) -> list[tuple[int, Variable]]:
    """The last axes of a complex tensor, each with its length."""
    count = lengths.spec.size or len(tools.constant(lengths))
    return [(at - count - 1, lengths[at]) for at in range(count)]


def _first(z: Variable, axis: int, count: Variable) -> Variable:
    """Zeros make up for what `z` lacks."""
    base, at = catalogue.base, tools.from_front(axis, z)
    paddings = [0] * (2 * tools.rank_of(z))
    lacking = catalogue.math.maximum(count - base.size_at(z, at), 0)
    amounts = tools.vector([*paddings[: 2 * at + 1], lacking, *paddings[2 * at + 2 :]])
    padded = catalogue.nn.pad(z, tools.option(base.reshape(amounts, (-1, 2))))
    return base.gather(padded, base.range(count), at)


def spectrum(x: Variable, lengths: Variable) -> Variable:
    z = joined(x, catalogue.base.zeros_like(x))
    for axis, length in _axes(lengths):
        z = catalogue.math.fft(_first(z, axis, length), axis=axis)
    return catalogue.base.gather(z, catalogue.base.range(lengths[-1] // 2 + 1), -2)


def signal(z: Variable, lengths: Variable) -> Variable:
    """The upper frequencies of the last axis are the conjugates of the lower."""
    base, (*outer, (_, length)) = catalogue.base, _axes(lengths)
    for axis, own in outer:
        z = catalogue.math.fft(_first(z, axis, own), axis=axis, inverse=True)
    steps = base.range(length)
    mirrored = catalogue.math.minimum(steps, length - steps)
    whole = base.gather(_first(z, -2, length // 2 + 1), mirrored, -2)
    is_negated = (steps > mirrored)[:, None] & tools.tensor([False, True])
    return catalogue.math.fft(base.select(is_negated, -whole, whole), inverse=True)[..., 0]
