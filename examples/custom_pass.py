"""A render pass of your own: the right half of the picture, in sepia."""

from pathlib import Path

from engine import App, Camera, LookAt, Mesh, Orbit, RenderFrame, Transform

SHADER = Path(__file__).with_name("sepia.frag")


def sepia(frame: RenderFrame) -> None:
    frame.post_process(SHADER, split=0.5)  # `split` is a uniform of the shader


app = App()
app.add_render_pass(sepia)
app.world.spawn(Transform(scale=400), Mesh("plane", "#5a9a4e"))
app.world.spawn(Transform((0, 1.2, 0), {"pitch": 1}, scale=2.4), Mesh("torus", "royalblue"), Orbit())
app.world.spawn(Transform((0, 1.8, 4.5)), Camera(), LookAt(point=(0, 1, 0)))
app.run()
