"""Cameras, and the rigs that move them."""
