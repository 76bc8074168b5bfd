"""Drawing slots, and the stacks in them."""

from engine.plugin import Box

from .brush import BLACK, RIGHT, WHITE, Brush, faded, inset
from .items import ItemStack
from .slot_grid import ItemLook
from .widget import Widget

# These are shares of a slot's side.
_ICON_MARGIN = 0.12
_TEXT_MARGIN = 0.06
_TEXT_SIZE = 0.23
_COUNT_SIZE = 0.28
_LARGEST_RADIUS = 0.16
_LABEL_OPACITY = 0.7


def paint_slots(brush: Brush, widget: Widget) -> None:
    """All backgrounds come first, then the icons item by item, and then the text, so that few draws do it."""
    grid = widget.grid
    assert grid is not None
    theme = brush.theme
    boxes = {index: widget.slot_box(index) for index in range(len(grid.stacks))}
    boxes = {index: box for index, box in boxes.items() if brush.is_within(box, brush.canvas.clip)}
    for box in boxes.values():
        if theme.widget_picture:
            brush.framed_picture(box, theme.widget_picture)
        else:
            brush.shape(box, theme.widget, slot_radius(brush, box))
    looks = {look.name: look for look in grid.looks}
    filled = [(stack, box) for index, box in boxes.items() if (stack := grid.stacks[index])]
    for stack, box in sorted(filled, key=lambda pair: pair[0].item):
        paint_icon(brush, looks[stack.item], box)
    for stack, box in filled:
        paint_count(brush, stack, box)
    for index, box in boxes.items():
        if grid.labels and not grid.stacks[index]:
            color = faded(theme.muted, _LABEL_OPACITY)
            brush.write_to_fit(grid.labels[index], _text_box(box), color, grid.side * _TEXT_SIZE)


def paint_icon(brush: Brush, look: ItemLook, box: Box) -> None:
    """The picture keeps its shape."""
    left, top, side, _ = box
    if look.texture is None:
        brush.write_to_fit(look.title, _text_box(box), brush.theme.text, side * _TEXT_SIZE)
        return
    rows, columns, *_ = look.picture_shape
    scale = side * (1 - 2 * _ICON_MARGIN) / max(rows, columns)
    width = columns * scale
    height = rows * scale
    brush.picture((left + (side - width) / 2, top + (side - height) / 2, width, height), look.texture)


def paint_count(brush: Brush, stack: ItemStack, box: Box) -> None:
    """It has a shadow, so that it can be read over any icon."""
    if stack.count == 1:
        return
    left, top, side, _ = _text_box(box)
    font_size = box[2] * _COUNT_SIZE
    top += side - font_size
    brush.write(str(stack.count), (left, top + 1, side, font_size), BLACK, font_size, RIGHT)
    brush.write(str(stack.count), (left - 1, top, side, font_size), WHITE, font_size, RIGHT)


def slot_radius(brush: Brush, box: Box) -> float:
    return min(brush.theme.radius, box[2] * _LARGEST_RADIUS)


def _text_box(box: Box) -> Box:
    return inset(box, box[2] * _TEXT_MARGIN)
