"""Working a screen with the mouse, with no window. Each action takes one frame."""


def middle(rect):
    left, top, width, height = rect
    return left + width / 2, top + height / 2


class Pointer:
    def __init__(self, app):
        self.app = app
        self.position = (0, 0)

    def move_to(self, place):
        """`place` is a pixel, or a rectangle to go to the middle of."""
        x, y = middle(place) if len(place) == 4 else place
        self.app.input.move_mouse(x - self.position[0], y - self.position[1])
        self.position = x, y
        self.app.advance(1 / 60)

    def press(self, button="left"):
        self.app.input.press(f"mouse {button}")
        self.app.advance(1 / 60)

    def release(self, button="left"):
        self.app.input.release(f"mouse {button}")
        self.app.advance(1 / 60)

    def click(self, place, button="left"):
        self.move_to(place)
        self.press(button)
        self.release(button)

    def drag(self, start, end, button="left"):
        self.move_to(start)
        self.press(button)
        self.move_to(end)
        self.release(button)

    def scroll(self, notches):
        self.app.input.move_mouse(0, 0, wheel=notches)
        self.app.advance(1 / 60)
