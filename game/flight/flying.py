"""Flying and shooting."""

import numpy as np

from engine import (
    Collider,
    Emitter,
    Input,
    Material,
    Mesh,
    RigidBody,
    Sound,
    Sprite,
    Transform,
    World,
    maths,
    play_sound,
    switch_camera,
)
from engine.maths import damping
from game.flight.state import BULLETS, CRUISE, FASTEST, FILES, PLAYER, SLOWEST, Aircraft, Bullet, Game

# The rates are in radians a second.
PITCH_RATE = 1.7
ROLL_RATE = 3.6
TURN_RATE = 2.1
FULL_BANK = 0.85
"""The sine of the angle at which the wings settle in the hardest turn."""
MOUSE_SENSITIVITY = 0.006
BULLET_SPEED = 16.0
RELOAD_SECONDS = 0.13
TRACER = Material("#fff4c0", unlit=True, emissive="#ffb040", emissive_strength=5)


def fly(world: World, dt: float) -> None:
    """Work the aircraft from the player's controls."""
    keys = world.resource(Input)
    game = world.resource(Game)
    entity = world.find("aircraft")
    aircraft = world.get(entity, Aircraft)
    transform = world.get(entity, Transform)
    is_flying = game.status == "flying" and aircraft.down_for <= 0

    engine = world.get(entity, Sound)
    engine.volume = 0.2 + 0.25 * aircraft.speed / FASTEST if is_flying else 0
    engine.pitch = maths.pow(aircraft.speed / CRUISE, 0.6)
    world.get(world.find("exhaust"), Emitter).rate = 60 if is_flying else 0
    change_options(world, game, keys)
    if not is_flying:
        return

    move_controls(aircraft, keys, game.mouse_steers, dt)
    move_aircraft(aircraft, transform, dt)
    aircraft.reload = max(0.0, aircraft.reload - dt)
    if keys.held("fire") and not aircraft.reload:
        aircraft.reload = RELOAD_SECONDS
        shoot(world, transform)


def change_options(world: World, game: Game, keys: Input) -> None:
    if keys.pressed("steer_by_mouse"):
        game.mouse_steers = not game.mouse_steers
    keys.capture_mouse = game.mouse_steers and game.status == "flying"
    if keys.pressed("change_camera"):
        game.in_cockpit = not game.in_cockpit
        camera = world.find("cockpit" if game.in_cockpit else "camera")
        switch_camera(world, camera, 0.5)


def move_controls(aircraft: Aircraft, keys: Input, mouse_steers: bool, dt: float) -> None:
    """Ease the stick toward where the player holds it, and work the throttle."""
    # The mouse moves a stick that springs back.
    sensitivity = MOUSE_SENSITIVITY if mouse_steers else 0.0
    nudge = np.multiply(keys.mouse_motion, -sensitivity)
    sprung_back = np.multiply(aircraft.mouse, 1 - damping(0.18, dt))
    aircraft.mouse = np.clip(sprung_back + nudge, -1, 1)

    climb = keys.axis("climb") + aircraft.mouse[1]
    bank = keys.axis("bank") + aircraft.mouse[0]
    wanted_stick = np.clip([climb, bank, keys.axis("roll")], -1, 1)
    aircraft.stick = aircraft.stick + (wanted_stick - aircraft.stick) * damping(0.06, dt)

    speed = aircraft.speed + 2 * keys.axis("throttle") * dt + 0.2 * keys.wheel
    aircraft.speed = min(max(speed, SLOWEST), FASTEST)


def move_aircraft(aircraft: Aircraft, transform: Transform, dt: float) -> None:
    """Every turn is a quaternion about one axis, so a loop meets no gimbal lock."""
    pitch, bank, roll = map(float, aircraft.stick)
    tilt = float(transform.right[1])

    # With hands off, the wings come level, but not during a roll or at the top of a loop.
    levelling = 1 - abs(roll)
    if transform.up[1] < 0:
        levelling *= 1 - abs(pitch)
    roll_rate = roll * ROLL_RATE + (bank * FULL_BANK - tilt) * 5 * levelling
    yaw_rate = tilt * (1 - abs(roll)) * TURN_RATE * maths.pow(CRUISE / aircraft.speed, 0.3)

    transform.move((0, 0, -aircraft.speed * dt))
    transform.turn((0, 0, 1), roll_rate * dt)
    transform.turn((1, 0, 0), pitch * PITCH_RATE * dt)
    transform.turn((0, 1, 0), yaw_rate * dt, "world")


def shoot(world: World, gun: Transform) -> None:
    muzzle = gun.position + gun.forward * 0.2
    bullet = world.spawn(
        Transform(muzzle, gun.rotation),
        Bullet(),
        Collider("sphere", 0.07, layer=BULLETS, ignores=(PLAYER, BULLETS)),
        RigidBody(velocity=gun.forward * BULLET_SPEED, gravity_scale=0, no_turn="xyz"),
    )
    world.spawn(Transform(scale=(0.018, 0.018, 0.3)), Mesh("sphere", material=TRACER), parent=bullet)
    world.spawn(Transform(scale=0.16), Sprite(color="#ffa030", alpha="add"), parent=bullet)
    play_sound(world, Sound(FILES / "shot.wav", volume=0.45), muzzle)


def age_bullets(world: World, dt: float) -> None:
    for entity, (bullet,) in world.query(Bullet):
        bullet.life -= dt
        if bullet.life <= 0:
            world.despawn(entity)
