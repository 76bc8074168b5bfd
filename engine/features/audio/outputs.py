"""Where the mix goes: to SDL's device, or into an array."""

import ctypes
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from engine.compiler.runtime import address_of
from engine.errors import EngineWarning
from engine.features.audio.voices import RATE, mix, new_table
from engine.maths.vec import Array

_AUDIO = 0x10
_SIGNED_16 = 0x8010
_STOPPED = 0
_RETRY_SECONDS = 1.0
_DRIVER_RETRY_SECONDS = 5.0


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
    """With none to be had, it warns once, and goes on looking for one."""

    def __init__(self, sdl: ctypes.CDLL) -> None:
        super().__init__()
        self._sdl = sdl
        self._number = 0
        self._has_driver = False
        self._retry_at: float | None = None
        """None until the first try."""

    def open(self) -> bool:
        """Called in every frame that has sound. A device that was pulled out is replaced when one comes."""
        sdl = self._sdl
        if self._number and sdl.SDL_GetAudioDeviceStatus(self._number) != _STOPPED:
            return True
        self._close_device()
        is_first_try = self._retry_at is None
        if self._retry_at is not None and time.monotonic() < self._retry_at:
            return False
        self._has_driver = self._has_driver or not sdl.SDL_InitSubSystem(_AUDIO)
        self._retry_at = time.monotonic() + (_RETRY_SECONDS if self._has_driver else _DRIVER_RETRY_SECONDS)
        # A failed open makes ALSA print, so later tries wait until SDL lists a device.
        if self._has_driver and (is_first_try or sdl.SDL_GetNumAudioDevices(0)):
            spec = _Spec(RATE, _SIGNED_16, 2, 0, 512, 0, address_of(mix), self._memory.ctypes.data)
            self._number = sdl.SDL_OpenAudioDevice(None, 0, ctypes.byref(spec), None, 0)
        if self._number:
            sdl.SDL_PauseAudioDevice(self._number, 0)
        elif is_first_try:
            sdl.SDL_GetError.restype = ctypes.c_char_p
            reason = sdl.SDL_GetError().decode(errors="replace")
            warnings.warn(f"there is no audio device ({reason}), so the game is silent", EngineWarning, 1)
        return bool(self._number)

    def close(self) -> None:
        self._close_device()
        if self._has_driver:
            self._sdl.SDL_QuitSubSystem(_AUDIO)
        self._has_driver = False

    def _close_device(self) -> None:
        if self._number:
            self._sdl.SDL_CloseAudioDevice(self._number)
        self._number = 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._sdl.SDL_LockAudioDevice(self._number)
        try:
            yield
        finally:
            self._sdl.SDL_UnlockAudioDevice(self._number)
