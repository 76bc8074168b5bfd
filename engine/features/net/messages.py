"""The events that a player sends with `Input.send`, on their way to the other machines."""

from collections.abc import Sequence

from engine import App, EngineError, World
from engine.plugin import PeerCodec

from .errors import PeerError


def pack_messages(world: World, messages: Sequence[object]) -> bytes:
    """Those of one tick. It raises EngineError, saying what to do, for what a receiver would refuse."""
    return PeerCodec(world.resource(App)).pack_messages(messages) if messages else b""


def unpack_messages(world: World, data: bytes) -> tuple[object, ...]:
    """It raises PeerError for anything but the game's own messages."""
    if not data:
        return ()
    try:
        return PeerCodec(world.resource(App)).unpack_messages(data)
    except EngineError as error:
        raise PeerError(f"a player's message was refused: {error}") from error
