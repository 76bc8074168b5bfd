"""Menus: screens of widgets, and the ready-made ones."""

from .plugin import install
from .screens import Screens
from .theme import Theme
from .ui import Ui

__all__ = ["Screens", "Theme", "Ui", "install"]
