"""Light from a panorama. Roughness rises to the right, and metal downward."""

from engine import App, Camera, Environment, Material, Mesh, Panorama, Transform, Turntable
from game import ASSETS

ROWS = [("#c02820", 0), ("#3070c0", 0.5), ("#ffd080", 1), ("#f4f4f4", 1)]
"""Each row's colour, and how metallic it is."""
SPACING = 1.15

app = App()
world = app.world
world.add_resource(Environment(Panorama(ASSETS / "studio.hdr"), tone_mapping="filmic", occlusion=0.4))
for row, (color, metallic) in enumerate(ROWS):
    for column in range(7):
        position = (SPACING * (column - 3), SPACING * (1.5 - row), 0)
        material = Material(color, metallic=metallic, roughness=column / 6)
        world.spawn(Transform(position), Mesh("sphere", material=material))
world.spawn(Camera(fov=0.6), Turntable(distance=9, yaw=0, pitch=-0.05))
app.run()
