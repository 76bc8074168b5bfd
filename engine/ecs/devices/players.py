"""Which player each device belongs to.

A frame of input holds every player's controls. Player 0's have their plain names, and another's are like
"1:pad a". A binding for one player alone is named in the same way, player 0's too.
"""

from engine.errors import require

PLAYERS = 4
PRESENT = "here"
"""The control that is held for as long as a player has a device."""
PRESENCES = frozenset((PRESENT, *(f"{player}:{PRESENT}" for player in range(1, PLAYERS))))
"""That control of each player."""


def with_player(player: int, control: str) -> str:
    """The name that a frame of input has for one player's control."""
    return f"{player}:{control}" if player else control


def names_a_player(name: str) -> bool:
    """Whether the name of a control or a binding starts with a player's number."""
    return name[1:2] == ":"


def without_player(name: str) -> str:
    """The reverse of `with_player`."""
    return name[2:] if names_a_player(name) else name


def player_of(control: str) -> int:
    """The player that `with_player` was given."""
    return checked_player(int(control[0])) if names_a_player(control) else 0


def checked_player(player: int) -> int:
    """A player's number. It raises if there is no such player."""
    require(player in range(PLAYERS), f"players count from 0 to {PLAYERS - 1}, not {player!r}")
    return int(player)


class Seats:
    """Which players have the keyboard and each pad. Until any is assigned, player 0 has them all."""

    def __init__(self) -> None:
        self.wanted: dict[int, tuple[str, ...]] = {}
        """The kinds of device that each player was assigned: "keyboard" and "pad"."""
        self.pads: dict[int, int | None] = {}
        """The player of each pad that is plugged in, by SDL's number for it. None if it is spare."""
        self.is_one_player = False
        """Whether player 0 has them all whatever was assigned, as online, where they act as one seat."""

    def keyboard(self) -> list[int]:
        """The players who get the keyboard's and the mouse's input."""
        if self.is_one_player:
            return [0]
        return [player for player, kinds in self.wanted.items() if "keyboard" in kinds] or [0]

    def of_pad(self, pad: int) -> list[int]:
        """The players who get a pad's input: one, or none."""
        player = self.pads.get(pad) if self.wanted and not self.is_one_player else 0
        return [] if player is None else [player]

    def hand_out_pads(self) -> None:
        """Take pads from players who no longer want one, and give spare ones to those who lack one."""
        asking = [player for player in sorted(self.wanted) if "pad" in self.wanted[player]]
        self.pads = {pad: player if player in asking else None for pad, player in self.pads.items()}
        spare = [pad for pad, player in self.pads.items() if player is None]
        lacking = [player for player in asking if player not in self.pads.values()]
        self.pads.update(zip(spare, lacking, strict=False))

    def has_device(self, player: int) -> bool:
        return "keyboard" in self.wanted.get(player, ()) or player in self.pads.values()
