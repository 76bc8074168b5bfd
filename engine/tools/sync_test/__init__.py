"""`ecliptic run --sync-test`: finding a system that gives another result when its tick is run again.

| file | job |
| --- | --- |
| `rollbacks.py` | runs each tick, rolls it back, runs it again, and compares |
| `random_input.py` | plays for every player |
| `clocks.py` | shows a repeated tick another time of day |
| `outside_state.py` | finds the variables that a system can reach and that no snapshot holds |
| `watching.py` | notes what each system does to those, and to the state |
| `diagnosis.py` | names the system behind a difference, with the cause and a remedy |
"""
