"""Whole messages on a stream of bytes: each follows its length."""

from ..errors import PeerError

LENGTH_SIZE = 4


def frame_message(message: bytes) -> bytes:
    return len(message).to_bytes(LENGTH_SIZE) + message


class MessageReader:
    """Cuts a stream into messages. `limit` is the most bytes that the next one may have."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_message(self) -> bytes | None:
        """None until one is whole. One that is too long raises PeerError as soon as its length has come."""
        if len(self._buffer) < LENGTH_SIZE:
            return None
        length = int.from_bytes(self._buffer[:LENGTH_SIZE])
        if length > self.limit:
            raise PeerError(f"a message of {length:,} bytes is over the limit of {self.limit:,}")
        end = LENGTH_SIZE + length
        if len(self._buffer) < end:
            return None
        message = bytes(self._buffer[LENGTH_SIZE:end])
        del self._buffer[:end]
        return message
