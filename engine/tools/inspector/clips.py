"""Choosing and scrubbing a clip."""

from typing import Any

from slimgui import imgui

from engine.ecs.component import sibling_of
from engine.features.animation.animator import Animator, Playback
from engine.features.animation.rig import rig_of
from engine.graphics.components.mesh import Mesh


def clip_edits(playback: Playback) -> dict[str, Any]:
    """Draw the widgets of `clip` and `time`, and return what the user has just changed."""
    clips = rig_of(sibling_of(playback, Mesh).model, sibling_of(playback, Animator).clip_files).clips
    names, clip = [*clips], clips.get(playback.clip)
    chosen, at = imgui.combo(
        "clip", names.index(playback.clip) if clip else -1, [n or "(none)" for n in names]
    )
    moved, time = imgui.slider_float("time", playback.time, 0, clip.seconds if clip else 0, "%.3f s")
    held = moved or (imgui.is_item_active() and time != playback.time)
    return {"clip": names[at], "time": 0.0} if chosen else {"time": time} if held else {}
