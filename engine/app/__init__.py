"""The App, which puts the world, its plugins and the window's loop together.

- `app` has the public methods, and `runtime` runs the ticks and frames behind them.
- `plugins` chooses among the `standard_plugins`, and `core_plugins` installs what every App has.
- `hooks` lets a plugin act between ticks and frames.
- `loop` is a window's loop, with `pacing`, `reloading`, `help`, `names` and `overlay`.
- `redraws` and `world_watch` spare a paused game, and the editor, from drawing the same picture again.
- `pictures` asks the renderer for a frame.
- `settings` and its neighbours keep the player's choices, in the folder that `identity` names.
- `languages` chooses among the game's catalogues.
- `states` has the systems behind `world.state` and timers.
"""
