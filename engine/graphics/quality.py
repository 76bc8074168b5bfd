"""The quality settings, which trade a picture's looks against the time that it takes to draw."""

from dataclasses import dataclass

from engine.ecs.reflect.checks import check_fields
from engine.errors import require, require_choice


@dataclass(frozen=True)
class Quality:
    """The settings that "low", "medium" and "high" stand for. Make one to choose your own mix."""

    samples: int = 4
    """The samples for each pixel (MSAA): 1, 2, 4, 8 or 16. With 1, edges are not smoothed."""
    shadow_cascades: int = 4
    """The shadow maps that a directional light has, up to 4. With 0, no light casts shadows."""
    shadow_size: int = 2048
    """The width of each of those maps in texels, from 16 to 4096."""
    shadow_softness: int = 3
    """The width in taps of the filter that softens shadows, from 1 to 5."""
    bloom: bool = True
    """Whether the Environment's `bloom` is drawn."""
    anisotropy: int = 8
    """Sharpens textures that are seen at a slant, from 1 to 16."""
    lowest_resolution: float = 1.0
    """To hold 30 frames a second, a window may draw the scene at as little as this share of its width.

    It runs from 0.25 to 1. The HUD is always drawn at full size.
    """
    occlusion: bool = True
    """Whether the Environment's `occlusion` is drawn."""

    def __post_init__(self) -> None:
        check_fields(self)
        require(self.samples in (1, 2, 4, 8, 16), "samples is 1, 2, 4, 8 or 16")
        require(0 <= self.shadow_cascades <= 4, "shadow_cascades runs from 0 to 4")
        require(16 <= self.shadow_size <= 4096, "shadow_size runs from 16 to 4096")
        require(1 <= self.shadow_softness <= 5, "shadow_softness runs from 1 to 5")
        require(1 <= self.anisotropy <= 16, "anisotropy runs from 1 to 16")
        require(0.25 <= self.lowest_resolution <= 1, "lowest_resolution runs from 0.25 to 1")


PRESETS = {
    "low": Quality(
        samples=1,
        shadow_cascades=2,
        shadow_size=640,
        shadow_softness=1,
        bloom=False,
        anisotropy=1,
        lowest_resolution=0.5,
        occlusion=False,
    ),
    "medium": Quality(samples=4, shadow_cascades=3, shadow_size=1024, shadow_softness=2, anisotropy=1),
    "high": Quality(),
}
_BEST_FIRST = ("high", "medium", "low")
MOST_STEPS_DOWN = len(_BEST_FIRST) - 1


def choose_quality(setting: str | Quality, *, software: bool, live: bool, steps_down: int = 0) -> Quality:
    """The Quality that a setting stands for. `live` is true for a window, and false for a screenshot.

    On a software renderer, "auto" is low in a window and medium for a screenshot. On a GPU it is high,
    except that a window whose frames are slow goes `steps_down` presets below that.
    """
    if isinstance(setting, Quality):
        return setting
    require_choice("quality", setting, ("auto", *PRESETS))
    if setting != "auto":
        return PRESETS[setting]
    if software:
        return PRESETS["low" if live else "medium"]
    if live:
        return PRESETS[_BEST_FIRST[steps_down]]
    return PRESETS["high"]
