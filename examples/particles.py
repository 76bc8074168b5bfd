"""A fountain and a fire. Particles are rows of an array, not entities."""

from engine import App, Camera, Emitter, LookAt, Mesh, Transform

fountain = Emitter(
    rate=900,
    velocity=(0, 7, 0),
    spread=1,
    gravity=(0, -10, 0),
    lifetime=1.4,
    size=0.12,
    end_size=0.1,
    color="#c0e8ff",
    end_color="#2060ff80",
)
fire = Emitter(
    rate=120,
    velocity=(0, 1.2, 0),
    spread=0.4,
    gravity=(0, 2, 0),
    radius=0.3,
    size=1,
    end_size=0.2,
    color="#ff701860",
    end_color="#a0000000",
    alpha="add",
)

app = App(background="#141824")
world = app.world
world.spawn(Transform(scale=(9, 0.1, 9)), Mesh("cylinder", "#3c4254"))
world.spawn(Transform((-2, 0, 0)), fountain)
world.spawn(Transform((2, 0.2, 0)), fire)
world.spawn(Transform((0, 2.5, 7)), Camera(), LookAt(point=(0, 1.3, 0)))
app.run()
