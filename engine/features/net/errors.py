"""The error for whatever another machine gets wrong."""

from engine import EngineError


class PeerError(EngineError):
    """A peer sent what it must not."""
