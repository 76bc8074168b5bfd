"""The window and its devices, on pygame."""
