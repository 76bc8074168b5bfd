"""Saved games: writing them, and opening them in a game that has changed since.

| file | what it does |
| --- | --- |
| `slots.py` | `app.saves`, the player's named saves |
| `save_context.py` | the game's version, migrations and folders, which need none of the rest |
| `save_format.py` | writes and reads a save, by way of the files below |
| `archive.py`, `../save_document.py` | the zip file, and the layout of the JSON in it |
| `state_writer.py`, `state_reader.py` | turn a WorldState into that JSON, and back |
| `tables.py`, `pending.py` | do so for column components, and for unread events |
| `packing.py`, `unpacking.py` | do so for single values |
| `stored_classes.py`, `paths.py` | how a save names classes and files |
| `migration.py`, `upgrade.py`, `building.py`, `columns.py` | make saved values into today's objects |
| `transient.py`, `validation.py` | what a save leaves out, and what it must hold |
"""
