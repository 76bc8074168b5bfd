"""Going back in time: snapshots, checksums, recordings and rewinding.

| file | what it does |
| --- | --- |
| `timeline.py` | the App's way in. It keeps all of the below in step. |
| `tick_runner.py` | runs one tick, and takes or puts back the state between two |
| `capture.py`, `restore.py`, `readers.py` | turn a world into a WorldState, and back |
| `snapshot.py`, `kept_state.py` | a copy of a state, which shares with the one before it |
| `chunked_table.py`, `snapshot_copier.py`, `chunks.py` | do that for columns, objects and large arrays |
| `memory.py` | estimates what such copies weigh |
| `checksum.py` | fingerprints a state |
| `recording.py`, `recorder.py`, `player.py` | the file of a run's input, and writing and replaying it |
| `history.py`, `rewinder.py` | keep the recent past, and go back through it |
"""
