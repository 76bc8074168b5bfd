"""Ground from a grid of heights. Physics makes it solid, and the renderer draws its chunks."""
