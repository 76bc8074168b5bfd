"""Texts, pictures and bars as records for a kernel. Each is packed again only when its fields change."""

import struct
from collections.abc import Sequence
from itertools import chain, compress, count, repeat
from operator import attrgetter, ne
from typing import Annotated, NamedTuple, TypeAlias, TypeVar

import numpy as np

from engine.assets.library import LIBRARY
from engine.assets.loading import resolve_texture
from engine.assets.texture import Texture
from engine.compiler.runtime import kernel
from engine.compiler.runtime.signatures import ArrayType
from engine.ecs.devices.frame import hud_scale
from engine.ecs.devices.players import checked_player
from engine.ecs.reflect.fields import fields_of
from engine.graphics.canvas import GLYPH_LENGTH, Box, Rgba, font_paths, font_pixels, typeface_in
from engine.graphics.components.hud import ALIGNS, ANCHORS, Bar, HudPlacement, Picture, Text
from engine.graphics.text.atlas import Atlas
from engine.graphics.text.lines import STYLE_LENGTH, Lines, revealed_count
from engine.graphics.text.styled import in_language, looked_up
from engine.languages.translator import Translator
from engine.maths.vec import Array

T = TypeVar("T")
Item: TypeAlias = Text | Picture | Bar

# The kinds of item, in the order in which one entity's are drawn.
HIDDEN = 0
PICTURE = 1
BAR = 2
TEXT = 3
_KIND_COUNT = 4

EVERYONE = -1
"""The player of an item or a view that has none."""

ITEM = np.dtype(
    [
        # Every kind has these. The width and the height are in pixels, and the offset in the HUD's units.
        ("kind", "i8"),
        ("camera", "i8"),
        ("follow", "i8"),
        ("order", "i8"),
        ("player", "i8"),  # or EVERYONE
        ("scale", "f8"),  # pixels for each of the HUD's units
        ("area", "f8", 4),  # the box of the picture, or of its player's part of that
        ("shrink_beyond", "f8"),  # 0 if it never shrinks
        ("occluded_opacity", "f8"),
        ("anchor", "f8", 2),
        ("offset", "f8", 2),
        ("lift", "f8", 3),
        ("width", "f8"),
        ("height", "f8"),
        ("color", "f8", 4),
        ("background", "f8", 4),
        # A Bar's
        ("value", "f8"),
        ("radius", "f8"),
        # A Picture's
        ("texture", "i8"),  # the id() of it, which tells neighbours that can share a draw call
        ("texels", "f8", 2),
        ("angle", "f8"),
        # A Text's
        ("glyph_count", "i8"),
        ("revealed_count", "i8"),
        ("is_styled", "i8"),
        ("padding", "f8"),  # 0 if it has no panel
        ("shadow", "f8"),  # how far that is moved right and down, or 0 if it has none
        # The kernels fill these in.
        ("first_glyph", "i8"),
        ("first_style", "i8"),
        ("depth", "f8"),  # of the point that it stands on, in metres
        ("distance", "f8"),  # the depth of the entity itself, which all its followers are sorted by
        ("zoom", "f8"),  # the share of its size that it has at that distance
        ("point", "f8", 2),  # the pixel at which what it follows shows, or NaN
    ],
    align=True,
)
Items: TypeAlias = Annotated[Array, ArrayType(ITEM, 1)]
_COMMON_FIELDS = struct.Struct("5q24d")
_BAR_FIELDS = struct.Struct("2d")
_PICTURE_FIELDS = struct.Struct("q3d")
_TEXT_FIELDS = struct.Struct("3q2d")
_BAR_START = _COMMON_FIELDS.size
_PICTURE_START = _BAR_START + _BAR_FIELDS.size
_TEXT_START = _PICTURE_START + _PICTURE_FIELDS.size
_ITEM_BYTES = ITEM.itemsize

_PICTURE_STATE = attrgetter(*fields_of(Picture))
_BAR_STATE = attrgetter(*fields_of(Bar))
_TEXT_STATE = attrgetter(*fields_of(Text))
_FIRST_LOOSE_RANK = 1 << 62
"""Items of no entity are ranked from here, so that they are drawn over those of any entity."""
_NO_BACKGROUND = (0.0, 0.0, 0.0, 0.0)
_SPARE_LAYOUTS = 1024
_FONT_PIXELS_PER_SHADOW_PIXEL = 20


class _HudArea(NamedTuple):
    """The box that some items are anchored in, and their scale there."""

    box: Box
    scale: float


class PackedItems:
    """Some items as they were at the last `update`, for one size of picture, atlas and fonts.

    All that is kept has a place for each item: the entities' pictures, bars and texts, and then the others.
    """

    def __init__(
        self, size: tuple[int, int], atlas: Atlas, fonts: tuple[str, ...], translator: Translator | None
    ) -> None:
        self.size = size
        self.has_players = False
        """Whether any item has had a player. Until then, nobody need call `place_players`."""
        self._player_boxes: dict[int, Box] = {}
        self._areas: dict[int | None, _HudArea] = {None: _HudArea((0, 0, *size), hud_scale(size))}
        """Where the items of each player go. One whose player has no area is hidden."""
        self.atlas = atlas
        self.fonts = fonts
        self._translator = translator
        self.catalogues = translator.catalogues if translator else []
        """Those that its texts were translated with."""
        self.records: Array = np.zeros(0, ITEM)
        self._memory = memoryview(b"")
        """The bytes of `records`."""
        self.order: Array = np.zeros(0, np.int64)
        """The items' indices, from the bottom one up."""
        self.glyphs: Array = np.zeros((0, GLYPH_LENGTH), np.float32)
        """Those of every text, one text after another."""
        self.styles: Array = np.zeros((0, STYLE_LENGTH), np.float32)
        """The same, for the texts that are styled."""
        self.textures: list[tuple[Texture, ...]] = []
        """For each item, a Picture's texture or a Text's inline pictures."""
        self.has_followers = False
        """Whether any item that shows follows an entity."""
        self.can_shrink = False
        """Whether any of those shrinks with distance."""
        self.can_hide = False
        """Whether any of those fades behind walls."""
        self._orders: Array = np.zeros(0, np.int64)
        """Each item's `order` when they were last sorted."""
        self._library_version = LIBRARY.version
        self._owners: tuple[list[int], list[int], list[int], int] = ([], [], [], 0)
        """The entities that have a Picture, a Bar and a Text, and the count of the items that have none."""
        self._ranks: list[int] = []
        self._states: list[object] = []
        """The values of each item's fields."""
        self._glyph_bytes: list[bytes] = []
        self._style_bytes: list[bytes] = []
        self._changing_shapes: dict[Texture, tuple[int, ...]] = {}
        """The shape that each changing texture had when a picture took its size from it."""
        self._layouts: dict[tuple[object, ...], Lines] = {}

    def has_stale_textures(self) -> bool:
        """Whether a picture's file may have been reloaded, or its texture has another size."""
        for texture, shape in self._changing_shapes.items():
            if texture.pixels.shape != shape:
                return True
        return self._library_version != LIBRARY.version

    def place_players(self, boxes: dict[int, Box]) -> bool:
        """Give each player's items a part of the picture. Returns whether they need an `update` for that."""
        if boxes == self._player_boxes:
            return False
        self._player_boxes = boxes
        self._areas = {None: self._areas[None]}
        for player, box in boxes.items():
            _, _, width, height = box
            self._areas[player] = _HudArea(box, hud_scale((int(width), int(height))))
        self._states = [None] * len(self._states)
        return True

    def update(
        self,
        pictures: dict[int, Picture],
        bars: dict[int, Bar],
        texts: dict[int, Text],
        loose: Sequence[Item],
    ) -> bool:
        """Follow the entities' items, and those that have no entity. Returns whether any has changed."""
        owners = [*pictures], [*bars], [*texts], len(loose)
        has_other_owners = owners != self._owners
        if has_other_owners:
            self._follow_owners(*owners)
            self._owners = owners
        states: list[object] = [
            *map(_PICTURE_STATE, pictures.values()),
            *map(_BAR_STATE, bars.values()),
            *map(_TEXT_STATE, texts.values()),
            *map(_state_of, loose),
        ]
        if states == self._states and not has_other_owners:
            return False
        items = [*pictures.values(), *bars.values(), *texts.values(), *loose]
        for index in compress(count(), map(ne, states, self._states)):
            self._pack(index, items[index])
        self._states = states
        if has_other_owners or self.records["order"].tobytes() != self._orders.tobytes():
            self._orders = self.records["order"].copy()
            self.order = np.lexsort((np.array(self._ranks), self._orders))
        self.has_followers, self.can_shrink, self.can_hide = _survey_followers(self.records)
        self.styles = np.frombuffer(b"".join(self._style_bytes), np.float32).reshape(-1, STYLE_LENGTH)
        self.glyphs = np.frombuffer(b"".join(self._glyph_bytes), np.float32).reshape(-1, GLYPH_LENGTH)
        if self._changing_shapes:  # one that is no longer shown must be free to go
            shown = self._changing_shapes.keys() & chain.from_iterable(self.textures)
            self._changing_shapes = {texture: self._changing_shapes[texture] for texture in shown}
        return True

    def _follow_owners(
        self, pictures: list[int], bars: list[int], texts: list[int], loose_count: int
    ) -> None:
        """Move what is kept of each item to its new place. A new one has no state, and so gets packed."""
        ranks = np.concatenate(
            [
                np.array(pictures, np.int64) * _KIND_COUNT + PICTURE,
                np.array(bars, np.int64) * _KIND_COUNT + BAR,
                np.array(texts, np.int64) * _KIND_COUNT + TEXT,
                np.arange(loose_count, dtype=np.int64) + _FIRST_LOOSE_RANK,
            ]
        )
        old_indices = dict(zip(self._ranks, count()))
        self._ranks = ranks.tolist()
        # -1 picks the blank that is put at the end of each list.
        sources = list(map(old_indices.get, self._ranks, repeat(-1)))
        with_blank = np.frombuffer(bytes(self._memory) + bytes(_ITEM_BYTES), ITEM)
        self.records = with_blank.take(np.array(sources, np.int64))
        self._memory = self.records.view(np.uint8).data
        self.textures = _picked([*self.textures, ()], sources)
        self._states = _picked([*self._states, None], sources)
        self._glyph_bytes = _picked([*self._glyph_bytes, b""], sources)
        self._style_bytes = _picked([*self._style_bytes, b""], sources)

    def _pack(self, index: int, item: Item) -> None:
        self.textures[index] = ()
        self._glyph_bytes[index] = b""
        self._style_bytes[index] = b""
        player = item.player if isinstance(item, HudPlacement) else None
        if player is not None:
            checked_player(player)
            self.has_players = True
        match item:
            case _ if player not in self._areas:
                self.records[index] = 0
            case Bar(visible=True):
                self._pack_bar(index, item)
            case Text(visible=True):
                self._pack_text(index, item)
            case Picture(visible=True):
                self._pack_picture(index, item)
            case _:
                self.records[index] = 0

    def _pack_bar(self, index: int, bar: Bar) -> None:
        scale = self._areas[bar.player].scale
        width, height = bar.size
        self._pack_common(index, BAR, bar, width * scale, height * scale, bar.background)
        radius = height / 4 if bar.radius is None else max(min(bar.radius, width / 2, height / 2), 0.0)
        _BAR_FIELDS.pack_into(self._memory, index * _ITEM_BYTES + _BAR_START, bar.value, radius * scale)

    def _set_textures(self, index: int, textures: tuple[Texture, ...]) -> None:
        self.textures[index] = textures
        for texture in textures:
            if texture.changing:
                self._changing_shapes[texture] = texture.pixels.shape

    def _pack_picture(self, index: int, picture: Picture) -> None:
        texture = resolve_texture(picture.texture)
        self._set_textures(index, (texture,))
        texels = texture.pixels.shape[1::-1]
        width, height = picture.size or texels
        scale = self._areas[picture.player].scale
        self._pack_common(index, PICTURE, picture, width * scale, height * scale, _NO_BACKGROUND)
        start = index * _ITEM_BYTES + _PICTURE_START
        _PICTURE_FIELDS.pack_into(self._memory, start, id(texture), *texels, picture.angle)

    def _pack_text(self, index: int, text: Text) -> None:
        scale = self._areas[text.player].scale
        lines = self._lay_out(text, scale)
        pixels = font_pixels(text.size * scale)
        padding = 0
        shadow = 0
        if text.background is not None:
            padding = round(pixels / 2)
        elif max(text.color[:3]) > 0.5:  # a shadow keeps light text readable on a light scene
            shadow = max(round(pixels / _FONT_PIXELS_PER_SHADOW_PIXEL), 1)
        background = text.background or _NO_BACKGROUND
        self._pack_common(index, TEXT, text, lines.width + 2 * padding, lines.height + padding, background)
        start = index * _ITEM_BYTES + _TEXT_START
        revealed = revealed_count(lines, text.reveal)
        is_styled = lines.styles is not None
        _TEXT_FIELDS.pack_into(self._memory, start, len(lines.glyphs), revealed, is_styled, padding, shadow)
        self._glyph_bytes[index] = lines.glyphs.tobytes()
        if lines.styles is not None:
            self._style_bytes[index] = lines.styles.tobytes()
            self._set_textures(index, lines.pictures)

    def _pack_common(
        self, index: int, kind: int, item: Item, width: float, height: float, background: Rgba
    ) -> None:
        area = self._areas[item.player]
        _COMMON_FIELDS.pack_into(
            self._memory,
            index * _ITEM_BYTES,
            kind,
            item.camera or 0,
            item.follow or 0,
            item.order,
            EVERYONE if item.player is None else item.player,
            area.scale,
            *area.box,
            item.shrink_beyond or 0.0,
            item.occluded_opacity,
            *ANCHORS[item.anchor],
            *item.offset,
            *item.lift,
            width,
            height,
            *item.color,
            *background,
        )

    def _lay_out(self, text: Text, scale: float) -> Lines:
        """A text that has only moved, or has another colour, keeps its lines."""
        words = text.text
        if self._translator and text.translate:
            words = looked_up(words, self._translator)
        if type(words) is not str:
            words = in_language(words, self._translator)
        key = text.font, text.size, words, text.tab, text.width, text.align, scale
        if key not in self._layouts or self._layouts[key].pictures:  # a picture may have another size by now
            if len(self._layouts) > _SPARE_LAYOUTS + 2 * len(self._ranks):
                self._layouts.clear()
            typeface = typeface_in(self.atlas, font_paths(text.font) + self.fonts, text.size * scale)
            wrap = (text.width or 0) * scale
            self._layouts[key] = typeface.lay_out(words, text.tab * scale, wrap, ALIGNS[text.align])
        return self._layouts[key]


@kernel
def _survey_followers(records: Items) -> tuple[bool, bool, bool]:
    """Whether any item follows an entity, whether any of those shrinks, and whether any hides."""
    has_followers = False
    can_shrink = False
    can_hide = False
    for index in range(len(records)):
        if records[index].follow:
            has_followers = True
            can_shrink |= records[index].shrink_beyond != 0.0
            can_hide |= records[index].occluded_opacity < 1.0
    return has_followers, can_shrink, can_hide


def hides(records: Array) -> Array:
    """Whether each item fades behind walls."""
    fades: Array = (records["follow"] != 0) & (records["occluded_opacity"] < 1)
    return fades


def _picked(values: list[T], indices: list[int]) -> list[T]:
    return [values[index] for index in indices]


def _state_of(item: Item) -> object:
    match item:
        case Text():
            return _TEXT_STATE(item)
        case Bar():
            return _BAR_STATE(item)
        case Picture():
            return _PICTURE_STATE(item)
    return ()
