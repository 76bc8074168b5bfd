"""Light from a panorama. Roughness rises to the right, and metal downward."""

from engine import App, Camera, Environment, Material, Mesh, Panorama, Transform, Turntable
from game import ASSETS

app = App()
world = app.world
world.add_resource(Environment(Panorama(ASSETS / "studio.hdr"), tone_mapping="filmic", occlusion=0.4))
for row, (color, metallic) in enumerate((("#c02820", 0), ("#3070c0", 0.5), ("#ffd080", 1), ("#f4f4f4", 1))):
    for column in range(7):
        material = Material(color, metallic=metallic, roughness=column / 6)
        world.spawn(
            Transform((1.15 * (column - 3), 1.15 * (1.5 - row), 0)), Mesh("sphere", material=material)
        )
world.spawn(Camera(fov=0.6), Turntable(distance=9, yaw=0, pitch=-0.05))
app.run()
