"""The bindings that belong to a match, and not to one machine."""

import json

from engine.ecs.devices.bindings import Binding, bindings_document, parse_bindings


class PlayedBindings:
    """What ticks and scenes have bound.

    Online, a snapshot holds these, so that a rollback undoes them and a late joiner learns of them.
    """

    def __init__(self) -> None:
        self._played: dict[str, Binding | None] = {}
        """None is for a name that was unbound."""
        self._replaced: dict[str, Binding | None] = {}
        """What each of those names had before."""
        self._text = ""
        self._described: tuple[dict[str, Binding], dict[str, Binding | None]] | None = None
        """The game's bindings and the played ones that `_text` is of."""

    def note(self, name: str, old: Binding | None, new: Binding | None) -> None:
        self._replaced.setdefault(name, old)
        self._played[name] = new

    def describe(self, game_bindings: dict[str, Binding]) -> str:
        """These and the rest of the game's bindings, as text for a snapshot."""
        if self._described != (game_bindings, self._played):
            self._described = (dict(game_bindings), dict(self._played))
            played = {name: binding for name, binding in self._played.items() if binding}
            document = {
                "game": bindings_document(game_bindings),
                "played": bindings_document(played),
                "unbound": [name for name in self._played if name not in played],
            }
            self._text = json.dumps(document, sort_keys=True)
        return self._text

    def take_up(self, text: str, game_bindings: dict[str, Binding]) -> dict[str, Binding | None]:
        """Go back or forward to what `describe` gave. It returns the changes that the game's bindings need.

        A name that was played alike there and here keeps any binding that this machine has given it since.
        """
        if text == self.describe(game_bindings):
            return {}
        their_game, played = parse_described(text)
        changes = {name: self._replaced.pop(name) for name in self._played if name not in played}
        for name, binding in played.items():
            if name not in self._played or self._played[name] != binding:
                self._replaced.setdefault(name, game_bindings.get(name))
                changes[name] = binding
        for name, binding in their_game.items():
            if changes.get(name, game_bindings.get(name)) is None:
                changes[name] = binding
        self._played = played
        return changes


def parse_described(text: str) -> tuple[dict[str, Binding], dict[str, Binding | None]]:
    """The game's bindings and the played ones, from the text of `PlayedBindings.describe`."""
    document = json.loads(text)
    played: dict[str, Binding | None] = dict.fromkeys(map(str, document["unbound"]))
    played |= parse_bindings(dict(document["played"]))
    return parse_bindings(dict(document["game"])), played
