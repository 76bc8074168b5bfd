"""The work of a physics tick. It is imported, and Rapier with it, when a world first needs it."""
