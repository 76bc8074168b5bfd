"""One setting for how much work a picture is worth."""

from dataclasses import dataclass

from engine.ecs.reflect.checks import check_fields
from engine.errors import require, require_choice


@dataclass(frozen=True)
class Quality:
    """What "low", "medium" and "high" stand for, for those who want their own mix.

    `samples` is MSAA, with 1 for none. `shadow_cascades` is 0 for no shadows. `shadow_softness` is
    the filter's width in taps. `anisotropy` sharpens textures seen at a slant. To hold 30 frames
    a second, a window may draw the scene (not the HUD) at as little as `lowest_resolution` of its width.
    """

    samples: int = 4
    shadow_cascades: int = 4
    shadow_size: int = 2048
    shadow_softness: int = 3
    bloom: bool = True
    anisotropy: int = 8
    lowest_resolution: float = 1.0
    occlusion: bool = True

    def __post_init__(self) -> None:
        check_fields(self)
        require(self.samples in (1, 2, 4, 8, 16), "samples is 1, 2, 4, 8 or 16")
        require(0 <= self.shadow_cascades <= 4, "shadow_cascades runs from 0 to 4")
        require(16 <= self.shadow_size <= 4096, "shadow_size runs from 16 to 4096")
        require(1 <= self.shadow_softness <= 5, "shadow_softness runs from 1 to 5")
        require(1 <= self.anisotropy <= 16, "anisotropy runs from 1 to 16")
        require(0.25 <= self.lowest_resolution <= 1, "lowest_resolution runs from 0.25 to 1")


PRESETS = {
    "low": Quality(1, 2, 640, 1, bloom=False, anisotropy=1, lowest_resolution=0.5, occlusion=False),
    "medium": Quality(4, 3, 1024, 2, anisotropy=1),
    "high": Quality(),
}
_STEPS = ("high", "medium", "low")
MOST_STEPS_DOWN = len(_STEPS) - 1


def choose_quality(setting: str | Quality, *, software: bool, live: bool, steps_down: int = 0) -> Quality:
    """On a GPU "auto" is high, or in a window so many steps below that.

    On a software renderer it is low in a window, and medium for stills.
    """
    if isinstance(setting, Quality):
        return setting
    require_choice("quality", setting, ("auto", *PRESETS))
    if setting != "auto":
        return PRESETS[setting]
    if software:
        return PRESETS["low" if live else "medium"]
    return PRESETS[_STEPS[steps_down if live else 0]]
