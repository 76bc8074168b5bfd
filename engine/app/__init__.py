"""The App, which puts the world, its plugins and the window's loop together."""
