"""The way from a key press to a tick's input. Nothing here knows of a World or of pygame.

- `controls` names the keys and buttons, and `bindings` maps them to actions and axes.
- `devices` queues the events that a window reports, after offering each to any `interceptor`.
- `players` says whose device is whose.
- `source` chooses each tick's `frame` of input: from a replay, a `script`, or the devices.
- Online, `seat_dealer` resolves the devices into a `seat`'s input, and makes a frame of all the seats.
  It sends the keys that the game's code `mentions`, and `played_bindings` are shared by the whole match.
"""
