"""The entity component system: the World, its storage, the schedule, and what every feature builds on.

To follow a call such as `world.spawn(...)` downward, read:

- `world` and `base_world`: the public methods. `internals` holds the parts behind them.
- `component`: column components, and the handles that stand for their slots.
- `entity_checks`: from the arguments of a call to rows and tables, or to an error.
- `entities`: the rules of spawning, adding, removing and despawning. It calls `hooks`.
- `storage/`: the arrays. `columns` gives them to user code, and `views` keeps them from being held too long.

To follow a tick:

- `clock`: when ticks run.
- `schedule`: running the systems, in the order that `ordering` works out.
- `journal`: the events and component changes that each system has yet to read.
- `net_changes`: keeping a rollback from repeating those changes to the frame systems.
- `changes` and `column_copies`: finding the values that have been edited.
- `hierarchy/`: Transform, and the world matrices.
- `each/`: systems that are written for one entity, and compiled.
- `devices/` and `input/`: what the player does, and how a tick sees it.

What plugins use:

- `plugin_loader`: installing each plugin when it is first needed.
- `extensions`, `tables` and `spatial/`: declarations, arrays for kernels, and rays and solids.
- `introspection`: looking up classes and fields by name.
- `effects` and `effect_gate`: what a tick does to the outside, which a replay must not repeat.
- `speculation`: the same for ticks that a rollback may take back.

The rest:

- `registry`, `reflect/` and `redefinition`: the classes that files may name, and their fields.
- `game_state`, `states` and `transient`: the core's own resources and components.
- `files`, `folders` and `watching`: finding, writing and watching files.
- `guards`: protection from garbage collection, Ctrl-C and fork.
- `esper_context`: a World as an esper context. It is the only user of esper.
"""
