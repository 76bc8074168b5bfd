"""Getting an OpenGL context."""

import sys
from typing import Any

import moderngl

from engine.errors import EngineError, require
from engine.platform.opengl import REMEDY

_OPENGL_VERSION = 330
_MAX_EGL_DEVICES = 8
_EGL_LIBRARIES = {"libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
"""Linux's OpenGL ABI fixes these names. Without them, moderngl runs ldconfig twice for each device."""
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


def make_context(*, windowless: bool) -> moderngl.Context:
    """A new context that needs no window, or else the context of the window that was just opened."""
    try:
        context = _windowless_context() if windowless else _window_context()
    except Exception as error:  # moderngl raises plain Exception
        raise EngineError(f"can't start OpenGL ({error}). {REMEDY}") from None
    version = context.version_code
    require(version >= _OPENGL_VERSION, f"OpenGL here is {version / 100:.1f}. {REMEDY}")
    context.gc_mode = "context_gc"  # what Python drops is deleted by `context.gc()`, while it is current
    return context


def _window_context() -> moderngl.Context:
    moderngl.init_context()  # create_context would look only for GLX here, and SDL may have used EGL
    return moderngl.get_context()


def _windowless_context() -> moderngl.Context:
    if sys.platform == "linux":
        return _context_on_best_egl_device()
    return moderngl.create_context(_OPENGL_VERSION, standalone=True)


def _context_on_best_egl_device() -> moderngl.Context:
    """EGL may list devices that can't be used, such as another user's, and may list a software one first."""
    software_context = None
    errors = []
    for index in range(_MAX_EGL_DEVICES):
        settings: dict[str, Any] = {"backend": "egl", "device_index": index, **_EGL_LIBRARIES}
        try:
            context = moderngl.create_context(_OPENGL_VERSION, standalone=True, **settings)
        except Exception as error:
            errors.append(error)
            continue
        if not is_software(context):
            return context
        if software_context is None:
            software_context = context
    if software_context is None:
        raise errors[0]
    return software_context


def is_software(context: moderngl.Context) -> bool:
    """Whether the context draws on the CPU."""
    name = context.info["GL_RENDERER"].lower()
    return any(word in name for word in _SOFTWARE_RENDERERS)
