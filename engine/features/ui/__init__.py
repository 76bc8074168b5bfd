"""Menus: screens of widgets, and the ready-made ones."""

from .plugin import install
from .reloading import MenuSetup, menu_parts, menu_setup, swap_menus
from .screens import Screens
from .theme import Theme
from .ui import Ui

__all__ = ["MenuSetup", "Screens", "Theme", "Ui", "install", "menu_parts", "menu_setup", "swap_menus"]
