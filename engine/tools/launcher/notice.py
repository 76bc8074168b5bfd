"""A message in a window of its own, which waits to be read."""

import sys
from contextlib import suppress

import pygame

_WIDTH = 720
_MARGIN = 24
_FONT_SIZE = 24
_CLOSING_KEYS = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_ESCAPE)


def show(title: str, message: str) -> None:
    """On Linux we draw it: SDL's box needs X's bitmap fonts or zenity, which some desktops lack."""
    with suppress(pygame.error):  # There may be no display.
        if sys.platform == "linux":
            _draw_until_closed(title, message)
        else:
            pygame.display.message_box(title, message, "error")


def _draw_until_closed(title: str, message: str) -> None:
    pygame.display.init()
    if pygame.display.get_driver() in ("dummy", "offscreen"):  # Nobody could close it.
        return
    page = _render_page(f"{message}\n\nPress Enter to close this.")
    pygame.display.set_caption(title)
    screen = pygame.display.set_mode(page.size)
    while True:
        screen.blit(page)
        pygame.display.flip()
        event = pygame.event.wait()
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key in _CLOSING_KEYS):
            return


def _render_page(message: str) -> pygame.Surface:
    pygame.font.init()
    font = pygame.font.Font(None, _FONT_SIZE)
    font.set_linesize(_FONT_SIZE)
    printable = "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in message)
    words = font.render(printable, True, "gray92", wraplength=_WIDTH - 2 * _MARGIN)
    page = pygame.Surface((_WIDTH, words.height + 2 * _MARGIN))
    page.fill("gray16")
    page.blit(words, (_MARGIN, _MARGIN))
    return page
