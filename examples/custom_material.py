"""A material with GLSL of its own. Save either shader while this runs, and it reloads."""

from pathlib import Path

from engine import App, Camera, LookAt, Material, Mesh, Transform

HERE = Path(__file__).parent
jelly = Material(
    roughness=0.3, shader=HERE / "stripes.glsl", vertex_shader=HERE / "wobble.glsl", uniforms={"stripes": 5.0}
)

app = App()
app.world.spawn(Transform((0, -1, 0), scale=400), Mesh("plane", "#9098a4"))
app.world.spawn(Transform(scale=2), Mesh("sphere", material=jelly))
app.world.spawn(Transform((0, 1, 4)), Camera(), LookAt(point=(0, 0, 0)))
app.run()
