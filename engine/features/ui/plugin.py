"""Installing menus."""

from engine import App
from engine.plugin import RawInput, add_hooks, declare

from .items import ItemStack, SlotMove
from .menu_input import MenuInput
from .runner import ScreenRunner
from .screens import Screens
from .stack import ScreenStack


def install(app: App) -> None:
    """Give the app its `screens`, which then take input and are drawn in each frame."""
    declare(app.world, ItemStack, SlotMove, component=False)
    stack = ScreenStack(app)
    raw_input = RawInput(app.world)
    menu_input = MenuInput(stack, raw_input)
    raw_input.intercept(menu_input)
    add_hooks(app, ScreenRunner(app, stack, menu_input))
    app.screens = Screens(app, stack)
