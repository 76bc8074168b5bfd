"""The widgets that choose an animation clip and scrub through it."""

from slimgui import imgui

from engine.features.animation import Playback, clip_lengths

CLIP_FIELDS = ("clip", "time")
"""The fields that `edit_clip` draws."""


def edit_clip(playback: Playback) -> dict[str, object]:
    """Draw the widgets of `clip` and `time`, and return what the user has just changed."""
    lengths = clip_lengths(playback)
    names = list(lengths)
    current = names.index(playback.clip) if playback.clip in lengths else -1
    was_chosen, chosen = imgui.combo("clip", current, [name or "(none)" for name in names])
    was_moved, time = imgui.slider_float("time", playback.time, 0, lengths.get(playback.clip, 0), "%.3f s")
    if was_chosen:
        return {"clip": names[chosen], "time": 0.0}
    # Holding the slider still keeps a playing clip from moving on.
    if was_moved or (imgui.is_item_active() and time != playback.time):
        return {"time": time}
    return {}
