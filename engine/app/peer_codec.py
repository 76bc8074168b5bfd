"""The seam for a plugin that plays over a network: what one machine may send another, as bytes.

The work is in `persistence/peers`, which is imported inside the methods so that no other game waits for it.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.ecs.base_world import internals

if TYPE_CHECKING:
    from engine.app.app import App
    from engine.persistence.save_document import Json


class PeerCodec:
    """Packs what an App sends to another machine with the same game, and unpacks it without trusting it.

    Whatever is refused raises EngineError, and changes no state.
    """

    def __init__(self, app: "App") -> None:
        self._world = app.world
        self._timeline = app.runtime.timeline
        self._held: dict[bytes, bytes] = {}

    def hold_large_parts(self) -> bytes:
        """Keep the present state's large parts too for `load_state`, and return a short list of them."""
        from engine.persistence.peers.peer_state import large_parts

        parts = large_parts(self._timeline.runner)
        self._held |= parts
        return b"".join(parts)

    def pack_state(self, held: bytes = b"") -> bytes:
        """The whole state, Transient entities too, less what the receiver's `hold_large_parts` listed."""
        from engine.persistence.peers.peer_state import pack_peer_state

        return pack_peer_state(self._timeline.runner, held)

    def load_state(self, data: bytes) -> None:
        """Take on another machine's state, bit for bit. A recording keeps it, and the history forgets."""
        from engine.persistence.peers.peer_state import load_peer_state

        load_peer_state(self._timeline.runner, data, self._held)
        self._timeline.rewinder.forget()
        self._timeline.edited()

    def pack_messages(self, messages: Sequence[object]) -> bytes:
        """The events that one player sends in a tick. They must be the game's own messages."""
        from engine.persistence.peers.peer_messages import pack_peer_messages

        return pack_peer_messages(self._world, messages)

    def unpack_messages(self, data: bytes) -> tuple[object, ...]:
        """The reverse of `pack_messages`. Each field is checked against its annotation."""
        from engine.persistence.peers.peer_messages import unpack_peer_messages

        return unpack_peer_messages(self._world, data)

    def versions(self) -> "dict[str, Json]":
        """The `engine`'s build, the game's `version`, its `rate`, and the `modules` that have its systems."""
        from engine.compiler.runtime.build_id import build_id
        from engine.persistence.peers.game_files import system_modules

        return {
            "engine": build_id(),
            "version": self._timeline.runner.save_context.version,
            "rate": internals(self._world).rate,
            "modules": system_modules(self._world),
        }

    def files(self) -> list[tuple[str, str, int, bool]]:
        """For each file: a key that all copies share, its path, a checksum, and whether it is in use."""
        from engine.persistence.peers.game_files import game_files
        from engine.persistence.peers.game_folders import GameFolders

        folders = GameFolders(self._world, self._timeline.runner.save_context.scenes)
        return list(game_files(self._world, folders))
