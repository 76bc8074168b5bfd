"""Where the mix goes: to SDL's device, or into an array."""

import ctypes
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from engine.audio.voices import RATE, mix, new_table
from engine.errors import EngineWarning
from engine.maths.jit import address_of
from engine.maths.vec import Array

_AUDIO, _SIGNED_16 = 0x10, 0x8010


class Output:
    """With no device, time passes only in `take`."""

    def __init__(self) -> None:
        self._memory, self.voices = new_table()

    def open(self) -> bool:
        return True

    def close(self) -> None:
        self.voices[:] = 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        yield

    def take(self, frames: int) -> Array:
        out = np.zeros((frames, 2), np.int16)
        call = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)(address_of(mix))
        call(self._memory.ctypes.data, out.ctypes.data, out.nbytes)
        return out


class _Spec(ctypes.Structure):
    _fields_ = (
        ("rate", ctypes.c_int),
        ("format", ctypes.c_uint16),
        ("channels", ctypes.c_uint8),
        ("silence", ctypes.c_uint8),
        ("samples", ctypes.c_uint16),
        ("size", ctypes.c_uint32),
        ("callback", ctypes.c_void_p),
        ("data", ctypes.c_void_p),
    )


class Device(Output):
    """With none to be had, it warns and stays shut."""

    def __init__(self, sdl: ctypes.CDLL) -> None:
        super().__init__()
        self._sdl, self._number = sdl, 0

    def open(self) -> bool:
        sdl, spec = (
            self._sdl,
            _Spec(RATE, _SIGNED_16, 2, 0, 512, 0, address_of(mix), self._memory.ctypes.data),
        )
        if not sdl.SDL_InitSubSystem(_AUDIO):
            self._number = sdl.SDL_OpenAudioDevice(None, 0, ctypes.byref(spec), None, 0)
        if self._number:
            sdl.SDL_PauseAudioDevice(self._number, 0)
        else:
            sdl.SDL_GetError.restype = ctypes.c_char_p
            reason = sdl.SDL_GetError().decode(errors="replace")
            warnings.warn(f"there is no audio device ({reason}), so the game is silent", EngineWarning, 1)
        return bool(self._number)

    def close(self) -> None:
        if self._number:
            self._sdl.SDL_CloseAudioDevice(self._number)
            self._sdl.SDL_QuitSubSystem(_AUDIO)
        self._number = 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._sdl.SDL_LockAudioDevice(self._number)
        try:
            yield
        finally:
            self._sdl.SDL_UnlockAudioDevice(self._number)
