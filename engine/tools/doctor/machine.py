"""What a machine has: the versions, the graphics driver, a display, the sound device and the pads."""

import ctypes
import os
import platform
import re
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import metadata

import moderngl
import pygame
from pygame._sdl2 import controller

from engine import App, EngineWarning
from engine.app.loop import opened
from engine.graphics.render.renderer import any_renderer
from engine.platform import sdl
from engine.platform.library import SDL
from engine.platform.sound import SoundDevice

_LIMITS = ("GL_MAX_TEXTURE_SIZE", "GL_MAX_TEXTURE_IMAGE_UNITS", "GL_MAX_SAMPLES", "GL_MAX_UNIFORM_BLOCK_SIZE")


def versions() -> list[str]:
    """Those of the engine, of Python, of the system and of the libraries."""
    libraries = []
    for requirement in metadata.requires("ecliptic") or ():
        if "extra ==" in requirement:
            continue
        name = re.split(r"[^\w-]", requirement)[0]
        with suppress(metadata.PackageNotFoundError):
            libraries.append(f"{name} {metadata.version(name)}")
    sdl_version = ".".join(map(str, pygame.get_sdl_version()))
    return [
        f"Ecliptic {metadata.version('ecliptic')}, Python {platform.python_version()}, SDL {sdl_version}",
        f"{platform.platform()}, {os.cpu_count()} processors",
        ", ".join(dict.fromkeys(libraries)),
    ]


def driver() -> list[str]:
    """The OpenGL that draws pictures when there is no window."""
    with any_renderer() as renderer:
        context = renderer.gpu.context
        limits = [f"{name} {context.info[name]}" for name in _LIMITS if name in context.info]
        kind = "a software renderer" if renderer.software else "a GPU"
        return [f"{_name_of(context)}: {kind}", ", ".join(limits)]


def display() -> list[str]:
    """A window may get another driver than pictures do, as on a laptop with two GPUs."""
    with opened(App("Ecliptic doctor", size=(320, 180)).window) as (window, renderer):
        desktop = "{}x{}".format(*pygame.display.get_desktop_sizes()[0])
        density = window.drawable_size[0] / window.size[0]
        return [
            f"{pygame.display.get_driver()}, {desktop} at {sdl.refresh_rate()} Hz, pixel density {density:g}",
            f"a window gets {_name_of(renderer.gpu.context)}",
        ]


def sound() -> list[str]:
    """The sound driver and its devices, or else the reason that there is no sound."""
    with closing(SoundDevice(SDL)) as device, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EngineWarning)
        if not device.open():
            return [str(warning.message) for warning in caught]
        SDL.SDL_GetCurrentAudioDriver.restype = ctypes.c_char_p
        SDL.SDL_GetAudioDeviceName.restype = ctypes.c_char_p
        names = [SDL.SDL_GetAudioDeviceName(number, 0) for number in range(SDL.SDL_GetNumAudioDevices(0))]
        line = SDL.SDL_GetCurrentAudioDriver() + b": " + b", ".join(names)
        return [line.decode(errors="replace")]


def pads() -> list[str]:
    controller.init()
    try:
        lines = []
        for number in range(controller.get_count()):
            is_known = controller.is_controller(number)
            name = pygame.Joystick(number).get_name()
            lines.append(name if is_known else f"{name}, which SDL doesn't know as a gamepad")
        return lines or ["none"]
    finally:
        controller.quit()


def _name_of(context: moderngl.Context) -> str:
    return (
        f"{context.info['GL_RENDERER']} by {context.info['GL_VENDOR']}, OpenGL {context.info['GL_VERSION']}"
    )


SECTIONS: dict[str, Callable[[], list[str]]] = {
    "Versions": versions,
    "Display": display,
    "Driver": driver,
    "Sound": sound,
    "Pads": pads,
}
"""Each heading of the report, with the function that gives its lines."""
