"""Taking the player's input before the game gets it, as menus and consoles do."""

from collections.abc import Sequence


class Interceptor:
    """Sees the player's input as it comes, and may take it from the game. Override what you need.

    Add one with `RawInput.intercept`. What it takes reaches no tick, and so no recording either.
    """

    def takes(self, control: str, value: float) -> bool:
        """Whether to take a change of a control, of any player: 1 for a key that went down, 0 for up.

        A stick or a trigger has values in between. For "wheel", the value is the notches turned.
        Every interceptor, and the game too, hears of a control that comes up, whoever took its press.
        """
        return False

    def takes_motion(self) -> bool:
        """Whether to take the mouse's motion, as in a drag. The game still learns where the pointer is."""
        return False

    def release_all(self) -> None:
        """Called when the window loses the focus: whatever was taken as down is now up."""

    def text_box(self) -> Sequence[float] | None:
        """Where the player is typing, as left, top, width and height in the window's pixels, or None.

        Text goes to the first interceptor that has a box, and an input method shows its candidates there.
        """
        return None

    def type_text(self, text: str) -> None:
        """Called with text that was typed, in the keyboard's own layout, or pasted."""

    def compose_text(self, text: str) -> None:
        """Called with what an input method has so far. It is not yet part of the text."""

    def needs_pointer(self) -> bool:
        """Whether the pointer must be free, even if the game has captured the mouse."""
        return False

    def help_keys(self) -> dict[str, str]:
        """The keys that it answers to during play, each with its label in the F1 help."""
        return {}


class InterceptorStack(Interceptor):
    """All of a world's interceptors, acting as one. The last that was added is asked first."""

    def __init__(self) -> None:
        self.members: tuple[Interceptor, ...] = ()

    def add(self, interceptor: Interceptor) -> None:
        self.remove(interceptor)
        self.members = (interceptor, *self.members)

    def remove(self, interceptor: Interceptor) -> None:
        self.members = tuple(member for member in self.members if member is not interceptor)

    def takes(self, control: str, value: float) -> bool:
        if value:
            return any(member.takes(control, value) for member in self.members)
        for member in self.members:  # all hear of a release, and none can keep it
            member.takes(control, value)
        return False

    def takes_motion(self) -> bool:
        return any(member.takes_motion() for member in self.members)

    def release_all(self) -> None:
        for member in self.members:
            member.release_all()

    def text_box(self) -> Sequence[float] | None:
        for member in self.members:
            box = member.text_box()
            if box is not None:
                return box
        return None

    def type_text(self, text: str) -> None:
        self._typist().type_text(text)

    def compose_text(self, text: str) -> None:
        self._typist().compose_text(text)

    def needs_pointer(self) -> bool:
        return any(member.needs_pointer() for member in self.members)

    def help_keys(self) -> dict[str, str]:
        labels: dict[str, str] = {}
        for member in reversed(self.members):
            labels |= member.help_keys()
        return labels

    def _typist(self) -> Interceptor:
        """The one that gets text. If none wants it, one that ignores it."""
        return next((member for member in self.members if member.text_box() is not None), _NO_TYPIST)


_NO_TYPIST = Interceptor()
