"""Which cameras a screen shows, and where.

A *seat* is the player who has the screen alone, as each has online. It is None where all share one screen.
A player's *main camera* is the first of theirs in drawing order, and their *area* is the part of the screen
that it fills. Their other cameras keep their places relative to it.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from engine.ecs.base_world import internals
from engine.ecs.devices.players import PLAYERS
from engine.ecs.input.input import Input
from engine.ecs.reflect.kinds import Vec4
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.components.camera import WHOLE, Camera, competes_for_viewport

_SPLITS: dict[int, tuple[Vec4, ...]] = {
    0: (),
    1: (WHOLE,),
    2: ((0.0, 0.0, 0.5, 1.0), (0.5, 0.0, 0.5, 1.0)),
    3: ((0.0, 0.0, 1.0, 0.5), (0.0, 0.5, 0.5, 0.5), (0.5, 0.5, 0.5, 0.5)),
    4: ((0.0, 0.0, 0.5, 0.5), (0.5, 0.0, 0.5, 0.5), (0.0, 0.5, 0.5, 0.5), (0.5, 0.5, 0.5, 0.5)),
}
"""The players' areas, by how many players there are."""
_ROUNDING = 1e-9

_Entry: TypeAlias = tuple[int, Camera]


class CameraLayout(NamedTuple):
    """The cameras of one screen."""

    seat: int | None
    shown: list[int]
    """The camera that shows in each viewport, in drawing order. The first is the main camera."""
    overlays: list[int]
    """From the lowest in order up."""
    into_textures: list[int]
    """From the lowest in order up."""
    mains: dict[int, _Entry]
    """The main camera of each player whose view is on this screen."""
    areas: dict[int, Vec4]
    """The area of each of those players."""

    def viewport_of(self, camera: Camera) -> Vec4:
        """The part of this screen that a camera fills, or would if it showed."""
        if camera.player is None or camera.target:
            return camera.viewport
        if camera.player not in self.mains:
            return camera.viewport if self.seat is None else WHOLE
        _, main = self.mains[camera.player]
        return _moved(camera.viewport, main.viewport, self.areas[camera.player])


def own_seat(world: World) -> int | None:
    """The seat of this machine's screen. A tick must not depend on it."""
    return internals(world).input.shown_seat


def camera_layout(world: World, seat: int | None) -> CameraLayout:
    """What the screen of a seat shows."""
    active = [(entity, camera) for entity, (camera,) in world.query(Camera) if camera.active]
    if len(active) == 1:
        entity, camera = active[0]
        player = camera.player
        if not (camera.overlay or camera.target):
            if player is None:
                return CameraLayout(seat, [entity], [], [], {}, {})
            if 0 <= player < PLAYERS:
                area = camera.viewport if seat is None else WHOLE
                return CameraLayout(seat, [entity], [], [], {player: (entity, camera)}, {player: area})
    rivals = [entry for entry in active if competes_for_viewport(entry[1])]
    winners = _winners(rivals)
    mains = _main_cameras(winners)
    if seat is None:
        areas = _areas_on_one_screen(mains)
    else:
        winners, mains = _seen_from(seat, rivals, winners, mains)
        areas = dict.fromkeys(mains, WHOLE)
    layout = CameraLayout(seat, [], [], [], mains, areas)
    winners.sort(key=lambda entry: _drawing_order(entry, layout.viewport_of(entry[1])))
    layout.shown.extend(entity for entity, _ in winners)

    for entity, camera in sorted(active, key=lambda entry: (entry[1].order, entry[0])):
        is_seen = seat is None or camera.player in (None, seat) or camera.player in mains
        if camera.target and is_seen:
            layout.into_textures.append(entity)
        elif camera.overlay and is_seen and not _has_lost_view(world, camera.player, mains):
            layout.overlays.append(entity)
    return layout


def _has_lost_view(world: World, player: int | None, mains: dict[int, _Entry]) -> bool:
    """Whether a shared camera shows in place of a player's own. The gun in their hands then goes too."""
    return player is not None and player not in mains and player in _owners(world)


def _winners(rivals: list[_Entry]) -> list[_Entry]:
    """The cameras that show on any screen, in drawing order.

    Where the best in a viewport is shared, it alone shows. Where it is a player's, each player's best does.
    """
    best: dict[tuple[Vec4, int | None], _Entry] = {}
    is_shared: dict[Vec4, bool] = {}
    for entry in sorted(rivals, key=_rank):
        _, camera = entry
        best.setdefault((camera.viewport, camera.player), entry)
        is_shared.setdefault(camera.viewport, camera.player is None)
    # A player whose whole view has lost to a shared camera doesn't keep a mirror or an inset of it.
    covered = {player for viewport, player in best if viewport == WHOLE and is_shared[WHOLE]} - {None}
    winners = [
        entry
        for (viewport, player), entry in best.items()
        if is_shared[viewport] == (player is None) and player not in covered
    ]
    return sorted(winners, key=lambda entry: _drawing_order(entry, entry[1].viewport))


def _rank(entry: _Entry) -> tuple[int, int]:
    """The highest order wins, and then the first spawned."""
    entity, camera = entry
    return -camera.order, entity


def _drawing_order(entry: _Entry, viewport: Vec4) -> tuple[int, float, int]:
    """The lowest order comes first, then the largest viewport, and then the first spawned."""
    entity, camera = entry
    _, _, width, height = viewport
    return camera.order, -width * height, entity


def _main_cameras(winners: list[_Entry]) -> dict[int, _Entry]:
    """By player, from the lowest up."""
    mains: dict[int, _Entry] = {}
    for entity, camera in winners:
        if camera.player is not None:
            mains.setdefault(camera.player, (entity, camera))
    return dict(sorted(mains.items()))


def _areas_on_one_screen(mains: dict[int, _Entry]) -> dict[int, Vec4]:
    """The players whose main cameras ask for the whole picture split it. The others have what they ask."""
    areas = {player: camera.viewport for player, (_, camera) in mains.items()}
    return areas | _split_among(player for player, area in areas.items() if area == WHOLE)


def _split_among(players: Iterable[int]) -> dict[int, Vec4]:
    in_order = sorted(players)
    is_valid = all(0 <= player < PLAYERS for player in in_order)
    require(is_valid, f"Camera.player counts from 0 to {PLAYERS - 1}, but cameras have {in_order}")
    return dict(zip(in_order, _SPLITS[len(in_order)], strict=True))


def _seen_from(
    seat: int, rivals: list[_Entry], winners: list[_Entry], mains: dict[int, _Entry]
) -> tuple[list[_Entry], dict[int, _Entry]]:
    """The winners and main cameras of one seat. With none of its own, it has a shared or another's view."""
    shared = [(entity, camera) for entity, camera in winners if camera.player is None]
    if seat not in mains:
        whole = [entry for entry in rivals if entry[1].player is None and entry[1].viewport == WHOLE]
        if whole or not mains:
            insets = [(entity, camera) for entity, camera in shared if camera.viewport != WHOLE]
            return insets + sorted(whole, key=_rank)[:1], {}
        seat = min(mains)
    _, main = mains[seat]
    # A shared view that lies under a split screen is hidden by a view that fills the window.
    over = [entry for entry in shared if entry[1].viewport != WHOLE or entry[1].order > main.order]
    own = [(entity, camera) for entity, camera in winners if camera.player == seat]
    return over + own, {seat: mains[seat]}


def _moved(viewport: Vec4, home: Vec4, area: Vec4) -> Vec4:
    """Where a viewport goes when `home` is moved to `area`. One that isn't within `home` stays."""
    if viewport == home:
        return area
    left, top, width, height = viewport
    home_left, home_top, home_width, home_height = home
    area_left, area_top, area_width, area_height = area
    overhangs = (
        home_left - left,
        home_top - top,
        left + width - home_left - home_width,
        top + height - home_top - home_height,
    )
    if home == area or max(overhangs) > _ROUNDING:
        return viewport
    across = area_width / home_width
    down = area_height / home_height
    return (
        area_left + (left - home_left) * across,
        area_top + (top - home_top) * down,
        width * across,
        height * down,
    )


def _owners(world: World) -> set[int]:
    """The players who have a camera for their view, active or not."""
    cameras = [camera for _, (camera,) in world.query(Camera) if competes_for_viewport(camera)]
    return {camera.player for camera in cameras if camera.player is not None}


def hud_areas(world: World, seat: int | None) -> dict[int, Vec4]:
    """The part of a seat's screen that each player's HUD has, for the players whom it shows.

    While a shared camera shows them all, their HUDs split the screen all the same, so as not to overlap.
    """
    if seat is not None:
        return {seat: WHOLE}
    if areas := camera_layout(world, None).areas:
        return areas
    controls = world.resource(Input)
    present = [player for player in range(PLAYERS) if controls.player(player).present]
    return _split_among(_owners(world) or present)


def shown_players(world: World) -> list[int]:
    """The players whom this machine's screen shows: online its own, and otherwise all who share it.

    Those are the players who have cameras, or else those who are present. A tick may not ask.
    """
    require(
        not internals(world).in_tick,
        "shown_players differs between the machines of an online game, so ask it in a frame system",
    )
    return sorted(hud_areas(world, own_seat(world)))
