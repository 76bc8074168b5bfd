"""A tick's saves and loads are the host's. Each machine has a folder of its own."""

from itertools import count
from pathlib import Path

from matches import Said, Table, tally, walkers

SAVE = 1
DELETE = 2


def table_with_checkpoints():
    machines = count()

    def make():
        app = walkers()
        app.saves.folder = Path(f"machine {next(machines)}").absolute()

        def keep_checkpoint(world, dt):
            for said in world.events(Said):
                if said.number == SAVE:
                    app.saves.save("Autosave", summary="the match", thumbnail=False)
                elif said.number == DELETE:
                    app.saves.delete("Autosave")
            if app.input.player(1).pressed("l"):
                app.saves.load("Autosave")

        app.add_system(keep_checkpoint)
        return app

    return Table(line=(0.03, 0.0, 0.0), make=make)


def ask(table, number):
    table.guest.input.send(Said(number))
    table.run(0.4)


def summaries(app):
    return [slot.summary for slot in app.saves.list()]


def test_a_match_s_autosave_leaves_the_guest_s_own_alone():
    table = table_with_checkpoints()
    table.guest.saves.save("Autosave", summary="my own game", thumbnail=False)
    ask(table, SAVE)
    assert summaries(table.host) == ["the match"]
    assert summaries(table.guest) == ["my own game"]


def test_a_tick_deletes_only_the_host_s_slot():
    table = table_with_checkpoints()
    for app in table.apps:
        app.saves.save("Autosave", summary="before", thumbnail=False)
    ask(table, DELETE)
    assert summaries(table.host) == []
    assert summaries(table.guest) == ["before"]


def test_a_tick_loads_a_slot_that_only_the_host_has():
    table = table_with_checkpoints()
    table.host.saves.save("Autosave", thumbnail=False)
    table.host.input.press("space")
    table.run(0.3)
    table.host.input.release("space")
    assert tally(table.guest).jumps[0] == 1
    table.guest.input.press("l")
    table.run(0.05)
    table.guest.input.release("l")
    table.run(0.7)
    assert table.guest.net.state == "playing"
    assert tally(table.guest).jumps[0] == 0
