"""`ecliptic build`: a game, a Python and their libraries in one folder. docs/shipping.md is its manual.

A build holds the program that a player starts, and three folders: `game`, `licences`, and `runtime`, which
has Python, the libraries, the engine and the machine code. `steps.build_game` makes one, in this order:

1. `project` lists the game's files. It reads `pyproject`, and `file_selection` chooses among them, by
   `ignore_rules` and `file_kinds`.
2. `scripts` parses the game's Python. `file_references` and `import_checks` then stop the build if a player
   would lack a file or a module, before anything is downloaded.
3. `plugin_use` finds the plugins that the game may use, from which `libraries` decides what to install.
4. `python` and `libraries` download those, as `download_settings` says, and `licences` gathers their terms.
5. `program` writes the program. It runs `ecliptic_start.py`, which hands over to `engine.tools.launcher`.
6. `compiling` plays the game with the build's own Python, through `target_system`, to compile its systems.
7. `trimming` removes what the game will never open, `replacing` takes the place of the last build, and
   `summary` and `home_paths` tell the developer what went in.

This file imports none of them, since they need the `build` extra.
"""
