"""Putting `flight` together."""

from pathlib import Path

from engine import App, Collider, Mesh, Theme, load_model
from game import ASSETS
from game.flight.city import HEIGHTS, build_city, choose_kinds
from game.flight.flying import age_bullets, fly
from game.flight.hud import PINK, Hud
from game.flight.plan import read_plan, start_of
from game.flight.rules import bob_targets, judge, start_round
from game.flight.state import FILES, City, Game


def setup(app: App, plan: str | None = None) -> None:
    """A game: fly over a city at dusk and shoot down the targets."""
    world = app.world
    cells = read_plan(path_of_plan(plan))
    app.add_system(fly)
    app.add_system(age_bullets)
    app.add_system(bob_targets)
    app.add_system(judge, "late")
    app.add_system(Hud(app).draw, "frame")
    app.load_scene(FILES / "flight.toml")

    kinds = choose_kinds(cells, world.random)
    world.get(world.find("city"), Mesh).model = build_city(kinds)
    world.add_resource(City(HEIGHTS[kinds], start_of(cells)))

    center, radius = load_model(FILES / "aircraft.glb").bounding_sphere
    collider = world.get(world.find("aircraft"), Collider)
    collider.center = center
    collider.size = 2 * radius
    start_round(world, Game())
    add_menus(app)


def path_of_plan(plan: str | None) -> Path:
    """`plan` is None for the usual city, "big" for the large one, or else a path."""
    if plan is None:
        return FILES / "floorplan.txt"
    if plan == "big":
        return FILES / "big.txt"
    return Path(plan)


def add_menus(app: App) -> None:
    app.screens.theme = Theme(
        accent=PINK,
        on_accent="#24091a",
        panel="#181230f0",
        widget="#2e2654",
        backdrop="#0c082080",
        move_sound=ASSETS / "move.wav",
        press_sound=ASSETS / "press.wav",
    )
    app.screens.add_title("FLIGHT", "Shoot down the pink targets before the time runs out")
    app.screens.add_pause(keys=["escape", "p", "pad start"])
    app.screens.add_settings()
