"""The most that a peer may send. docs/online.md states these."""

# A state.
MAX_PACKED_BYTES = 30 << 20
MAX_UNPACKED_BYTES = 128 << 20
MAX_DOCUMENT_BYTES = 16 << 20
"""Of the unpacked bytes, those that are not arrays."""
MAX_VALUES = 2_000_000
"""The numbers, texts and containers outside arrays."""
MAX_VISITS = 2 * MAX_VALUES
"""The values that the engine may check or hash, where one that is shared counts each time that it is met."""
MAX_ENTITIES = 1_000_000
MAX_COUNTER = 1 << 48
"""For ids, ticks and the journal's stamps, which must have room to rise."""
MAX_DEPTH = 1000
MAX_ARRAYS = 100_000
MAX_DIMENSIONS = 8
MAX_EQUAL_HASHES = 64
"""Among the keys of one dict or set. Filling it takes time by the square of this."""
MAX_PATH_LENGTH = 400
MAX_HELD_PIECES = 1000
"""The pieces of arrays that a receiver may say that it has already."""

# The messages of one player in one tick.
MAX_MESSAGES = 32
MAX_MESSAGE_BYTES = 4096
MAX_MESSAGE_DEPTH = 8
