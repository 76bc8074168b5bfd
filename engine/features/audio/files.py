"""Sound files as pairs of 16-bit samples: whole for effects, and a few seconds at a time for music."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import miniaudio
import numpy as np

from engine import EngineError, File
from engine.kernels import Array
from engine.plugin import SAMPLE_RATE, load_array, read_asset, require

_RING_FRAMES = 4 * SAMPLE_RATE
_PIECE_FRAMES = 4096


def samples_of(file: File) -> Array:
    """A whole file. It is decoded once, and kept for as long as it is in use."""
    return load_array(file, _decode)


def _decode(contents: bytes, path: Path) -> Array:
    with _naming_the_file(path):
        decoded = miniaudio.decode(contents, nchannels=2, sample_rate=SAMPLE_RATE)
    return np.frombuffer(decoded.samples, np.int16).reshape(-1, 2)


class MusicStream:
    """A file that repeats for ever, decoded into a ring of samples just ahead of the voice that plays it."""

    def __init__(self, file: File) -> None:
        self.ring = np.zeros((_RING_FRAMES, 2), np.int16)
        self._end = 0
        """Where in the ring the next piece goes."""
        self._pieces = _pieces_for_ever(file, read_asset(file))
        self.refill(0)

    def refill(self, position: float) -> None:
        """Fill the ring until it has almost come round to the voice's position."""
        while (self._end - int(position)) % _RING_FRAMES < _RING_FRAMES - 2 * _PIECE_FRAMES:
            piece = next(self._pieces)
            fitting = min(len(piece), _RING_FRAMES - self._end)
            self.ring[self._end : self._end + fitting] = piece[:fitting]
            self.ring[: len(piece) - fitting] = piece[fitting:]
            self._end = (self._end + len(piece)) % _RING_FRAMES


def _pieces_for_ever(file: File, data: bytes) -> Iterator[Array]:
    while True:
        piece = None
        with _naming_the_file(file):
            stream = miniaudio.stream_memory(
                data, nchannels=2, sample_rate=SAMPLE_RATE, frames_to_read=_PIECE_FRAMES
            )
            for piece in stream:
                yield np.frombuffer(piece, np.int16).reshape(-1, 2)
        require(piece, f"{file}: it holds no sound")


@contextmanager
def _naming_the_file(file: File) -> Iterator[None]:
    """Turn the decoder's error into one that says which file is at fault."""
    try:
        yield
    except miniaudio.MiniaudioError:
        message = f"{file}: can't play it as WAV, OGG, MP3 or FLAC; export it as one of those"
        raise EngineError(message) from None
