"""Storing a world: scene files, saved games, snapshots and recordings.

A *scene* is a level as its author describes it: TOML that holds constructors' arguments, and names in place
of ids. The other three hold a game in progress exactly, with its ids, private fields and unread events.

| where | what it does | start at |
| --- | --- | --- |
| `scenes/` | loads, saves and hot-reloads scenes and prefabs | `load.py`, `save.py` |
| `world_state.py` | a game in progress as plain values, which the next two share | `WorldState` |
| `replay/` | takes that state and puts it back: snapshots, recordings, rewinding | `timeline.py` |
| `saves/` | writes that state to a file, and opens it in a game that has changed since | `save_format.py` |
| `peers/` | packs that state, and players' messages, for another machine | `peer_state.py` |
| `save_document.py` | the layout of the JSON in such a file | `SaveDocument` |
| `migrations/` | translates what earlier releases stored, as it is read | `renames.py` |

Each folder's `__init__.py` leads through its files. Whatever a release has stored must go on opening with the
same meaning, so read that of `migrations/` before you rename or remove anything that is stored.
"""
