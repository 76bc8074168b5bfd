"""Tweens, which move a field to a value over time."""
