"""The navigation surface, as a real window shows it."""

import numpy as np

from support import write


def test_the_inspector_shows_the_surface(window):
    scene = """
        background = "black"
        resources.Navigation = {}
        entities.ground.Collider = { shape = "box", size = [3, 1, 3] }
        entities.camera = { Transform.position = [0, 6, 6], Camera = {}, LookAt = {} }
        """

    def blue_pixels():
        picture = window.picture()[100:500, 300:880].astype(int)
        return np.count_nonzero(picture[..., 2] - picture[..., 0] > 90)

    window.play(write("yard.toml", scene), "--size", "1280x720")
    assert blue_pixels() == 0
    window.keys("F3")
    assert blue_pixels() > 300
