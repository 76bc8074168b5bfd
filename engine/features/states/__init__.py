"""States, timers, fades and tweens. All are data, so they save and rewind."""
