"""The host's whole state, for a guest that joins or has drifted."""

from engine import App, EngineError
from engine.plugin import PeerCodec, service

from .errors import PeerError


class _Receiver:
    """A service with the codec that has kept this machine's large parts."""

    codec: PeerCodec | None = None


def hold_parts(app: App) -> bytes:
    """On a guest, keep the large parts of its own state, such as a level's triangles, and list them.

    A host that is given the list leaves those parts out of each state that it sends to this guest.
    """
    codec = PeerCodec(app)
    service(app.world, _Receiver).codec = codec
    return codec.hold_large_parts()


def hold_more_parts(app: App) -> bytes:
    """As `hold_parts`, but the earlier ones stay, since a state that leaves them out may be on its way."""
    codec = service(app.world, _Receiver).codec
    return codec.hold_large_parts() if codec else hold_parts(app)


def pack_state(app: App, held: bytes = b"") -> bytes:
    """It raises EngineError if the state can't be sent. `held` is what the guest's `hold_parts` gave."""
    return PeerCodec(app).pack_state(held)


def load_state(app: App, data: bytes) -> None:
    """Take on the host's state, bit for bit. If it raises PeerError, nothing has changed."""
    codec = service(app.world, _Receiver).codec or PeerCodec(app)
    try:
        codec.load_state(data)
    except EngineError as error:
        raise PeerError(f"the host's state was refused: {error}") from error
