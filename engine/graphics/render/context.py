"""Getting an OpenGL context."""

import sys
from typing import Any

import moderngl

from engine.errors import EngineError, require
from engine.platform.opengl import REMEDY

_DEVICES = 8
_LIBRARIES = {"libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
"""Their names are fixed by Linux's OpenGL ABI. Without them, moderngl runs ldconfig twice for each device."""


def make_context(*, windowless: bool) -> moderngl.Context:
    """A context of its own, or the one of the window that was just opened."""
    try:
        if windowless:
            context = _on_best_device() if sys.platform == "linux" else moderngl.create_context(330, True)
        else:  # create_context would look only for GLX here, and SDL may have used EGL
            moderngl.init_context()
            context = moderngl.get_context()
    except Exception as error:  # moderngl raises plain Exception
        raise EngineError(f"can't start OpenGL ({error}). {REMEDY}") from None
    require(context.version_code >= 330, f"OpenGL here is {context.version_code / 100:.1f}. {REMEDY}")
    context.gc_mode = "context_gc"  # what Python drops is deleted by `gc`, with the context current
    return context


def _on_best_device() -> moderngl.Context:
    """EGL may list devices that can't be used, such as another user's, and a software one first."""
    fallback, errors = None, []
    for index in range(_DEVICES):
        try:
            options: dict[str, Any] = {"backend": "egl", "device_index": index, **_LIBRARIES}
            context = moderngl.create_context(330, standalone=True, **options)
        except Exception as error:
            errors.append(error)
            continue
        if not is_software(context):
            return context
        fallback = fallback or context
    if fallback is None:
        raise errors[0]
    return fallback


def is_software(context: moderngl.Context) -> bool:
    name = context.info["GL_RENDERER"].lower()
    return any(word in name for word in ("llvmpipe", "softpipe", "swiftshader", "software", "basic render"))
