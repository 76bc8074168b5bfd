"""Colour, normal and emissive maps, here made from arrays. Paths to images work the same way."""

import numpy as np

from engine import AmbientLight, App, Camera, DirectionalLight, LookAt, Material, Mesh, Texture, Transform

# One tile: a round copper stud, with a glow in the corners.
down, right = np.mgrid[-1:1:128j, -1:1:128j]
distance = np.hypot(right, down)[..., None]
is_stud = distance < 0.8
is_corner = distance > 1.25
height = np.sqrt(np.clip(0.64 - right**2 - down**2, 0, 1))
normals = np.where(is_stud, np.dstack([right, -down, height]) / 0.8, (0, 0, 1))

studs = Material(
    texture=Texture(np.where(is_stud, (200, 120, 70), (90, 100, 120))),
    normal_map=Texture((normals * 127 + 128).astype(int)),
    emissive_map=Texture(np.where(is_corner, (0, 255, 255), 0)),
    emissive="white",
    roughness=0.4,
    tiling=(3, 3),
)

app = App(background="#20242c")
world = app.world
world.spawn(Transform(scale=2), Mesh("cube", material=studs))
world.spawn(Transform(rotation={"yaw": 0.9, "pitch": -0.5}), DirectionalLight(intensity=1.2), AmbientLight())
world.spawn(Transform((2.6, 2, 3.8)), Camera(), LookAt(point=(0, 0, 0)))
app.run()
