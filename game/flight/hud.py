"""The HUD, and the best score. Both belong to frames, so neither is part of a replay."""

import math
from contextlib import suppress

import platformdirs

from engine import App, Bar, Gizmos, Picture, Text, Transform, World, camera_view, maths
from game.flight.state import FASTEST, FILES, Aircraft, Game, Target

PINK = "#ff7ab8"
PANEL = "#14102ac0"
HINT = "Shoot the pink targets.  WASD or arrows steer.  Space fires."
HINT_TICKS = 240


class Hud:
    """Draws the HUD, and keeps the best score in a file."""

    def __init__(self, app: App) -> None:
        self._screens = app.screens
        self._file = platformdirs.user_data_path("ecliptic") / "flight-best.txt"
        self._best = 0
        with suppress(OSError, ValueError):
            self._best = int(self._file.read_text())

    def draw(self, world: World, dt: float) -> None:
        game = world.resource(Game)
        aircraft = world.get(world.find("aircraft"), Aircraft)
        if dt and game.status != "flying" and game.score > self._best:  # a rendered picture has no dt
            self._save_best(game.score)
        if self._screens.current:
            return

        show_progress(world, game, best=max(self._best, game.score))
        show_speed_and_lives(world, aircraft.speed, game.lives)
        if game.status != "flying":
            show_result(world, game)
            return
        if aircraft.down_for <= 0:
            sight = world.find("sight")
            Gizmos(world).hud(Picture(FILES / "sight.png", (40, 40), "#70ffe0", follow=sight, offset=(0, 20)))
            point_at_nearest_target(world)
        if world.tick < HINT_TICKS:
            Gizmos(world).hud(Text(HINT, 19, background=PANEL, anchor="bottom"))

    def _save_best(self, score: int) -> None:
        self._best = score
        draft = self._file.with_suffix(".tmp")
        with suppress(OSError):  # a read-only home is no reason to stop the game
            self._file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(f"{score}\n")
            draft.replace(self._file)


def show_progress(world: World, game: Game, best: int) -> None:
    """The score, the clock and the targets left, along the top."""
    show = Gizmos(world).hud
    minutes, seconds = divmod(math.ceil(game.seconds_left), 60)
    clock_color = "white" if game.seconds_left > 20 else "#ff6050"
    targets = len(world.query(Target))
    show(Text(f"score {game.score:,}   best {best:,}", 22, background=PANEL))
    show(Text(f"{minutes}:{seconds:02}", 26, clock_color, PANEL, anchor="top"))
    show(Text(f"round {game.round}   targets {targets}", 22, PINK, PANEL, anchor="top right"))


def show_speed_and_lives(world: World, speed: float, lives: int) -> None:
    show = Gizmos(world).hud
    show(Text(f"speed {speed * 100:.0f}", 17, anchor="bottom left", offset=(0, -16)))
    show(Bar(speed / FASTEST, (190, 10), "#70e0ff", anchor="bottom left"))
    for life in range(lives):
        show(Picture(FILES / "life.png", (30, 30), anchor="bottom left", offset=(34 * life, -48)))


def show_result(world: World, game: Game) -> None:
    if game.status == "won":
        title = "You win!"
        prompt = f"Enter starts round {game.round + 1}.  R starts over."
    else:
        title = "Out of time" if game.lives else "Game over"
        prompt = "Enter tries again."
    show = Gizmos(world).hud
    show(Text(title, 54, background=PANEL, anchor="center", offset=(0, -60)))
    show(Text(prompt, 22, background=PANEL, anchor="center", offset=(0, 20)))


def point_at_nearest_target(world: World) -> None:
    """An arrow over the target if it is straight ahead, or else one that points the way to turn."""
    here = world.get(world.find("aircraft"), Transform).position
    distances = {}
    for entity, (_, transform) in world.query(Target, Transform):
        distances[entity] = maths.distance(transform.position, here)
    if not distances:
        return
    nearest = min(distances, key=lambda entity: distances[entity])

    x, y, z, _ = world.drawn_matrix(nearest)[3] @ camera_view(world).matrix  # in the camera's space
    is_in_front = z < 0
    show = Gizmos(world).hud
    if is_in_front and maths.hypot(x, y) < -0.36 * z:
        show(
            Picture(FILES / "arrow.png", (26, 26), PINK, angle=-math.pi / 2, follow=nearest, lift=(0, 0.4, 0))
        )
    else:
        angle = maths.atan2(y if is_in_front else 0.3 * y, x)  # for a target behind, suggest a level turn
        offset = (250 * maths.cos(angle), -250 * maths.sin(angle))
        show(Picture(FILES / "arrow.png", (42, 42), PINK, angle, anchor="center", offset=offset))
