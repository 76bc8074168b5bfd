"""What machines that play together send each other. Unlike a save, it comes from one that is not trusted.

| file | what it does |
| --- | --- |
| `limits.py` | the most that a peer may send |
| `peer_state.py` | packs the whole state in the save format, and loads it or else changes nothing |
| `envelope.py` | the bytes around that document and its arrays, in place of a save's zip |
| `pieces.py` | cuts those arrays up, so that what the receiver has already is left out |
| `strict_unpacking.py` | the checks that a save's values are spared |
| `peer_messages.py`, `message_classes.py` | the events that a player sends, and their classes |
| `game_folders.py` | how a file is named, so that it is found in another copy of the game and nowhere else |
| `game_classes.py` | the classes that a peer may name |
| `game_files.py` | the checksums by which two copies of a game are compared |
"""
