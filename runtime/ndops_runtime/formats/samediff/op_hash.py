"""The number by which a SameDiff file names a custom op."""

import functools

_MASK = 2**64 - 1


@functools.cache
def _table() -> list[int]:
    state, table = 0x544B2FBACAAF1684, []
    for _ in range(256):
        for _ in range(31):
            state ^= state >> 7
            state ^= state << 11 & _MASK
            state ^= state >> 10
        table.append(state)
    return table


@functools.cache
def op_hash(name: str) -> int:
    value = 0xBB40E64DA205B064
    for byte in name.encode("utf-16-le"):
        value = (value * 7664345821815920749 & _MASK) ^ _table()[byte]
    return value - (value >> 63 << 64)
