"""An Animator on a model that is placed as a prefab."""

import shutil
from pathlib import Path

import pytest
from animated import joint

from engine import Animator, App, EngineError, Mesh, Transform, spawn_prefab
from support import ROOT, close

SCENE = """
[entities.hero]
prefab = "figure.glb"
Animator.clip = "Walk"
"""


@pytest.fixture
def model(tmp_path):
    return shutil.copy(ROOT / "assets/figure.glb", tmp_path)


def from_scene(app, model, folder, text=SCENE):
    (folder / "level.toml").write_text(text)
    app.load_scene(folder / "level.toml")


def through_another_prefab(app, model, folder):
    (folder / "hero.toml").write_text('[entities.root]\nprefab = "figure.glb"')
    from_scene(app, model, folder, SCENE.replace("figure.glb", "hero.toml"))


def from_code(app, model, folder):
    spawn_prefab(app.world, model, Animator("Walk"), name="hero")


def added_later(app, model, folder):
    app.world.add(spawn_prefab(app.world, model, name="hero"), Animator("Walk"))


def check_that_it_walks(app, model):
    world = app.world
    assert [entity for entity, (mesh,) in world.query(Mesh) if mesh.visible] == [world.find("hero")]
    plain = world.spawn(Mesh(model), Animator("Walk"))
    app.step(10)
    close(joint(world, world.find("hero"), "foot.l"), joint(world, plain, "foot.l"), 1e-9)


WAYS = [from_scene, through_another_prefab, from_code, added_later]


@pytest.mark.parametrize("place", WAYS)
def test_it_plays_and_is_drawn_once(app, model, tmp_path, place):
    place(app, model, tmp_path)
    check_that_it_walks(app, model)


@pytest.mark.parametrize("place", WAYS)
def test_it_still_plays_from_a_saved_scene(app, model, tmp_path, place):
    place(app, model, tmp_path)
    app.save_scene(tmp_path / "saved.toml")
    with App() as other:
        other.load_scene(tmp_path / "saved.toml")
        check_that_it_walks(other, model)


def test_an_override_of_one_of_its_nodes_says_what_to_use(app, model, tmp_path):
    with pytest.raises(EngineError, match=r"no entity 'hero/body'.*Mesh\.hide"):
        from_scene(app, model, tmp_path, SCENE + "overrides.body = false")


def shown_models(world):
    return [
        (world.name_of(entity), Path(getattr(mesh.model, "file", mesh.model)).name, mesh.hide)
        for entity, (mesh,) in world.query(Mesh)
        if mesh.visible
    ]


def lose_the_animator(world, hero):
    world.remove(hero, Animator)


def lose_the_animator_and_a_hand(world, hero):
    world.remove(hero, Animator)
    world.get(hero, Mesh).hide = "hand.l"


def lose_the_mesh(world, hero):
    world.remove(hero, Animator)
    world.remove(hero, Mesh)


def change_the_model(world, hero):
    world.get(hero, Mesh).model = "sphere"
    world.get(hero, Animator).clip = ""


@pytest.mark.parametrize("file", ["level.toml", "other.toml"])
@pytest.mark.parametrize(
    "edit", [lose_the_animator, lose_the_animator_and_a_hand, lose_the_mesh, change_the_model]
)
@pytest.mark.parametrize("place", [from_scene, through_another_prefab])
def test_a_saved_scene_shows_what_an_edited_instance_does(app, model, tmp_path, place, edit, file):
    place(app, model, tmp_path)
    edit(app.world, app.world.find("hero"))
    app.save_scene(tmp_path / file)
    with App() as other:
        other.load_scene(tmp_path / file)
        assert shown_models(other.world) == shown_models(app.world)


def test_an_instance_that_hides_nodes_is_one_mesh_with_no_animator(app, model, tmp_path):
    from_scene(app, model, tmp_path, SCENE.replace('Animator.clip = "Walk"', 'Mesh.hide = "head"'))
    assert shown_models(app.world) == [("hero", "figure.glb", ("head",))]


def test_a_move_of_a_node_that_is_named_root_is_saved(app, world, model, tmp_path):
    from_scene(app, model, tmp_path, '[entities.hero]\nprefab = "figure.glb"\nTransform.position = [1, 0, 0]')
    world.get(world.find("hero/root"), Transform).position = (0, 5, 0)
    app.save_scene(tmp_path / "level.toml")
    loaded = App()
    loaded.load_scene(tmp_path / "level.toml")
    close(loaded.world.world_matrix(loaded.world.find("hero"))[3, :3], (1, 0, 0))
    close(loaded.world.world_matrix(loaded.world.find("hero/root"))[3, :3], (1, 5, 0))


@pytest.mark.parametrize("field", ["color", "glow"])
@pytest.mark.parametrize("file", ["level.toml", "saved.toml"])
def test_an_instance_that_is_only_tinted_shows_its_model(app, model, tmp_path, field, file):
    from_scene(app, model, tmp_path, SCENE.replace('Animator.clip = "Walk"', f'Mesh.{field} = "red"'))
    app.save_scene(tmp_path / file)
    assert 'prefab = "figure.glb"' in (tmp_path / file).read_text()
    with App() as other:
        other.load_scene(tmp_path / file)
        assert shown_models(other.world) == [("hero", "figure.glb", ())]
        assert tuple(getattr(other.world.get(other.world.find("hero"), Mesh), field)) == (1, 0, 0, 1)
