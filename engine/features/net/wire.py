"""The numbers, bytes and texts that the protocol is made of."""

from .errors import PeerError

MAX_NUMBER = (1 << 32) - 1
_MORE = 0x80
"""This bit of a number's byte says that another follows."""
_BITS = 7
_LONGEST_NUMBER = 5


class WireWriter:
    def __init__(self) -> None:
        self._data = bytearray()

    def number(self, value: int) -> None:
        """A whole number from 0, in fewer bytes if it is small."""
        while value >= _MORE:
            self._data.append(value % _MORE | _MORE)
            value >>= _BITS
        self._data.append(value)

    def blob(self, data: bytes) -> None:
        self.number(len(data))
        self._data += data

    def text(self, text: str, limit: int) -> None:
        """It is cut to `limit` bytes."""
        self.blob(text.encode(errors="replace")[:limit].decode(errors="ignore").encode())

    def finish(self) -> bytes:
        return bytes(self._data)


class WireReader:
    """It raises PeerError for whatever is cut short or over its limit."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def number(self, limit: int = MAX_NUMBER) -> int:
        value = 0
        for place in range(_LONGEST_NUMBER):
            byte = self._take(1)[0]
            value |= byte % _MORE << place * _BITS
            if byte < _MORE and value <= limit:
                return value
            if byte < _MORE:
                break
        raise PeerError(f"a number in what it sent is over the limit of {limit:,}")

    def blob(self, limit: int) -> bytes:
        return self._take(self.number(limit))

    def text(self, limit: int) -> str:
        """It is safe to print."""
        text = self.blob(limit).decode(errors="replace")
        if not text.isprintable():
            return "".join(letter if letter.isprintable() else " " for letter in text)
        return text

    def finish(self) -> None:
        if self._at != len(self._data):
            raise PeerError("what it sent is longer than it should be")

    def _take(self, size: int) -> bytes:
        if self._at + size > len(self._data):
            raise PeerError("what it sent is cut short")
        self._at += size
        return self._data[self._at - size : self._at]
