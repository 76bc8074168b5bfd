"""Where mixed sound goes: to SDL's device, or into an array."""

import ctypes
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from engine.compiler.runtime import address_of
from engine.errors import EngineWarning
from engine.maths.vec import Array

SAMPLE_RATE = 44100
"""Pairs of samples a second, in every SoundOutput."""

_SDL_INIT_AUDIO = 0x10
_SDL_AUDIO_S16 = 0x8010
_SDL_AUDIO_STOPPED = 0
_BUFFER_FRAMES = 512
_DEVICE_RETRY_SECONDS = 1.0
_DRIVER_RETRY_SECONDS = 5.0
_MixFunction = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)


class SoundOutput:
    """Where sound goes: a window's device, or the array that `App.listen` returns."""

    def __init__(self) -> None:
        self._mix: Callable[..., None] | None = None
        self._memory = np.zeros(0)

    def set_mixer(self, mix: Callable[..., None], memory: Array) -> None:
        """Name the one kernel that makes this output's sound. Call it before `open`.

        `mix(memory, samples, size)` gets two pointers, and fills `size` bytes with pairs of 16-bit samples.
        Only the low 32 bits of `size` count. A device calls it from its own thread, with no Python between.
        """
        self._mix = mix
        self._memory = memory

    def open(self) -> bool:
        """Whether sound can be heard. Call it in each frame that has some, since devices come and go."""
        return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The kernel doesn't run during the block, so its memory can be changed."""
        yield


class MemoryOutput(SoundOutput):
    """An output with no device. Its time passes only in `take`."""

    def take(self, frames: int) -> Array:
        """The next pairs of 16-bit samples."""
        samples = np.zeros((frames, 2), np.int16)
        if self._mix is not None:
            mix = _MixFunction(address_of(self._mix))
            mix(self._memory.ctypes.data, samples.ctypes.data, samples.nbytes)
        return samples


class _AudioSpec(ctypes.Structure):
    """SDL_AudioSpec."""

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


class SoundDevice(SoundOutput):
    """The system's default device. With none to be had, it warns once, and goes on looking for one."""

    def __init__(self, sdl: ctypes.CDLL) -> None:
        super().__init__()
        self._sdl = sdl
        self._device_id = 0
        """0 while no device is open."""
        self._has_driver = False
        self._retry_at: float | None = None
        """None until the first try."""
        self.changes = 0
        """How often it has been locked, which a mixer does in order to change what is heard."""

    def open(self) -> bool:
        if self._device_id and self._sdl.SDL_GetAudioDeviceStatus(self._device_id) != _SDL_AUDIO_STOPPED:
            return True
        self._close_device()  # one that was pulled out has stopped
        if self._retry_at is None:
            self._try_to_open(is_first_try=True)
            if not self._device_id:
                self._warn_of_silence()
        elif time.monotonic() >= self._retry_at:
            self._try_to_open(is_first_try=False)
        return bool(self._device_id)

    def close(self) -> None:
        """Let go of the device and its driver."""
        self._close_device()
        if self._has_driver:
            self._sdl.SDL_QuitSubSystem(_SDL_INIT_AUDIO)
        self._has_driver = False

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.changes += 1
        self._sdl.SDL_LockAudioDevice(self._device_id)
        try:
            yield
        finally:
            self._sdl.SDL_UnlockAudioDevice(self._device_id)

    def _try_to_open(self, *, is_first_try: bool) -> None:
        sdl = self._sdl
        if not self._has_driver:
            self._has_driver = sdl.SDL_InitSubSystem(_SDL_INIT_AUDIO) == 0
        if not self._has_driver:
            self._retry_at = time.monotonic() + _DRIVER_RETRY_SECONDS
            return
        self._retry_at = time.monotonic() + _DEVICE_RETRY_SECONDS
        # A failed open makes ALSA print, so later tries wait until SDL lists a device.
        if not is_first_try and sdl.SDL_GetNumAudioDevices(0) == 0:
            return
        spec = _AudioSpec(rate=SAMPLE_RATE, format=_SDL_AUDIO_S16, channels=2, samples=_BUFFER_FRAMES)
        if self._mix is not None:
            spec.callback = address_of(self._mix)
            spec.data = self._memory.ctypes.data
        self._device_id = sdl.SDL_OpenAudioDevice(None, 0, ctypes.byref(spec), None, 0)
        if self._device_id:
            sdl.SDL_PauseAudioDevice(self._device_id, 0)

    def _warn_of_silence(self) -> None:
        self._sdl.SDL_GetError.restype = ctypes.c_char_p
        reason = self._sdl.SDL_GetError().decode(errors="replace")
        warnings.warn(f"there is no audio device ({reason}), so the game is silent", EngineWarning, 1)

    def _close_device(self) -> None:
        if self._device_id:
            self._sdl.SDL_CloseAudioDevice(self._device_id)
        self._device_id = 0
