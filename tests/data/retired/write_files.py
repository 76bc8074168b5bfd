"""Run in this folder by release 78e503d, this wrote the save, the recording and expected.json."""

import json
from pathlib import Path

from engine import App, RigidBody

app = App()
world = app.world
app.load_scene("level.toml")
app.save_game("level.save")
app.record("level.rec")
app.load_game("level.save")  # so that the recording holds a state
app.step(20)
app.record(None)
bodies = {}
for entity, (body,) in world.query(RigidBody):
    bodies[world.name_of(entity)] = {
        "no_turn": "xyz" if body.lock_rotation else body.no_turn,
        "angular_velocity": body.angular_velocity.round(6).tolist(),
    }
Path("expected.json").write_text(json.dumps(bodies) + "\n")
