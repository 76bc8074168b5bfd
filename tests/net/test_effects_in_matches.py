"""Sounds, files, particles and smoothing in whole matches, over a bad line."""

import wave
from dataclasses import dataclass

import numpy as np
import pytest

from engine import Camera, Emitter, Particles, Shake, Text, Transform, play_sound, tr
from engine.features.audio.sound import OneShotQueue
from engine.plugin import is_repeating, service
from matches import FRAME, Jumped, Table, Tally, Walker, tally, walkers
from support import write

BAD_LINE = (0.06, 0.01, 0.05)


def played(make, seconds=2):
    """A restless match, and then a quiet second in which every tick of it is confirmed."""
    table = Table(line=BAD_LINE, make=make)
    table.run(seconds, restless=True)
    table.run(1)
    assert min(tally(table.host).jumps[:2]) > 0
    assert table.guest.net.stats.corrections > 0
    return table


def on_each_jump(action):
    """A function that makes a game of walkers, which calls `action(app, seat)` in the tick of each jump."""

    def make():
        app = walkers()

        def act(world, dt):
            for jumped in world.events(Jumped):
                action(app, jumped.seat)

        app.add_system(act)
        return app

    return make


def test_every_machine_plays_one_sound_for_each_jump():
    with wave.open("jump.wav", "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
    table = played(on_each_jump(lambda app, seat: play_sound(app.world, "jump.wav")))
    for app in table.apps:
        assert len(service(app.world, OneShotQueue)) == sum(tally(app).jumps)


def test_every_machine_shows_one_burst_for_each_jump():
    table = played(on_each_jump(lambda app, seat: app.world.spawn(Emitter(burst=5, once=True, lifetime=60))))
    for app in table.apps:
        assert len(app.world.resource(Particles)) == 5 * sum(tally(app).jumps)


def test_every_machine_logs_the_same_true_ticks():
    logs = {}

    def log(app, seat):
        if not is_repeating(app.world):
            logs.setdefault(app, []).append((app.tick, seat))

    table = played(on_each_jump(log))
    assert logs[table.host] == logs[table.guest]
    assert len(logs[table.host]) == sum(tally(table.host).jumps)


def test_a_match_with_particles_replays():
    make = on_each_jump(lambda app, seat: app.world.spawn(Emitter(rate=30), Text("hop")))
    table = Table(line=BAD_LINE, make=make)
    table.host.record("match.rec")
    table.run(2, restless=True)
    table.run(1)
    table.host.record(None)
    watcher = make()
    watcher.replay("match.rec")
    watcher.step(160)
    assert tally(watcher).jumps == tally(table.host).jumps


@dataclass
class Banner:
    text: str = ""


def showy():
    """Its frames write what depends on the machine, and its ticks keep text, which a model translated."""
    app = walkers()
    write("locale/de.po", 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Jump"\nmsgstr "Sprung"\n')
    app.languages.add("locale")
    camera = app.world.spawn(Camera(), Shake())
    label = app.world.spawn(Text(""), Emitter())
    app.world.resource(Banner)

    def announce(world, dt):
        if world.events(Jumped):
            world.resource(Banner).text = tr("Jump")

    def show(world, dt):
        world.get(label, Text).text = f"{tr('Jump')} {dt} {app.window.size}"
        world.get(label, Emitter).rate = app.window.size[0] / 10
        if world.events(Jumped):
            world.get(camera, Shake).strength = 1.0

    app.add_system(announce)
    app.add_system(show, "frame")
    return app


def test_windows_frame_rates_and_languages_make_no_drift():
    table = Table(line=BAD_LINE, make=showy)
    table.guest.window.size = (320, 200)
    table.guest.quality = "low"
    for frame in range(150):
        table.host.languages.current = "en"
        table.run(FRAME, restless=True, without=[table.guest])
        if frame % 2:
            table.guest.languages.current = "de"
            table.guest.advance(2 * FRAME)
    assert sum(table.guest.world.resource(Tally).jumps) > 0
    assert len(table.agreed()) == 1
    assert table.guest.net.stats.repairs == 0


def test_a_peer_who_sets_off_late_is_not_seen_to_jump():
    def make():
        app = walkers()

        def walk_slowly(world, dt):
            for _, (transform, walker) in world.query(Transform, Walker):
                transform.position += (0, 0, 0.1 * app.input.player(walker.seat).held("w"))

        app.add_system(walk_slowly)
        return app

    table = Table(line=(0.1, 0.0, 0.0), make=make)
    table.run(1)
    table.guest.input.press("w")
    world = table.host.world
    walker = world.find("walker 1")
    true = []
    shown = []
    for _ in range(30):
        table.run(FRAME)
        true.append(world.get(walker, Transform).position[2])
        shown.append(world.drawn_matrix(walker)[3, 2])
    assert np.diff(true).max() > 0.45
    assert 0 <= np.diff(shown).min() <= np.diff(shown).max() < 0.6 * np.diff(true).max()
    assert shown[-1] == pytest.approx(true[-1], abs=0.11)
