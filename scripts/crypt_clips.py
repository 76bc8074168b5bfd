"""The clips of the figures in `crypt`. Their blows land at the times that game/crypt/moves.py gives."""

import numpy as np
from posing import Pose, keyed

GUARD = Pose(
    shift=(0, -0.08, 0),
    hips=(-12, 0, 0),
    chest=(-8, -5, 0),
    right=(-40, -55, 0.8),
    weapon=(-15, 28, 0),
    left=(25, -50, 0.72),
    shield=(35, 0, 0),
    right_foot=(0.1, 0, 0.2, 0),
    left_foot=(-0.08, 0, -0.2, 0),
)
SLOUCH = GUARD.but(
    shift=(0, -0.12, 0), chest=(6, -20, 5), head=(-6, -4, -10), right=(-45, -62, 0.9), weapon=(-20, 8, 0)
)
LUNGE = {"right_foot": (0.1, 0, -0.5, 0), "left_foot": (-0.12, 0.04, 0.42, -30)}
WIDE = {"right_foot": (0.24, 0, 0.25, 0), "left_foot": (-0.24, 0, -0.25, 0)}

DRAWN_RIGHT = GUARD.but(
    shift=(0.04, -0.14, 0.08),
    hips=(-30, 0, 0),
    chest=(-65, 0, 0),
    right=(-125, 5, 0.85),
    weapon=(-150, 22, 80),
    left=(-20, -20, 0.8),
)
CUTTING = GUARD.but(
    shift=(0, -0.2, -0.1),
    chest=(5, -14, 0),
    right=(0, -14, 1),
    weapon=(0, -2, 90),
    left=(90, -45, 0.7),
    **LUNGE,
)
DRAWN_LEFT = CUTTING.but(
    hips=(30, 0, 0),
    chest=(65, -14, 0),
    right=(80, -18, 0.9),
    weapon=(125, -6, 90),
    left=(150, -40, 0.8),
    shield=(130, 0, 0),
)
RAISED = GUARD.but(
    shift=(0, -0.03, 0.1),
    chest=(-20, 18, 0),
    head=(0, 6, 0),
    right=(-30, 88, 0.9),
    weapon=(0, 155, 0),
    left=(50, 15, 0.85),
)
CHOPPING = CUTTING.but(chest=(10, -18, 0), right=(8, 12, 1), weapon=(3, 35, 0))
CHOPPED = CUTTING.but(
    shift=(0, -0.32, -0.16),
    hips=(15, -12, 0),
    chest=(22, -42, 0),
    head=(0, -15, 0),
    right=(14, -38, 1),
    weapon=(5, -18, 0),
    left=(140, -20, 0.9),
    shield=(120, 0, 0),
)
TUCKED = Pose(
    shift=(0, -0.42, 0),
    hips=(0, -25, 0),
    chest=(0, -75, 0),
    head=(0, -115, 0),
    right=(-25, -70, 0.6),
    left=(25, -70, 0.6),
    weapon=(-85, 0, 0),
    shield=(85, 0, 0),
    right_foot=(0, 0.2, 0, -40),
    left_foot=(0, 0.16, 0.05, -40),
)
LYING = Pose(
    shift=(0, -0.94, 0),
    head=(35, 0, 0),
    right=(-90, -40, 0.9),
    left=(90, -60, 0.95),
    weapon=(-90, -50, 0),
    shield=(10, 0, 0),
    right_foot=(0.2, -0.9, 0, -20),
    left_foot=(-0.12, -0.92, 0, -20),
    tumble=(0, 90, 0),
)
SQUATTING = SLOUCH.but(shift=(0, -0.62, 0.15), chest=(0, -50, 0), head=(0, -50, 0), weapon=(-40, -5, 0))
KNEELING = SQUATTING.but(
    shift=(0, -0.48, 0.05),
    hips=(0, 0, 0),
    chest=(0, -22, 0),
    right=(22, -5, 0.85),
    left=(-22, -8, 0.85),
    weapon=(0, -88, 90),
    right_foot=(0.05, 0.02, 0.55, -70),
    left_foot=(-0.08, 0, -0.42, 0),
)


def breathe(pose, seconds=2.4):
    sunk = pose.but(
        shift=np.add(pose.shift, (0.01, -0.03, 0)),
        chest=np.add(pose.chest, (2, -4, 0)),
        head=np.add(pose.head, (7, -2, 0)),
        weapon=np.add(pose.weapon, (2, -6, 0)),
    )
    return keyed((0, pose), (seconds / 2, sunk), (seconds, pose))


def stride(seconds, step, lift, lean, sway):
    """Two steps. A foot goes `step` lengths of a leg each way."""

    def foot(angle):
        raised = max(np.cos(angle + 0.45), 0)
        return 0, lift * raised, -step * np.sin(angle), -50 * raised * (0.6 - np.sin(angle))

    def pose_at(time):
        angle = 2 * np.pi * time / seconds
        swing = np.sin(angle)
        return Pose(
            shift=(0, -0.12 - 0.1 * lift * np.cos(2 * angle), 0),
            hips=(12 * swing, -lean / 2, 0),
            chest=(-16 * swing, -lean, sway * np.cos(angle)),
            head=(0, -lean / 4, -sway * np.cos(angle)),
            right=(-85 - 50 * swing, -58, 0.78),
            left=(70 - 50 * swing, -55, 0.7),
            weapon=(-25 - 10 * swing, 18 - 14 * swing, 0),
            shield=(60 - 15 * swing, 0, 0),
            right_foot=foot(angle),
            left_foot=foot(angle + np.pi),
        )

    return seconds, pose_at


def overhead(rest, lands, seconds):
    """The weapon goes up early and hangs there, so that the blow can be seen coming."""
    poised = RAISED.but(chest=(-26, 24, 0), weapon=(0, 170, 0))
    return keyed(
        (0, rest),
        (0.5 * (lands - 0.1), RAISED),
        (lands - 0.12, poised),
        (lands - 0.04, CHOPPING),
        (lands + 0.02, CHOPPED),
        ((lands + seconds) / 2 + 0.05, CHOPPED),
        (seconds, rest),
    )


def flinch(rest):
    struck = rest.but(
        shift=(0, -0.14, 0.16),
        chest=(15, 26, 8),
        head=(10, 35, 0),
        right=(-80, -15, 0.9),
        left=(80, -10, 0.9),
        weapon=(-60, 55, 0),
    )
    return keyed((0, rest), (0.07, struck), (0.16, struck), (0.4, rest))


def spin():
    """Wind up to the right, and go once round with the weapon held out."""
    wound = DRAWN_RIGHT.but(shift=(0, -0.25, 0.05), **WIDE)
    held_out = wound.but(chest=(0, -10, 0), hips=(0, 0, 0), right=(-45, -28, 1), weapon=(-45, -12, 90))
    done = DRAWN_LEFT.but(tumble=(360, 0, 0), **WIDE)
    return keyed(
        (0, SLOUCH),
        (0.45, wound),
        (0.85, wound.but(tumble=(-25, 0, 0))),
        (1.0, held_out.but(tumble=(140, 0, 0))),
        (1.22, done),
        (1.55, done),
        (1.9, SLOUCH.but(tumble=(360, 0, 0))),
    )


def roar():
    gathered = SLOUCH.but(
        shift=(0, -0.25, 0), chest=(0, -38, 0), head=(0, -35, 0), left=(-20, -50, 0.6), **WIDE
    )
    spread = gathered.but(
        shift=(0, -0.1, 0),
        chest=(0, 20, 0),
        head=(0, 35, 0),
        right=(-80, 40, 0.95),
        left=(80, 35, 0.9),
        weapon=(-60, 80, 0),
    )
    shaking = [(0.6 + 0.15 * i, spread.but(head=(12 * (-1) ** i, 35, 0))) for i in range(5)]
    return keyed((0, SLOUCH), (0.35, gathered), *shaking, (1.6, SLOUCH))


DRINKING = GUARD.but(chest=(-10, 10, 0), head=(0, 30, 0), right=(55, 35, 0.55), weapon=(-100, 20, 0))
HERO = {
    "Idle": breathe(GUARD),
    "Run": stride(0.56, step=0.62, lift=0.45, lean=16, sway=2),
    "Slash": keyed(
        (0, GUARD),
        (0.09, DRAWN_RIGHT),
        (0.16, CUTTING),
        (0.24, DRAWN_LEFT),
        (0.34, DRAWN_LEFT),
        (0.55, GUARD),
    ),
    "Backslash": keyed(
        (0, DRAWN_LEFT),
        (0.08, DRAWN_LEFT.but(weapon=(145, 10, 90))),
        (0.16, CUTTING),
        (0.24, DRAWN_RIGHT.but(**LUNGE)),
        (0.34, DRAWN_RIGHT.but(**LUNGE)),
        (0.55, GUARD),
    ),
    "Chop": overhead(GUARD, lands=0.3, seconds=0.75),
    "Roll": keyed(
        (0, GUARD.but(chest=(0, -35, 0))),
        (0.08, TUCKED.but(tumble=(0, -45, 0))),
        (0.38, TUCKED.but(tumble=(0, -325, 0))),
        (0.5, GUARD.but(tumble=(0, -360, 0))),
    ),
    "Flinch": flinch(GUARD),
    "Drink": keyed((0, GUARD), (0.2, DRINKING), (0.45, DRINKING.but(head=(0, 42, 0))), (0.7, GUARD)),
}
BIG = {
    "Idle": breathe(SLOUCH, 2.0),
    "Run": stride(0.8, step=0.5, lift=0.25, lean=20, sway=7),
    "Slam": overhead(SLOUCH, lands=1.0, seconds=2.0),
    "Spin": spin(),
    "Roar": roar(),
}
GAOLER = BIG | {"Sleep": breathe(SQUATTING, 3.5)}
SKELETON = BIG | {
    "Hack": overhead(SLOUCH, lands=0.7, seconds=1.3),
    "Flinch": flinch(SLOUCH),
    "Sleep": keyed((0, LYING), (0.1, LYING)),
    "Rise": keyed((0, LYING), (0.55, SQUATTING), (0.7, SQUATTING.but(head=(20, 10, 20))), (1.1, SLOUCH)),
    "Kneel": keyed((0, KNEELING), (0.1, KNEELING)),
}
STOOPED = Pose(
    chest=(0, -14, 0), right=(-15, -25, 0.8), weapon=(0, 0, 0), left=(10, -55, 0.7), shield=(0, 0, 0)
)
SEXTON = {
    "Idle": breathe(STOOPED, 3.5),
    "Talk": keyed(
        (0, STOOPED),
        (0.5, STOOPED.but(left=(45, -10, 0.85), head=(0, 8, 6))),
        (1.0, STOOPED.but(left=(10, -25, 0.75), head=(0, -8, 0), chest=(-8, -18, 0))),
        (1.5, STOOPED.but(left=(60, 5, 0.9), head=(0, 6, -5))),
        (2.2, STOOPED),
    ),
}
