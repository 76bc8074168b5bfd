"""Whole frames on this machine's GPU, at 1920 × 1080 and high quality, each with one tick.

python benchmarks/gpu.py [--window] [GAME ...]

A game is "yard", "driving", "forest" or a sample's name. One that takes a count is written as "swarm:100000".
Frames are drawn offscreen, and each waits for the GPU to finish. With --window they are the game's own loop,
with no vsync, in which the CPU may work on one frame while the GPU draws the last.
"""

import argparse
import time
from statistics import median, quantiles
from unittest import mock

import driving
from rounds import FrameClock, time_frames
from small import play_sample
from with_ecliptic import Side

import yard
from engine import App
from engine.graphics.render.renderer import any_renderer
from engine.graphics.render.target import RenderTarget

SIZE = (1920, 1080)
GAMES = (
    "yard",
    "siege",
    "colony",
    "crypt",
    "rally",
    "flight",
    "crowd",
    "driving",
    "swarm:100000",
    "swarm:1000000",
    "forest:100000",
    "forest:1000000",
)
WARM_UP = 30
FEWEST_FRAMES = 30
MOST_FRAMES = 300
SECONDS = 3.0


def build(game, clock):
    """An App with the game in it."""
    name, _, count = game.partition(":")
    if name == "forest":
        app = Side("frame", int(count), now=clock, size=SIZE).app
        app.quality = "high"
        return app
    app = App(now=clock, quality="high", size=SIZE)
    if name == "yard":
        yard.build(app, yard.Plan(1.0))
    elif name == "driving":
        driving.build(app)
    elif count:
        play_sample(app, name, count=int(count))
    else:
        play_sample(app, name)
    return app


def time_frame(app, renderer):
    """Milliseconds until the last command is given, and until the GPU has carried it out."""
    started = time.perf_counter()
    app.advance(app.clock.dt)
    renderer.picture(app.runtime.pictures.job(renderer, SIZE))
    given = time.perf_counter()
    renderer.gpu.context.finish()
    finished = time.perf_counter()
    return (given - started) * 1000, (finished - started) * 1000


def offscreen(game):
    """The pixels are not read back, since a window doesn't do that."""
    with (
        build(game, FrameClock()) as app,
        any_renderer() as renderer,
        mock.patch.object(RenderTarget, "read", lambda target: None),
    ):
        app.advance(app.clock.dt / 2)  # so that every frame lies between two ticks
        for _ in range(WARM_UP):
            time_frame(app, renderer)
        first_tick = app.tick
        frames = []
        deadline = time.perf_counter() + SECONDS
        while len(frames) < FEWEST_FRAMES or (len(frames) < MOST_FRAMES and time.perf_counter() < deadline):
            frames.append(time_frame(app, renderer))
        assert app.tick - first_tick == len(frames), "the game did not play"
        cpu, whole = zip(*frames, strict=True)
        slowest = quantiles(whole, n=20)[-1]
        figures = f"{median(whole):.1f} ms, of which CPU {median(cpu):.1f}; 95th percentile {slowest:.1f}"
        return f"{figures}; {app.stats.draw_calls} draw calls on {app.stats.renderer}"


def in_window(game):
    clock = FrameClock()
    with build(game, clock) as app:
        result = time_frames(app, clock)
        assert app.window.size == SIZE, "the desktop is too small"
        return f"{result['ms']:.1f} ms; {result['draws']} draw calls on {app.stats.renderer}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--window", action="store_true", help="play in a real window")
    parser.add_argument("games", nargs="*", default=GAMES, metavar="GAME")
    options = parser.parse_args()
    measure = in_window if options.window else offscreen
    for game in options.games:
        print(f"{game:16}{measure(game)}", flush=True)


if __name__ == "__main__":
    main()
