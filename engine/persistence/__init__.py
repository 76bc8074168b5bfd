"""Storing a world: scene files, saved games, snapshots and recordings."""
