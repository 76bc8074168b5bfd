"""Sound files as samples: whole for effects, and a few seconds at a time for music."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import miniaudio
import numpy as np

from engine.assets.library import MAX_ASSET_BYTES, Library
from engine.assets.paths import locate
from engine.ecs.files import PathLike, read_bytes
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.features.audio.voices import RATE
from engine.maths.vec import Array

_FORM: dict[str, Any] = {"nchannels": 2, "sample_rate": RATE}
_AHEAD, _PIECE = 4 * RATE, 4096
_CLIPS = Library(lambda samples: samples.nbytes)


@contextmanager
def _decoding(path: PathLike) -> Iterator[None]:
    try:
        yield
    except miniaudio.MiniaudioError:
        raise EngineError(
            f"{path}: can't play it as WAV, OGG, MP3 or FLAC; export it as one of those"
        ) from None


def samples_of(file: PathLike) -> Array:
    path = str(locate(file).absolute())
    return _CLIPS.get(path, partial(_decode, path), owner=file)


def _decode(path: str, sources: Sources) -> Array:
    with _decoding(path):
        return np.frombuffer(
            miniaudio.decode(read_bytes(path, MAX_ASSET_BYTES), **_FORM).samples, np.int16
        ).reshape(-1, 2)


class Stream:
    """A ring of samples that a voice loops over, refilled behind it."""

    def __init__(self, file: PathLike) -> None:
        self.ring, self._end = np.zeros((_AHEAD, 2), np.int16), 0
        self._pieces = self._endless(file, read_bytes(locate(file), MAX_ASSET_BYTES))
        self.refill(0)

    def refill(self, position: float) -> None:
        while (self._end - int(position)) % _AHEAD < _AHEAD - 2 * _PIECE:
            piece = next(self._pieces)
            self.ring[(self._end + np.arange(len(piece))) % _AHEAD] = piece
            self._end = (self._end + len(piece)) % _AHEAD

    def _endless(self, file: PathLike, data: bytes) -> Iterator[Array]:
        while True:
            piece = None
            with _decoding(file):
                for piece in miniaudio.stream_memory(data, frames_to_read=_PIECE, **_FORM):
                    yield np.frombuffer(piece, np.int16).reshape(-1, 2)
            require(piece, f"{file}: it holds no sound")
