"""The list of what to draw, and the built-in sources that fill it. They make no OpenGL call.

Start with `gathering.py`, which asks each source in turn, and `volumes.py`, which says what for.
A table of components goes through `culling.py`, `runs.py` and `packing.py`. What a plugin gives to `draws.py`
goes through `queued.py`. Either way it becomes Draws (`draw_key.py`) in a DrawList, for `sorting.py`.
"""
