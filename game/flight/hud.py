"""The HUD, and the best score. Both belong to frames, so neither is part of a replay."""

import math
from contextlib import suppress

import numpy as np
import platformdirs

from engine import App, Bar, Gizmos, Picture, Text, Transform, World, camera_view, maths
from game.flight.state import FASTEST, FILES, Aircraft, Game, Target

PINK, PANEL = "#ff7ab8", "#14102ac0"


class Hud:
    def __init__(self, app: App) -> None:
        self._screens = app.screens
        self._file = platformdirs.user_data_path("ecliptic") / "flight-best.txt"
        self._best = 0
        with suppress(OSError, ValueError):
            self._best = int(self._file.read_text())

    def draw(self, world: World, dt: float) -> None:
        game, show = world.resource(Game), Gizmos(world).hud
        craft = world.get(world.find("aircraft"), Aircraft)
        if dt and game.status != "flying" and game.score > self._best:  # a rendered picture has no dt
            self._keep_best(game.score)
        if self._screens.current:
            return
        minutes, seconds = divmod(math.ceil(game.seconds_left), 60)
        show(Text(f"score {game.score:,}   best {max(self._best, game.score):,}", 22, background=PANEL))
        show(
            Text(
                f"{minutes}:{seconds:02}",
                26,
                "white" if game.seconds_left > 20 else "#ff6050",
                PANEL,
                anchor="top",
            )
        )
        show(
            Text(
                f"round {game.round}   targets {len(world.query(Target))}",
                22,
                PINK,
                PANEL,
                anchor="top right",
            )
        )
        show(Text(f"speed {craft.speed * 100:.0f}", 17, anchor="bottom left", offset=(0, -16)))
        show(Bar(craft.speed / FASTEST, (190, 10), "#70e0ff", anchor="bottom left"))
        for life in range(game.lives):
            show(Picture(FILES / "life.png", (30, 30), anchor="bottom left", offset=(34 * life, -48)))
        if game.status != "flying":
            title, keys = self._banner(game)
            show(Text(title, 54, background=PANEL, anchor="center", offset=(0, -60)))
            show(Text(keys, 22, background=PANEL, anchor="center", offset=(0, 20)))
        elif craft.down_for <= 0:
            self._aim(world)
        if world.tick < 240 and game.status == "flying":
            show(
                Text(
                    "Shoot the pink targets.  WASD or arrows steer.  Space fires.",
                    19,
                    background=PANEL,
                    anchor="bottom",
                )
            )

    def _banner(self, game: Game) -> tuple[str, str]:
        if game.status == "won":
            return "You win!", f"Enter starts round {game.round + 1}.  R starts over."
        return "Out of time" if game.lives else "Game over", "Enter tries again."

    def _aim(self, world: World) -> None:
        """A sight where the shots go, and an arrow toward the nearest target."""
        gizmos, view = Gizmos(world), camera_view(world)
        gizmos.hud(
            Picture(FILES / "sight.png", (40, 40), "#70ffe0", follow=world.find("sight"), offset=(0, 20))
        )
        here = world.get(world.find("aircraft"), Transform).position
        distances = {
            e: maths.distance(pose.position, here) for e, (_, pose) in world.query(Target, Transform)
        }
        if distances:
            nearest = min(distances, key=distances.__getitem__)
            x, y, z, _ = np.append(world.drawn_matrix(nearest)[3, :3], 1) @ view.matrix
            angle = maths.atan2(y if z < 0 else 0.3 * y, x)
            if z < 0 and maths.hypot(x, y) < -0.36 * z:
                gizmos.hud(
                    Picture(
                        FILES / "arrow.png", (26, 26), PINK, -math.pi / 2, follow=nearest, lift=(0, 0.4, 0)
                    )
                )
            else:
                at = 250 * maths.cos(angle), -250 * maths.sin(angle)
                gizmos.hud(Picture(FILES / "arrow.png", (42, 42), PINK, angle, anchor="center", offset=at))

    def _keep_best(self, score: int) -> None:
        self._best, draft = score, self._file.with_suffix(".tmp")
        with suppress(OSError):  # a read-only home is no reason to stop the game
            self._file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(f"{score}\n")
            draft.replace(self._file)
