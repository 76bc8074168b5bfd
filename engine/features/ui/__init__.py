"""Menus: screens of widgets, the ready-made ones, and the player's settings."""

from engine.features.ui.plugin import install
from engine.features.ui.settings import Settings
from engine.features.ui.standard_screens import Screens
from engine.features.ui.theme import Theme
from engine.features.ui.widgets import Ui

__all__ = ["Screens", "Settings", "Theme", "Ui", "install"]
