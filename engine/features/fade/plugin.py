"""Installing fades."""

from engine import App
from engine.plugin import declare

from .fading import Fade, advance_fade, draw_fade


def install(app: App) -> None:
    declare(app.world, Fade, component=False, in_scenes=False, cosmetic=True)
    app.add_system(advance_fade, "end", while_any=[Fade])
    app.add_system(draw_fade, "frame", while_any=[Fade])
