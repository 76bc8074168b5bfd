"""A screen's picture, which is kept for as long as its widgets, its focus and the theme stay as they are."""

from engine import World
from engine.plugin import Box, Canvas, new_canvas, resolve_texture

from .brush import Brush
from .cursors import CursorState, cursor_state, paint_cursors
from .focus import Focus
from .layout import ScreenLayout, Sizes
from .painting import Painter, Pieces
from .theme import Theme
from .widget import Point, Widget, WidgetTree


class ScreenPicture:
    """One screen, as it was last laid out and painted. Only what changes is measured and painted again."""

    def __init__(self, world: World, focus: Focus, *, is_live: bool) -> None:
        self._world = world
        self._focus = focus
        self._is_live = is_live
        """Only a live frame's layout is kept for input, since a screenshot may have another size."""
        self._canvas = new_canvas(world)
        self._style: object = None
        self._shown: object = None
        self._sizes: Sizes = {}
        self._pieces: Pieces = {}
        self._clips: dict[Widget, Box] = {}
        self._scale = 1.0
        self._cursors: tuple[CursorState, Canvas] | None = None

    def update(self, tree: WidgetTree, theme: Theme, size: tuple[int, int], density: float) -> Canvas:
        """The picture of some widgets that a screen's function has just made."""
        focus = self._focus
        style = size, density, focus.is_mirrored, _look_of(theme)
        if style != self._style:
            self._style = style
            self._shown = None
            self._sizes = {}
            self._pieces = {}
        contents = tree.contents()
        if (contents, focus.look) == self._shown and not focus.has_missed_actions:
            if self._is_live:
                focus.keep_layout()
            return self._canvas

        self._shown = None  # it stays so if anything raises
        self._canvas = new_canvas(self._world)
        roots = tree.roots
        layout = ScreenLayout(self._canvas, theme, self._sizes)
        layout.arrange(roots, is_mirrored=focus.is_mirrored)
        if self._is_live:
            focus.adopt_layout(roots, layout.scale / density)
        else:
            focus.scrolling.apply(roots)
        painter = Painter(self._world, layout, focus, self._pieces)
        for root in roots:
            painter.paint(root)
        self._sizes = layout.sizes
        self._pieces = painter.pieces
        self._clips = painter.clips
        self._scale = layout.scale
        self._cursors = None
        self._shown = contents, focus.look
        return self._canvas

    def cursors(self, theme: Theme, dragged_to: Point | None) -> Canvas:
        """What goes over the picture that `update` has just given."""
        state = cursor_state(self._focus, dragged_to)
        if self._cursors is None or self._cursors[0] != state:
            brush = Brush(new_canvas(self._world), theme, self._scale)
            paint_cursors(brush, state, self._clips)
            self._cursors = state, brush.canvas
        return self._cursors[1]


def _look_of(theme: Theme) -> list[object]:
    """Its fields, and what its pictures are now, since a file may be reloaded and a texture resized."""
    look: list[object] = [*vars(theme).values()]
    for image in (theme.panel_picture, theme.widget_picture, theme.focus_picture):
        if image:
            texture = resolve_texture(image)
            look.append((texture, texture.pixels.shape))
    return look
