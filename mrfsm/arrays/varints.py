"""A variable-length code for int32 values in the style of Stream VByte: each takes 0, 1, 2 or 4 bytes.

The sizes of four values share a control byte. All control bytes precede the values, so that neither direction has a
branch or waits for the previous value. `words` is `view_as_words(buffer)`.
"""

import numpy as np

from mrfsm.jit.blocks import find_highest_bit
from mrfsm.jit.compiler import Array, inline, int64

GROUP_SIZE = 4
# By size code.
_BYTE_COUNTS = np.array([0, 1, 2, 4])
_MASKS = (1 << 8 * _BYTE_COUNTS) - 1
_SIGN_BITS = (_MASKS + 1) // 2
# By the bit length of a value, with its sign bit. That of 0 counts as 0.
_SIZE_CODES = np.searchsorted(8 * _BYTE_COUNTS, np.arange(33))


def get_max_byte_count(value_count: int) -> int:
    return (1 + 4 * GROUP_SIZE) * (value_count // GROUP_SIZE + 1)


@inline
def encode_varints(values: Array, count: int, buffer: Array, words: Array, offset: int) -> int:
    """Write `values[:count]` at `buffer[offset:]`, and return the end. The rest of the last group becomes 0."""
    group_count = (count + GROUP_SIZE - 1) // GROUP_SIZE
    for index in range(count, GROUP_SIZE * group_count):
        values[index] = 0
    end = offset + group_count
    for group in range(group_count):
        control = int64(0)
        for lane in range(GROUP_SIZE):
            value = int64(values[GROUP_SIZE * group + lane])
            code = _SIZE_CODES[find_highest_bit((value ^ value << 1) << 1 | 1)]
            words[end] = value
            end, control = end + _BYTE_COUNTS[code], control | code << 2 * lane
        buffer[offset + group] = control
    return end


@inline
def decode_varints(buffer: Array, words: Array, offset: int, count: int, values: Array, position: int) -> int:
    """Read `count` values, and the zeros of their last group, to `values[position:]`. Return the end in `buffer`."""
    group_count = (count + GROUP_SIZE - 1) // GROUP_SIZE
    end = offset + group_count
    for group in range(group_count):
        control = int64(buffer[offset + group])
        for lane in range(GROUP_SIZE):
            code = control >> 2 * lane & 3
            value = (words[end] & _MASKS[code] ^ _SIGN_BITS[code]) - _SIGN_BITS[code]
            values[position + GROUP_SIZE * group + lane] = value
            end += _BYTE_COUNTS[code]
    return end
