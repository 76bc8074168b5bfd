"""The panel at the bottom: the game's models and prefabs, as thumbnails to drag into the scene."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from slimgui import imgui

from engine.tools.editor import colors
from engine.tools.editor.asset_listing import AssetEntry, AssetListing
from engine.tools.editor.thumbnails import Thumbnails

FILE_PAYLOAD = "file"
"""ImGui's name for a drag of a thumbnail."""

_PICTURE_PIXELS = 64
_TILE_PIXELS = 91
_COLUMN_PIXELS = _TILE_PIXELS + 7
_LINE_PIXELS = 13
_LINE_LENGTH = 13
"""The characters that fit across a tile."""
_SEARCH_WIDTH = 200
_FOLDER_COLOR = "#c8a050"


class AssetBrowser:
    """The files that can be placed in the scene, by folder or by a search."""

    def __init__(
        self, scene: Path, thumbnails: Thumbnails, on_double_click: Callable[[Path], object]
    ) -> None:
        self.dragged_file = Path()
        self.listing = AssetListing(scene)
        self._thumbnails = thumbnails
        self._on_double_click = on_double_click
        self._search_needs_focus = False

    def start_search(self) -> None:
        self._search_needs_focus = True

    def show(self) -> None:
        listing = self.listing
        self._draw_search()
        self._draw_trail()
        entries = listing.entries()
        imgui.begin_child(f"tiles of {listing.folder} {listing.search}")  # so each has its own scrolling
        if not entries and listing.search.strip():
            imgui.text_wrapped(f"No model or prefab in {listing.folder} or below it has that in its name.")
        elif not entries:
            imgui.text_wrapped(f"Models and prefabs in {listing.folder} will show here.")
        width, _ = imgui.get_content_region_avail()
        columns = max(1, int(width // _COLUMN_PIXELS))
        for index, entry in enumerate(entries):
            column = index % columns
            if column:
                imgui.same_line(column * _COLUMN_PIXELS)
            self._draw_tile(entry)
        imgui.end_child()

    def _draw_search(self) -> None:
        if self._search_needs_focus:
            imgui.set_keyboard_focus_here()
            self._search_needs_focus = False
        imgui.set_next_item_width(_SEARCH_WIDTH)
        flags = imgui.InputTextFlags.AUTO_SELECT_ALL | imgui.InputTextFlags.ESCAPE_CLEARS_ALL
        hint = "search the assets (Ctrl+F)"
        _, self.listing.search = imgui.input_text_with_hint("##search", hint, self.listing.search, flags)

    def _draw_trail(self) -> None:
        """A button for each folder down to the open one."""
        for folder in self.listing.trail():
            imgui.same_line()
            if imgui.button(f"{folder.name}/###{folder}"):
                self.listing.folder = folder

    def _draw_tile(self, entry: AssetEntry) -> None:
        path = entry.path
        lines = wrapped_name(path.name if entry.is_folder else path.stem)
        x, y = imgui.get_cursor_screen_pos()
        height = _PICTURE_PIXELS + 2 + len(lines) * _LINE_PIXELS
        imgui.selectable(f"###{path}", size=(_TILE_PIXELS, height))
        if not imgui.is_item_visible():
            return
        canvas = imgui.get_window_draw_list()
        color = colors.packed(colors.PREFAB if path.suffix.lower() == ".toml" else "white")
        for index, line in enumerate(lines):
            indent = (_TILE_PIXELS - imgui.calc_text_size(line)[0]) // 2
            canvas.add_text((x + indent, y + _PICTURE_PIXELS + 1 + index * _LINE_PIXELS), color, line)
        left = x + (_TILE_PIXELS - _PICTURE_PIXELS) // 2
        if entry.is_folder:
            _draw_folder(canvas, left, y)
            if _is_item_double_clicked():
                self.listing.folder = path
            return
        thumbnail = self._thumbnails.get(path)
        if thumbnail:
            canvas.add_image(thumbnail, (left, y), (left + _PICTURE_PIXELS, y + _PICTURE_PIXELS))
        self._offer_file(path, thumbnail)

    def _offer_file(self, path: Path, thumbnail: int | None) -> None:
        """Let the tile that has just been drawn be placed."""
        imgui.set_item_tooltip(path.relative_to(self.listing.top).as_posix())
        if _is_item_double_clicked():
            self._on_double_click(path)
        if imgui.begin_drag_drop_source():
            self.dragged_file = path
            imgui.set_drag_drop_payload(FILE_PAYLOAD, b"1")
            if thumbnail:
                imgui.image(thumbnail, (48, 48))
            else:
                imgui.text(path.name)
            imgui.end_drag_drop_source()


@lru_cache(maxsize=4096)
def wrapped_name(name: str) -> tuple[str, ...]:
    """A whole name in lines that fit a tile. Where they can, they break between its words."""
    lines = [""]
    for word in re.split(r"(?<=[-_ .])|(?<=[a-z])(?=[A-Z])", name):
        if lines[-1] and len(lines[-1] + word) > _LINE_LENGTH:
            lines.append("")
        text = lines.pop() + word
        lines += [text[start : start + _LINE_LENGTH] for start in range(0, len(text) or 1, _LINE_LENGTH)]
    return tuple(lines)


def _draw_folder(canvas: imgui.DrawList, left: float, top: float) -> None:
    canvas.add_rect_filled((left + 6, top + 12), (left + 30, top + 24), colors.packed(_FOLDER_COLOR, 0.7), 3)
    canvas.add_rect_filled((left + 6, top + 19), (left + 58, top + 56), colors.packed(_FOLDER_COLOR), 3)


def _is_item_double_clicked() -> bool:
    return imgui.is_item_hovered() and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT)
