"""Checking shaders with glslang, Khronos's reference compiler, which is stricter than Mesa."""

import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import moderngl

LINK = moderngl.Context.program
FEWEST_TEXTURE_UNITS = 16
"""OpenGL 3.3 promises no more."""
SAMPLER = re.compile(r"type (?:8b5[d-f]|8b6[0-4]|8dc[0-9a-f]|8dd[0-7]),")
"""A sampler in glslang's list of uniforms, which gives each type as OpenGL's number for it."""


@cache
def check(vertex_shader, fragment_shader):
    """Assert that glslang links the pair, and that it would fit any driver's texture units."""
    with TemporaryDirectory() as folder:
        Path(folder, "a.vert").write_text(vertex_shader, "utf-8")
        Path(folder, "a.frag").write_text(fragment_shader, "utf-8")
        command = ["glslangValidator", "-l", "-q", "a.vert", "a.frag"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert len(SAMPLER.findall(done.stdout)) <= FEWEST_TEXTURE_UNITS


def link_and_check(context, **stages):
    """In place of `Context.program`. What the driver refuses is left for the engine to report."""
    program = LINK(context, **stages)
    check(stages["vertex_shader"], stages["fragment_shader"])
    return program
