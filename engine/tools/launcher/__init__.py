"""What runs a built game. It is the only tool that a player's machine runs.

`main` reads the program's options, and then runs the game's main.py, taking over its call of `App.run`:

- For a player, `crashes` keeps a log and a recording, and `notice` shows a message if the game crashes.
- For `ecliptic build`, `precompiling` plays the game with no window, to compile its systems. `variants` also
  compiles each for the other types that its values may take, which `source_analysis` finds in the code.

`online` hosts or joins a match, for `ecliptic play` too.
`protocol` has all that the launcher and the build must agree on.
"""
