"""Rollbacks at chosen moments, with no network."""

from engine.plugin import (
    TickControl,
    confirm_ticks,
    smoothing_correction,
    speculating,
    tick_needing_final_run,
)


class Guesser:
    """Runs one tick a frame as a guess. A test's systems read `is_corrected` in place of a peer's input."""

    may_jump = True

    def __init__(self, app):
        self.app = app
        self.is_corrected = False
        self.snapshots = {}
        self._known = 0
        self.control = TickControl(app)
        self.control.take(self)

    def play(self, ticks):
        for _ in range(ticks):
            self.app.advance(1 / 60)

    def correct(self, tick=0):
        """Learn that the guesses were wrong, and run again from a tick."""
        self.is_corrected = True
        self.roll_back(tick)

    def roll_back(self, tick=0):
        present = self.app.tick
        with self.control.correcting(), smoothing_correction(self.app.world):
            self.control.restore(self.snapshots[tick])
            while self.app.tick < present:
                self._tick(again=True)

    def confirm(self):
        """Learn that the last runs of all ticks were true."""
        self._known = self.app.tick
        unfinished = tick_needing_final_run(self.app.world, self._known - 1)
        if unfinished is not None:
            self.roll_back(unfinished)
        confirm_ticks(self.app.world, self._known - 1)

    def _tick(self, *, again):
        tick = self.app.tick
        self.snapshots[tick] = self.app.snapshot()
        with speculating(self.app.world, tick, again, is_final=tick < self._known):
            self.control.run_tick()
        self.control.finish_tick(again=again)

    def run_frame(self, seconds):
        self._tick(again=False)
        return 1.0

    def on_edit(self):
        """No peer needs to hear of it."""

    def at_confirmed(self, action):
        action()

    def stop(self):
        self.control.release()


def at_ticks(guesser, action, guessed=(), corrected=()):
    """Have a system call `action(world)` in some ticks before the correction, and in others after it."""

    def act(world, dt):
        if world.tick in (corrected if guesser.is_corrected else guessed):
            action(world)

    guesser.app.add_system(act)
