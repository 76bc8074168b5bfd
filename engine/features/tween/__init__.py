"""Tweens, which move a field to a value over time."""

from engine.features.tween.plugin import install
from engine.features.tween.tweens import advance_tweens, tween

__all__ = ["advance_tweens", "install", "tween"]
