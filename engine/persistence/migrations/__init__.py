"""Every migration of the engine's own stored data. A game describes its own changes with `Migration`.

| file | what it migrates |
| --- | --- |
| `renames.py` | classes, fields, plugins' states and tick systems that have new names |
| `saved_fields.py` | retired fields, in saves and in the states that recordings hold |
| `scene_fields.py` | retired fields, in scenes and prefabs |
| `save_format_1.py`, `save_format_2.py` | the layouts of earlier saves |
| `shared_chance.py` | saves and recordings from when particles drew from `world.random` |
| `shared_folders.py` | the folders that untitled games once shared |

To add a migration:

1. Before you change anything, have the engine write a file that holds the old form, and keep it in
   `tests/data/`.
2. For a new name, add one line to `renames.py`. For a field that goes or changes its type, add a function to
   `saved_fields.py`, and one to `scene_fields.py` if scenes can hold it. For a new layout, raise the format's
   number and add a file for the old one.
3. Test that the file opens with the same meaning. See `tests/test_migrations.py`.

A migration knows old data by what it holds, since a scene need not state its format. So it must leave current
data alone, and an old name must never be used again. It works on plain values, names a class by its stored
name, and imports no feature.
"""
