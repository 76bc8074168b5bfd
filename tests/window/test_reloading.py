"""Hot reload, beside saves of the scene and of the game."""

from support import write

CODE = """
    def prepare(app):
        app.keep_history()
        app.hotkey("1", lambda: (app.world.spawn(Mesh()), app.save_scene("level.toml")))
        app.hotkey("2", lambda: app.rewind(10_000))
        app.hotkey("3", lambda: app.load_game("cave.save"))

    def report(app):
        world = app.world
        places = {world.name_of(e) or "": t.position[0] for e, (t,) in world.query(Transform)}
        return {"count": len(world), "x": places, "colliders": world.count(Collider)}
    """
LEVEL = """
    [entities.marker]
    Transform = { position = [%d, 0, 0] }
    [entities.hero]
    Character = {}
    """


def test_reloads_after_a_save_a_rewind_and_a_load(app, window):
    app.load_scene(write("cave.toml", "[entities.bat]\nTransform = { position = [7, 0, 0] }"))
    app.save_game("cave.save")
    level = write("level.toml", LEVEL % 0 + 'Collider = { shape = "capsule" }\n')
    window.play(level, "--size", "64x64", code=CODE)

    window.xdo("key", "1")
    window.until(lambda state: '"#3"' in level.read_text())
    level.write_text(level.read_text().replace("[0, 0, 0]", "[1, 0, 0]", 1))
    assert window.until(lambda state: state["x"]["marker"] == 1)["count"] == 3

    window.xdo("key", "2")
    window.frames(5)
    write(level, LEVEL % 2)
    state = window.until(lambda state: state["x"]["marker"] == 2)
    assert (state["count"], state["colliders"]) == (2, 1)

    window.xdo("key", "3")
    window.until(lambda state: state["x"] == {"bat": 7})
    write(level, LEVEL % 3)
    write("cave.toml", "[entities.bat]\nTransform = { position = [8, 0, 0] }")
    assert window.until(lambda state: state["x"]["bat"] == 8)["x"] == {"bat": 8}
    window.quit()
