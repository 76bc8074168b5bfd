"""A flying game over a city."""
