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
"""The input action that takes each of the boons on offer."""
TICKS_BETWEEN_GROUPS = 30


def run_the_night(world: World, dt: float) -> None:
    night = world.resource(Night)
    night.slain += len(world.added(Fallen))
    night.seconds += -dt if night.is_break else dt
    loudness = math.sqrt(min(world.count(Attacker) / 300, 1))
    world.get(world.find("horde"), Sound).volume = loudness * 0.6

    for boon, action in zip(night.offered, CHOICES, strict=False):
        if world.resource(Input).pressed(action):
            _grant_boon(world, night, boon)
            break
    if not night.is_break:
        _continue_wave(world, night)
    elif night.seconds <= 0 and not night.offered:
        _begin_wave(world, night)


def _begin_wave(world: World, night: Night) -> None:
    wave = WAVES[night.wave]
    night.wave += 1
    night.waiting = wave.attackers
    night.seconds = 0.0
    night.is_break = False

    climbers, _, _ = wave.shares
    for entity, (link,) in world.query(NavigationLink):
        link.active = climbers > 0
        ladder = world.children_of(entity)[0]
        world.get(ladder, Mesh).visible = link.active
    announce(world, f"{wave.attackers:,} from the {', '.join(wave.sides)}\n{wave.news}", seconds=8)
    play_sound(world, FILES / "horn.wav")


def _continue_wave(world: World, night: Night) -> None:
    """Send the attackers out in groups, at an even rate, until all have come and all have fallen."""
    wave = WAVES[night.wave - 1]
    progress = night.seconds / wave.seconds
    due_later = int(wave.attackers * max(1 - progress, 0))
    due_now = night.waiting - due_later
    if world.tick % TICKS_BETWEEN_GROUPS == 0 and due_now > 0:
        night.waiting -= due_now
        _spawn_attackers(world, wave, due_now, progress)
    elif not night.waiting and not world.count(Attacker):
        _end_wave(world, night)


def _choose_gates(world: World, wave: Wave, count: int, progress: float) -> list[int]:
    """Most come by one side, and each side has its turn."""
    turn = min(int(progress * len(wave.sides)), len(wave.sides) - 1)
    takes_main_side = world.random.random(count) < 0.85
    sides = np.where(takes_main_side, wave.sides[turn], world.random.choice(wave.sides, count))
    return [world.find(f"{side}/gate") for side in sides]


def _choose_positions(world: World, gates: list[int]) -> np.ndarray:
    """A place in the field beyond each gate. A larger group is deeper."""
    count = len(gates)
    outward = maths.normalize(world.world_matrices(gates)[:, 3, :3])
    sideways = maths.cross(outward, (0, 1, 0))
    farthest = 52 + min(count / 3, 16)
    offsets, distances = world.random.uniform((-15, 50), (15, farthest), (count, 2)).T
    positions: np.ndarray = outward * distances[:, None] + sideways * offsets[:, None]
    return positions


def _choose_kinds(world: World, wave: Wave, count: int) -> list[Kind]:
    kinds = list(Kind)
    raiders = 1 - math.fsum(wave.shares)
    return [kinds[index] for index in world.random.choice(len(kinds), count, p=(raiders, *wave.shares))]


def _spawn_attackers(world: World, wave: Wave, count: int, progress: float) -> None:
    gates = _choose_gates(world, wave, count, progress)
    positions = _choose_positions(world, gates)
    kinds = _choose_kinds(world, wave, count)
    breeds = [BREEDS[kind] for kind in kinds]
    healths, speeds, powers, sizes, colors = zip(*breeds, strict=True)
    flames = Emitter(
        lifetime=0.5,
        velocity=(0, 3, 0),
        radius=0.35,
        size=1.0,
        color="#ff9830",
        end_color="#e0200000",
        alpha="add",
    )
    world.spawn_many(
        count,
        Transform.many(position=positions, scale=sizes),
        Mesh.many(model=ASSETS / "figure.glb", color=colors, lods=((60, ASSETS / "figure_far.glb"),)),
        Animator.many(clip="Run", time=world.random.random(count)),
        Agent.many(
            speed=speeds * world.random.uniform(0.85, 1.15, count),
            radius=np.multiply(sizes, 0.33),
            layer=ATTACKERS,
        ),
        Attacker.many(kind=kinds, health=healths, power=powers, gate=gates),
        flames,
    )


def _end_wave(world: World, night: Night) -> None:
    if night.wave == len(WAVES):
        night.ending = "Dawn"
        world.state = "won"
        return
    available = [boon for boon in BOONS if night.taken.count(boon) < MOST_OF_A_BOON]
    night.offered = world.random.choice(available, len(CHOICES), replace=False).tolist()
    night.is_break = True
    night.seconds = BREAK_SECONDS
    mend(world)
    announce(world, "The gates are mended, and the game is saved.", seconds=5)
    play_sound(world, ASSETS / "flight/win.wav")
    world.resource(App).saves.save("Autosave", f"After wave {night.wave}")


def _grant_boon(world: World, night: Night, boon: str) -> None:
    arms = world.resource(Arms)
    field, amount = BOONS[boon]
    setattr(arms, field, getattr(arms, field) + amount)
    night.offered = []
    night.taken.append(boon)
    night.seconds = min(night.seconds, 6)
    if field == "oak":
        mend(world)
    announce(world, f"Next, from the {', '.join(WAVES[night.wave].sides)}")
    play_sound(world, ASSETS / "press.wav")
