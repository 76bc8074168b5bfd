"""Saved games: writing them, and fitting them to a game that has changed since."""
