"""The numbers that a frame of input and a seat's input share."""

THRESHOLD = 0.5
"""How far a stick or trigger must go to count as held."""
DEFAULT_SCREEN = (1280, 720)
"""The window's size unless a game chooses another. One unit of the HUD is one pixel at this size."""
