"""Which player each device belongs to.

A frame of input holds every player's controls. Player 0's have their plain names, and another's are like
"1:pad a". A binding for one player alone is named in the same way, player 0's too.
"""

from engine.errors import require

PLAYERS = 4
PRESENT = "here"
"""The control that is held for as long as a player has a device."""


def own(player: int, control: str) -> str:
    return f"{player}:{control}" if player else control


def plain(control: str) -> str:
    return control[2:] if control[1:2] == ":" else control


def checked(player: int) -> int:
    require(player in range(PLAYERS), f"players count from 0 to {PLAYERS - 1}, not {player!r}")
    return int(player)


class Seats:
    def __init__(self) -> None:
        self.wanted: dict[int, tuple[str, ...]] = {}
        """The kinds of device that each player was assigned."""
        self.pads: dict[int, int | None] = {}
        """The player of each pad that is plugged in, by SDL's number for it."""

    def keyboard(self) -> list[int]:
        return [player for player, kinds in self.wanted.items() if "keyboard" in kinds] or [0]

    def of_pad(self, pad: int) -> list[int]:
        player = self.pads.get(pad) if self.wanted else 0
        return [] if player is None else [player]

    def fill(self) -> list[int]:
        """Give spare pads to those who lack one. Returns the players who have a device."""
        asking = [player for player in sorted(self.wanted) if "pad" in self.wanted[player]]
        self.pads = {pad: player if player in asking else None for pad, player in self.pads.items()}
        spare = [pad for pad, player in self.pads.items() if player is None]
        self.pads |= zip(spare, [each for each in asking if each not in self.pads.values()], strict=False)
        return [p for p, kinds in self.wanted.items() if "keyboard" in kinds or p in self.pads.values()]
