"""Where features meet in space, so that none of them has to know another.

`solids` is what rays hit and agents walk on, and `queries` asks about it. `bodies` moves what a physics
plugin simulates. `roles` says which components can't share an entity.
"""
