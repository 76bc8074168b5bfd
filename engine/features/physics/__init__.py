"""Collision and rigid bodies on Rapier, which is imported when a world first has a body or a collider."""
