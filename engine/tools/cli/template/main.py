"""Drive the cube into the coins. Run with: python main.py"""

import math
from dataclasses import dataclass
from pathlib import Path

from engine import App, Text, Transform, World


@dataclass
class Coin:
    """A component of your own. scene.toml puts it on entities."""

    reach: float = 1.2


def collect_coins(world: World, dt: float) -> None:
    """A system of your own. It runs every tick."""
    player = world.get(world.find("player"), Transform)
    coins = world.query(Coin, Transform)
    for entity, (coin, transform) in coins:
        transform.turn((0, 1, 0), 3 * dt, "world")
        if math.dist(transform.position, player.position) < coin.reach:
            world.despawn(entity)
    world.get(world.find("score"), Text).text = f"Coins left: {len(coins)}" if coins else "You win!"


def plugin(app: App) -> None:
    """Also called by: ecliptic play scene.toml --plugin main.py"""
    app.add_system(collect_coins)
    app.screens.add_title("My game", "Drive into the coins")
    app.screens.add_pause()  # Esc opens it
    app.screens.add_settings()


def build() -> App:
    app = App("My game", identity="mygame")  # the identity names the folder of the player's saves
    app.add_plugin(plugin)
    app.load_scene(Path(__file__).with_name("scene.toml"))
    return app


if __name__ == "__main__":
    build().run()
