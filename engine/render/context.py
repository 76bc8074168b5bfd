"""Getting an OpenGL context."""

import sys
from typing import Any

import moderngl

from engine.errors import EngineError, require

REMEDY = (
    "Ecliptic needs OpenGL 3.3. Update the graphics driver; on Debian or Ubuntu, "
    "`apt install libegl1 libgl1 libgl1-mesa-dri` gives a software one"
)


def make_context(*, windowless: bool) -> moderngl.Context:
    """A context of its own, or the one of the window that was just opened."""
    options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
    try:
        if windowless:
            context = moderngl.create_context(330, standalone=True, **options)
        else:  # create_context would look only for GLX here, and SDL may have used EGL
            moderngl.init_context()
            context = moderngl.get_context()
    except Exception as error:  # moderngl raises plain Exception
        raise EngineError(f"can't start OpenGL ({error}). {REMEDY}") from None
    require(context.version_code >= 330, f"OpenGL here is {context.version_code / 100:.1f}. {REMEDY}")
    context.gc_mode = "context_gc"  # what Python drops is deleted by `gc`, with the context current
    return context


def is_software(context: moderngl.Context) -> bool:
    name = context.info["GL_RENDERER"].lower()
    return any(word in name for word in ("llvmpipe", "softpipe", "swiftshader", "software", "basic render"))
