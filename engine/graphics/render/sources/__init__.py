"""The list of what to draw, and the built-in sources that fill it. They make no OpenGL call.

Start with `gathering.py`, which asks each source in turn.
"""
