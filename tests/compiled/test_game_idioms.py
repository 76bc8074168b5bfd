"""Things that the rules of a game do, which must compile and give what Python gives."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from engine import ColumnComponent, Commands, EngineError, Entity, Others, Transform

both_ways = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "plain"])


class Turret(ColumnComponent):
    kind: int = 0
    count: int = 0
    file: Path = Path()


@dataclass
class Weapon:
    splash: float
    name: str


@dataclass
class Named:
    files: tuple[Path, ...]


WEAPONS = [Weapon(1, "bow"), Weapon(2.5, "cannon")]
FOLDER = Path("sounds")


def spawn_turrets(world):
    """Four in a row, a metre apart."""
    return [world.spawn(Transform((x, 0, 0)), Turret(kind=x % 2)) for x in range(4)]


def counts_after(app, system, compiled):
    turrets = spawn_turrets(app.world)
    app.each(system, compiled=compiled)
    app.step()
    return [app.world.get(turret, Turret).count for turret in turrets]


@both_ways
def test_a_radius_may_be_an_int_in_one_entry_and_a_float_in_another(app, compiled):
    def blast(transform: Transform, turret: Turret, turrets: Others[Turret]):
        for _ in turrets.within(transform.position, WEAPONS[turret.kind].splash):
            turret.count += 1

    assert counts_after(app, blast, compiled) == [1, 3, 2, 2]


@both_ways
def test_a_search_may_start_from_a_vector_on_one_path_and_a_tuple_on_another(app, compiled):
    def blast(transform: Transform, turret: Turret, turrets: Others[Turret]):
        for _ in turrets.within(transform.position if turret.kind else (4, 0, 0), radius=1):
            turret.count += 1

    assert counts_after(app, blast, compiled) == [1, 2, 1, 1]


@both_ways
def test_a_number_is_in_a_range_only_if_a_loop_would_give_it(app, compiled):
    def check(turret: Turret):
        for half in range(-8, 20):
            turret.count += half / 2 in range(3)  # 0, 1 and 2
            turret.count += 10 * (half in range(7, -4, -3 - turret.kind))  # 7, 4, 1 and -2, or 7, 3 and -1
        turret.count += 100 * (np.inf not in range(3) and np.nan not in range(3) and None not in range(3))

    assert counts_after(app, check, compiled) == [143, 133, 143, 133]


@both_ways
def test_a_folder_is_joined_to_any_text(app, compiled):
    def name(entity: Entity, turret: Turret, commands: Commands):
        weapon = WEAPONS[turret.kind].name
        commands.emit(Named((FOLDER / "ui" / "click.wav", FOLDER / weapon, FOLDER / f"{entity}" / "a.wav")))

    seen = []
    first, second, *_ = spawn_turrets(app.world)
    app.each(name, compiled=compiled)
    app.add_system(lambda world, dt: seen.extend(event.files for event in world.events(Named)))
    app.step()
    assert seen[:2] == [
        (Path("sounds/ui/click.wav"), Path("sounds/bow"), Path(f"sounds/{first}/a.wav")),
        (Path("sounds/ui/click.wav"), Path("sounds/cannon"), Path(f"sounds/{second}/a.wav")),
    ]


@both_ways
def test_a_joined_path_follows_its_folder_into_a_field(app, compiled, monkeypatch):
    def choose(turret: Turret):
        turret.file = FOLDER / WEAPONS[turret.kind].name

    turret = app.world.get(spawn_turrets(app.world)[1], Turret)
    app.each(choose, compiled=compiled)
    app.step()
    assert turret.file == Path("sounds/cannon")
    monkeypatch.setitem(globals(), "FOLDER", Path("mod"))
    app.step()
    assert turret.file == Path("mod/cannon")


def sorts(turret: Turret, turrets: Others[Turret]):
    turret.count = sorted(turrets.within((0, 0, 0), 2))[0][0]


def takes_the_first(turret: Turret, turrets: Others[Turret]):
    turret.count = next(iter(turrets.within((0, 0, 0), 2)))[0]


def lists(turret: Turret, turrets: Others[Turret]):
    turret.count = len(list(turrets.within((0, 0, 0), 2)))


def asks_for_a_class(turret: Turret):
    turret.count = isinstance(WEAPONS[turret.kind], Weapon)


@pytest.mark.parametrize(
    ("system", "remedy"),
    [
        (sorts, "can't call sorted; take the best with min or max"),
        (takes_the_first, "can't call iter; write a for loop that ends with `break`"),
        (lists, "can't make a list whose length .* count or test the items in a for loop"),
        (asks_for_a_class, "can't call isinstance; compare a field"),
    ],
)
def test_a_refused_builtin_has_its_own_remedy(app, system, remedy):
    with pytest.raises(EngineError, match=remedy):
        counts_after(app, system, compiled=True)


def test_reading_a_record_in_a_field_is_refused_with_the_table_to_write(app):
    @dataclass(frozen=True)
    class Breed:
        speed: float = 1.0

    class Creep(ColumnComponent):
        breed: Breed = Breed()

    @app.each
    def walk(transform: Transform, creep: Creep):
        transform.position[0] += creep.breed.speed

    app.world.spawn(Transform(), Creep())
    with pytest.raises(EngineError, match=r"put each Breed in a list .* write KINDS\[creep.breed\].speed"):
        app.step()
