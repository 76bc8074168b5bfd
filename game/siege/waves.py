"""The course of the night: waves, and the breaks between them."""

import math

import numpy as np

from engine import (
    Agent,
    Animator,
    App,
    Emitter,
    Input,
    Mesh,
    NavigationLink,
    Sound,
    Transform,
    World,
    maths,
    play_sound,
)
from game import ASSETS
from game.siege.keep import announce, mend
from game.siege.state import (
    ATTACKERS,
    BOONS,
    BREAK_SECONDS,
    BREEDS,
    FILES,
    MOST_OF_A_BOON,
    WAVES,
    Arms,
    Attacker,
    Fallen,
    Kind,
    Night,
    Wave,
)

CHOICES = ("first_boon", "second_boon", "third_boon")


def run_the_night(world: World, dt: float) -> None:
    night = world.resource(Night)
    night.slain += len(world.added(Fallen))
    night.seconds += -dt if night.is_break else dt
    world.get(world.find("horde"), Sound).volume = math.sqrt(min(world.count(Attacker) / 300, 1)) * 0.6
    for boon, key in zip(night.offered, CHOICES, strict=False):
        if world.resource(Input).pressed(key) and night.offered:
            _grant(world, night, boon)
    if night.is_break and night.seconds <= 0 and not night.offered:
        _begin(world, night)
    elif not night.is_break:
        wave = WAVES[night.wave - 1]
        due = night.waiting - int(wave.attackers * max(1 - night.seconds / wave.seconds, 0))
        if world.tick % 30 == 0 and due > 0:
            night.waiting -= due
            _send(world, wave, due, night.seconds / wave.seconds)
        elif not (night.waiting or world.count(Attacker)):
            _end(world, night)


def _begin(world: World, night: Night) -> None:
    wave = WAVES[night.wave]
    night.wave, night.waiting, night.seconds, night.is_break = night.wave + 1, wave.attackers, 0.0, False
    for entity, (ladder,) in world.query(NavigationLink):
        ladder.active = world.get(world.children_of(entity)[0], Mesh).visible = wave.shares[0] > 0
    announce(world, f"{wave.attackers:,} from the {', '.join(wave.sides)}\n{wave.news}", 8)
    play_sound(world, FILES / "horn.wav")


def _send(world: World, wave: Wave, count: int, progress: float) -> None:
    """Most come by one side, and each side has its turn."""
    random, names = world.random, np.array(wave.sides)
    turn = min(int(progress * len(names)), len(names) - 1)
    sides = np.where(random.random(count) < 0.85, names[turn], random.choice(names, count))
    gates = [world.find(f"{side}/gate") for side in sides]
    outward = maths.normalize(world.world_matrices(gates)[:, 3, :3])
    along, out = random.uniform((-15, 50), (15, 52 + min(count / 3, 16)), (count, 2)).T
    kinds = [
        [*Kind][n] for n in random.choice(len(Kind), count, p=(1 - math.fsum(wave.shares), *wave.shares))
    ]
    health, speed, power, size, color = zip(*(BREEDS[kind] for kind in kinds), strict=True)
    world.spawn_many(
        count,
        Transform.many(
            position=outward * out[:, None] + maths.cross(outward, (0, 1, 0)) * along[:, None], scale=size
        ),
        Mesh.many(model=ASSETS / "figure.glb", color=color, lods=((60, ASSETS / "figure_far.glb"),)),
        Animator.many(clip="Run", time=random.random(count)),
        Agent.many(
            speed=speed * random.uniform(0.85, 1.15, count), radius=np.multiply(size, 0.33), layer=ATTACKERS
        ),
        Attacker.many(kind=kinds, health=health, power=power, gate=gates),
        Emitter(
            lifetime=0.5,
            velocity=(0, 3, 0),
            radius=0.35,
            size=1.0,
            color="#ff9830",
            end_color="#e0200000",
            alpha="add",
        ),
    )


def _end(world: World, night: Night) -> None:
    if night.wave == len(WAVES):
        night.ending, world.state = "Dawn", "won"
        return
    left = [boon for boon in BOONS if night.taken.count(boon) < MOST_OF_A_BOON]
    night.offered = world.random.choice(left, len(CHOICES), replace=False).tolist()
    night.is_break, night.seconds = True, BREAK_SECONDS
    mend(world)
    announce(world, "The gates are mended, and the game is saved.", 5)
    play_sound(world, ASSETS / "flight/win.wav")
    world.resource(App).saves.save("Autosave", f"After wave {night.wave}")


def _grant(world: World, night: Night, boon: str) -> None:
    arms, (field, step) = world.resource(Arms), BOONS[boon]
    setattr(arms, field, getattr(arms, field) + step)
    night.offered, night.taken, night.seconds = [], [*night.taken, boon], min(night.seconds, 6)
    if field == "oak":
        mend(world)
    announce(world, f"Next, from the {', '.join(WAVES[night.wave].sides)}")
    play_sound(world, ASSETS / "press.wav")
