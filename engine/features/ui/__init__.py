"""Menus: screens of widgets, and the ready-made ones."""

from .area import Area
from .items import ItemStack, ItemType, SlotMove
from .plugin import install
from .reloading import MenuSetup, menu_parts, menu_setup, swap_menus
from .screens import Screens
from .states import SlotsState, WidgetState
from .theme import Theme
from .ui import Ui

__all__ = [
    "Area",
    "ItemStack",
    "ItemType",
    "MenuSetup",
    "Screens",
    "SlotMove",
    "SlotsState",
    "Theme",
    "Ui",
    "WidgetState",
    "install",
    "menu_parts",
    "menu_setup",
    "swap_menus",
]
