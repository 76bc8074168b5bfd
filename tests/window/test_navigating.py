import numpy as np

from support import write


def test_the_inspector_shows_the_surface(window):
    text = """
        background = "black"
        resources.Navigation = {}
        entities.ground.Collider = { shape = "box", size = [3, 1, 3] }
        entities.camera = { Transform.position = [0, 6, 6], Camera = {}, LookAt = {} }
        """

    def blue():
        picture = window.picture()[100:500, 300:880].astype(int)
        return np.count_nonzero(picture[..., 2] - picture[..., 0] > 90)

    window.play(write("yard.toml", text), "--size", "1280x720")
    assert blue() == 0
    window.xdo("key", "F3")
    window.frames(5)
    assert blue() > 300
