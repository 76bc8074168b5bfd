"""Generator expressions and list comprehensions in compiled systems give what they give in Python."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pytest

from engine import App, Color, ColumnComponent, Commands, EngineError, Entity, Others, Random, Transform

both_ways = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "plain"])


class Pawn(ColumnComponent):
    health: float = 0.0
    team: int = 0
    target: Entity | None = None
    tint: Color = "white"


@dataclass
class Breed:
    cost: int
    weight: float


BREEDS = [Breed(3, 0.5), Breed(1, 2.0), Breed(2, 0.25)]
GRID = np.arange(200.0).reshape(2, 100) / 7
HEADER = """\
def rule(
    entity: Entity, transform: Transform, pawn: Pawn, pawns: Others[Pawn], random: Random,
    commands: Commands, tick: int):
    here = transform.position
"""


def run(body, *, compiled=True):
    """One tick of a system with this body, for five pawns in a row and one far away."""
    names = {"Commands": Commands, "Others": Others, "Random": Random, **globals()}
    exec(HEADER + textwrap.indent(textwrap.dedent(body), "    "), names)
    app = App()
    for x in (0, 1, 2, 3, 4, 50):
        app.world.spawn(Transform((x, 1, 2)), Pawn(health=x / 10, team=x % 2))
    app.each(names["rule"], compiled=compiled)
    app.step()


BODIES = {
    "a generator that stops early leaves no item of its list unmade": """
        print(any(x > 0.5 for x in [random.uniform(0, 1) for _ in range(entity)]), random.uniform(0, 1))
        print(next((1 / (1 - i) for i in [i for i in range(entity) if random.uniform(0, 1) < 2]), None))
        print(all(y < 1 for y in (2 * x for x in [random.uniform(0, 1) for _ in range(entity)])))
        print(any(x > 0.7 for n in range(entity) for x in [random.uniform(0, 1) for _ in range(n)]))
        print(random.uniform(0, 1))
    """,
    "a break leaves no item unmade": """
        for roll in [random.uniform(0, 1) for _ in range(entity + 2)]:
            if roll > 0.5:
                break
        else:
            roll = -1.0
        print(roll, random.uniform(0, 1))
    """,
    "a loop that always breaks leaves no item unmade": """
        first = -1.0
        for roll in [random.uniform(0, 1) for _ in range(entity - 1)]:
            first = roll
            break
        print(first, random.uniform(0, 1))
    """,
    "each way out keeps its own vectors": """
        def pick():
            total = np.zeros(3)
            for step in [here * random.uniform(0, 1) for _ in range(entity)]:
                if step[1] > 0.8:
                    return step
                total = total + step
                if total[1] > 0.7:
                    break
            return -total
        for _ in range(2):
            print(pick(), random.uniform(0, 1))
    """,
    "breaks in nested loops": """
        count = 0
        for a in [random.uniform(0, 1) for _ in range(entity)]:
            for b in [i * a for i in range(entity) if i != 1]:
                count += 1
                if b > 1:
                    break
            if count > 4:
                break
        for _ in range(2):
            for other in [other for _, _, other in pawns.within(here, 2)]:
                if other.team:
                    print(other.health)
                    break
        print(count, random.uniform(0, 1))
    """,
    "sum": """
        print(repr(sum(other.health for _, _, other in pawns.within(here, 2) if other.team == pawn.team)))
        print(sum((p - here for _, p, _ in pawns.within(here, 2)), start=np.zeros(3)))
        print(repr(sum([x for row in GRID for x in row if x > entity])))
    """,
    "sum rounds as Python does": """
        print(sum(0.1 for _ in range(9 + entity)), sum(x for x in (1e99, 1.0, -1e99)))
        print(sum(0.1 if i % 3 else 1 for i in range(9 * entity)))
    """,
    "nested": """
        print(sum(a * b for a in range(entity) if a != 1 for b in range(a) if b % 2))
        print(sum(sum(b for b in range(a)) for a in range(entity)))
        print(sum([len([b for b in range(a) if b]) for a in range(entity)]))
        print(max(x + 1 for x in (y * y for y in [z for z in range(entity + 1) if z != 2])))
    """,
    "any and all": """
        print(any(other.team for _, _, other in pawns.within(here, 1)), all(x > 0 for x in here))
        print(any(random.uniform() < 0.5 for _ in range(entity)), random.uniform())
        print(all([random.uniform() < 0.5 for _ in range(entity)]), random.uniform())
    """,
    "min and max": """
        print(min((e for e, _, _ in pawns.within(here, 2)), key=lambda e: -pawns[e].health, default=None))
        print(max([(other.team, e) for e, _, other in pawns]), min(b.cost for b in BREEDS if b.weight < 1))
        print(max((p * 2 for _, p, _ in pawns.within(here, 2)), key=lambda p: -p[0], default=here))
    """,
    "the first items of tuples that differ decide": """
        print(min((other.team, -other.health, e) for e, _, other in pawns), max((1, entity), (1, 3.5)))
        print(max(((e % 2, 0) for e, _, _ in pawns.within(here, 1)), default=None))
    """,
    "next and len": """
        print(next((e for e, _, other in pawns.within(here, 3) if other.team), None))
        print(next((a + b for a in range(entity) for b in range(a) if b == 2), -0.5))
        print(len([e for e, _, other in pawns.within(here, 2) if other.health > 0.1]))
    """,
    "a loop over a generator sees changes": """
        best = 0
        for x in (a * b % 7 for a in range(entity) for b in range(4) if a * b % 7 > best):
            if x == 3:
                continue
            best = x
            if x == 6:
                break
        else:
            best += 0.5
        print(best)
    """,
    "a loop over a list does not": """
        limit = 1
        total = np.zeros(3)
        for p in [p + limit for _, p, _ in pawns.within(here, 3) if p[0] >= limit]:
            limit += 1
            total = total + p
            total += p
            pawn.health += 1
        print(limit, total, pawn.health)
    """,
    "fixed lists": """
        print(np.array([x * 2 if x > 1 else -x for x in here]), [i * entity for i in range(3)][entity % 3])
        print(random.choice((4, 5, 6), weights=[b.weight * entity for b in BREEDS]))
        print([a * b for a, b in zip((1, 2), (entity, 0.5))], [i + x for i, x in enumerate((5, entity), 1)])
        print([[a + b for a in range(2)] for b in (1, entity)], [x for x in ()])
        print([BREEDS[i].cost for i in range(len(BREEDS))])
        vectors = [here * k for k in (1, 2)]
        print(vectors[0], vectors[1])
    """,
    "it may stand within other expressions": """
        print(1, [x for x in (1, 2)] if entity % 2 else [x + y for x, y in ((1, 2), (3, entity))])
        print(entity > 2 and not any(x > 3 for x in here), len([0 for x in here if x < 1 or x > 2]))
        print([abs(x) for x in {-1, 3, 8}][entity % 3], [k for k in {2: 0, 5: 1}])
    """,
    "its variables are its own": """
        x = entity
        get = lambda: x
        doubles = [x * 2 for x in (1, x)]
        y = [(lambda: y + x)() for y in doubles]
        print(x, get(), doubles, y, sum([x for x in range(x)]), x)
    """,
    "a colour is a name or numbers": """
        pawn.tint = "green" if pawn.team else (1, 0, 0) if entity > 2 else "blue"
        print(pawn.tint)
    """,
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_it_gives_what_python_gives(body, capsys):
    run(body, compiled=False)
    expected = capsys.readouterr().out
    run(body)
    assert expected
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    "body",
    [
        "kept = (x for x in here)",
        "kept = [x for x in here if x]",
        "print([x for x in range(entity)][0])",
        "print([x for x in range(tick)][:1])",
        "print(np.array([e for e, _, _ in pawns]))",
        "print(tuple(x for x in here))",
        "print(len(x for x in here))",
        "print(len({x for x in here}))",
        "print({x: 1 for x in range(2)})",
    ],
)
def test_any_other_use_is_refused_with_the_forms_that_work(body):
    with pytest.raises(EngineError, match=r":5: .* straight to sum, any, all, min, max or a for loop"):
        run(body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for x in [pawn.health for _ in range(entity)]: pawn.health += x", "share a field"),
        ("for x in [random.uniform() for _ in range(entity)]: print(random.uniform())", "or Random"),
        ("print([last := x for x in here])", "can't set an outer function's variable"),
        ("print(next(x for x in here))", "takes a generator and a default"),
        ("print(sum(other.helth for _, _, other in pawns))", ":5: .*did you mean 'health'"),
        ("print(sum(p for _, p, _ in pawns))", r"np.zeros\(3\)"),
    ],
)
def test_a_mistake_within_one_has_its_own_message(body, message):
    with pytest.raises(EngineError, match=message):
        run(body)


@both_ways
@pytest.mark.parametrize(
    "body",
    [
        "pawn.target = commands.spawn(Pawn())",
        "new = commands.spawn(Pawn())",
        "if commands.spawn(Pawn()): print()",
    ],
)
def test_the_result_of_spawn_cannot_be_used(body, compiled):
    with pytest.raises(EngineError, match="the entity doesn't exist yet"):
        run(body, compiled=compiled)


@both_ways
def test_an_item_after_a_break_raises(compiled):
    with pytest.raises(ZeroDivisionError):
        run("for x in [1 / (2 - i) for i in range(entity)]:\n    if x > 0:\n        break", compiled=compiled)
