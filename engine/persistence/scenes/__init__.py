"""Scene files: TOML that describes entities, and never runs code.

A scene has a table for each entity, under the entity's *key*. An entity may place a *prefab*, which is
another scene or a model file. That entity is an *instance*, and the prefab's entities are its *parts*, with
keys such as "lamp/bulb". `entity_keys` has the rules for keys, and `toml` has the types of a file's values.

Loading starts in `load`. Apart from waking plugins, it leaves the world alone until the whole scene is known
to be sound. A *plan* is the entities and settings that a file would give, built but not yet in the world.

1. `scene_file` reads and parses each file once, and has its retired names translated.
2. `expand` flattens the scene and its prefabs into one description for each entity. `prefabs` finds their
   files and refuses cycles and huge scenes, `models` describes a model's nodes, and `classes` finds the
   class that a name means, waking its plugin.
3. `plan` gives each entity an id and builds its components. `decode` turns the file's values into the
   constructors' arguments, and `settings` reads the bindings and the resources.
4. `report` has collected the mistakes of all these steps. If there are any, it raises them together.
5. `load` spawns the plan. `origins` records which entities came from which file, and `baseline` records
   how the files, the resources and the bindings stood.

`reload` plans both the old text and the new text of an edited file, and applies the difference.

`follow` does the like for a saved game, which holds the old `texts`. `past` plans those, `played` finds what
play has changed since, and `patch` applies the rest of the difference, field by field.

Saving starts in `save`, and changes only those lines of the file that no longer hold:

1. `selection` chooses the entities to write, gives them keys, and finds which are parts of prefabs.
   `derived` knows what features work out again after a load, which isn't written.
2. The *base*, which is the file's text as the world last read or wrote it, is planned to learn what it gives.
   `entity_tables` and `settings_tables` then update its tables wherever the world differs. `encode` turns the
   world's values into a file's, and `update` keeps the author's spelling of whatever hasn't changed.
   `phrase_tables` writes and reads what `tr` made.
3. `merge` brings in any edits that lie between the base and the file on disk.
4. `rewrite` edits the file's text to hold the new tables. `syntax` finds where each key and value stands.
5. `save` plans the new text, to be sure that it loads, and only then writes it.

Three records remember a load, and they differ in how long they last. An `Origin` is part of the world's
state, so saves hold it. A `SceneBaseline` goes with its origin through a rewind, but no save holds it. A
`FileVersion` is about the disk, so a rewind leaves it alone.

`schema` describes the format to text editors.
"""
