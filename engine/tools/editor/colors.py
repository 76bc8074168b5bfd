"""The editor's colours. Those of text are ImGui's four floats, and the rest are as the engine spells them."""

from typing import TypeAlias

from slimgui import imgui

from engine.ecs.reflect.kinds import rgba

TextColor: TypeAlias = tuple[float, float, float, float]

PLAIN_TEXT = (1.0, 1.0, 1.0, 1.0)
ERROR_TEXT = (1.0, 0.5, 0.45, 1.0)
INSTANCE_TEXT = (0.55, 0.78, 1.0, 1.0)
PART_TEXT = (0.5, 0.62, 0.78, 1.0)
SHORTCUT_TEXT = (1.0, 0.8, 0.4, 1.0)
BUTTON = (0.16, 0.36, 0.66, 1.0)
ACTIVE_BUTTON = (0.72, 0.4, 0.08, 1.0)

SELECTED = "#ffa030"
HOVERED = "#ffe860"
AXES = ("#f05050", "#70d040", "#4890ff")
GRID = "#101828"
GRID_AT_NIGHT = "#8090a8"
SOLID = "#50f090"
LIGHT = "#ffe070"
CAMERA = "#b0d0ff"
SOUND = "#e0a0ff"
NAVIGATION = "#60c0ff"
EMPTY = "#d8d8d8"
PREFAB = "#8cc7ff"


def packed(color: str, alpha: float = 1.0) -> int:
    """A colour as the one integer that ImGui's draw lists take."""
    red, green, blue, _ = rgba(color)
    return imgui.color_convert_float4_to_u32((red, green, blue, alpha))
