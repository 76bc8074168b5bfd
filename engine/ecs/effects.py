"""The one rule for what a tick may do outside its world when it is run again."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.effect_gate import SpeculationHooks


class Effects(Protocol):
    """Whatever a tick does outside its world goes through here, since replays and rewinds run it again.

    | the tick runs | lasting effects: files, settings, quitting | passing effects: sounds, rumble |
    | --- | --- | --- |
    | for the first time | happen | happen |
    | in a replay | are skipped | happen, since someone is watching |
    | in a rewind | are skipped | are skipped |
    | online, where a rollback may take it back | wait until it is confirmed | happen once over all its runs |
    """

    def lasting(self, action: Callable[[], object]) -> None:
        """Do something that outlasts the run, unless the tick is a repeat."""

    def passing(
        self, action: Callable[[], object], key: Hashable = None, place: Sequence[float] | None = None
    ) -> None:
        """Do something that the player sees or hears, unless a rewind is running the tick.

        A rollback skips it if a run that was taken back did the same at about that tick and `place`.
        `key` says what is the same, such as a sound's file. By default it is the code of `action`.
        """

    def protect(self, owner: Callable[[], object], *attributes: str, shared_as: str = "") -> None:
        """Have a rewind leave these attributes of `owner()` as it found them.

        It is for what ticks may set but no snapshot holds, such as the volumes. Online, what a tick sets
        is seen by later ticks at once, and by all else when the tick is confirmed.
        With `shared_as`, the name of the owner's class, a guest that has missed such a tick gets the value
        along with the host's state. It must be a number, a text, a file or None.
        """

    def add_hooks(self, hooks: SpeculationHooks) -> None:
        """Have these hear of the ticks of online play. Offline they are never called."""


def effects(world: BaseWorld) -> Effects:
    """The world's Effects."""
    return internals(world).effects


def speculating(
    world: BaseWorld, tick: int, again: bool = False, *, is_final: bool = False
) -> AbstractContextManager[None]:
    """The block runs a tick that may be taken back. Its passing effects happen once, and lasting ones wait.

    Running a tick `again` takes back its earlier run, and those of all later ticks. Give `is_final` when all
    input up to and including this tick is known: only in such a run is `is_repeating` false.
    """
    return internals(world).effects.speculating(tick, again=again, is_final=is_final)


def tick_needing_final_run(world: BaseWorld, up_to: int) -> int | None:
    """The first tick, `up_to` or earlier, that saved the game or asked `is_repeating` in a run not final.

    Before `confirm_ticks`, roll back to it even if its input was guessed right, so that it has a final run.
    """
    speculation = internals(world).effects.speculation
    return speculation.first_needing_final_run(up_to) if speculation else None


def confirm_ticks(world: BaseWorld, up_to: int) -> None:
    """The last runs of the ticks up to and including this one were true. Their lasting effects happen now."""
    internals(world).effects.confirm(up_to)
