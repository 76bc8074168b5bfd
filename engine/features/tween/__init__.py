"""Tweens, which move a field to a value over time."""

from .plugin import install
from .tweens import advance_tweens, skip_tweens, tween

__all__ = ["advance_tweens", "install", "skip_tweens", "tween"]
