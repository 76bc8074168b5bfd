"""What goes along a Spline in the editor: adding fences and cameras, and showing followers in place."""

from contextlib import suppress

from engine import EngineError, FollowSpline, Road, World
from engine.features.splines import follow_splines
from engine.tools.editor.formatting import tidy_number
from engine.tools.editor.session import EditSession
from engine.tools.editor.tables import RawTable

_VERGE = 0.5
"""The metres between the edge of a road and a new fence."""
_CAMERA_SPEED = 10
_CAMERA_HEIGHT = 3


def add_fences(session: EditSession, key: str) -> None:
    """A solid one on each side of a Road, or one on a bare Spline. They are selected."""
    entity = session.preview.ids[key]
    fences: dict[str, RawTable] = {"fence": {"spline": key}}
    if session.world.has(entity, Road):
        side = tidy_number(session.world.get(entity, Road).width / 2 + _VERGE)
        fences = {"left_fence": {"spline": key, "side": -side}, "right_fence": {"spline": key, "side": side}}
    with session.undo_step("Add a fence", validate=True) as transaction:
        names = []
        for wanted_name, fields in fences.items():
            name = transaction.unused_name(wanted_name)
            transaction.entities[name] = {"parent": key, "Fence": fields, "Collider": {}}
            names.append(name)
        session.selection = names


def add_camera(session: EditSession, key: str) -> None:
    """It flies above the Spline, and is selected."""
    follower = {"spline": key, "speed": _CAMERA_SPEED, "offset": [0, _CAMERA_HEIGHT, 0]}
    session.create("camera", {"Camera": {}, "FollowSpline": follower})


def place_followers(world: World) -> None:
    """Put each FollowSpline of the preview where it will start. Its fields stay as the file has them."""
    followers = [follower for _, (follower,) in world.query(FollowSpline)]
    if not followers:
        return
    written = [(follower.distance, follower.speed) for follower in followers]
    with suppress(EngineError):  # One that can't follow stays at its Transform, and Play says why.
        follow_splines(world, 0.0)
    for follower, (distance, speed) in zip(followers, written, strict=True):
        follower.distance = distance
        follower.speed = speed
