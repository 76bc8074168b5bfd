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

PITCH_RATE, ROLL_RATE, TURN_RATE, FULL_BANK = 1.7, 3.6, 2.1, 0.85
BULLET_SPEED, RELOAD = 16.0, 0.13
TRACER = Material("#fff4c0", unlit=True, emissive="#ffb040", emissive_strength=5)


def fly(world: World, dt: float) -> None:
    """Every turn is a quaternion about one axis, so a loop meets no gimbal lock."""
    keys, game, entity = world.resource(Input), world.resource(Game), world.find("aircraft")
    craft, pose = world.get(entity, Aircraft), world.get(entity, Transform)
    flying = game.status == "flying" and craft.down_for <= 0
    note = world.get(entity, Sound)
    note.volume, note.pitch = (
        flying * (0.2 + 0.25 * craft.speed / FASTEST),
        maths.pow(craft.speed / CRUISE, 0.6),
    )
    world.get(world.find("exhaust"), Emitter).rate = flying * 60
    game.mouse_steers ^= keys.pressed("steer_by_mouse")
    keys.capture_mouse = game.mouse_steers and game.status == "flying"
    if keys.pressed("change_camera"):
        game.in_cockpit = not game.in_cockpit
        switch_camera(world, world.find("cockpit" if game.in_cockpit else "camera"), 0.5)
    if not flying:
        return

    # The mouse moves a stick that springs back.
    nudge = np.multiply(keys.mouse_motion, -0.006 * game.mouse_steers)
    craft.mouse = np.clip(np.multiply(craft.mouse, 1 - damping(0.18, dt)) + nudge, -1, 1)
    wanted = np.clip(
        [keys.axis("climb") + craft.mouse[1], keys.axis("bank") + craft.mouse[0], keys.axis("roll")], -1, 1
    )
    craft.stick = craft.stick + (wanted - craft.stick) * damping(0.06, dt)
    pitch, bank, roll = craft.stick.tolist()
    craft.speed = min(
        max(craft.speed + (2 * keys.axis("throttle") * dt) + 0.2 * keys.wheel, SLOWEST), FASTEST
    )

    tilt, upright = float(pose.right[1]), pose.up[1] >= 0
    settle = (1 - abs(roll)) * (1 if upright else 1 - abs(pitch))  # hands off, the wings come level
    pose.move((0, 0, -craft.speed * dt))
    pose.turn((0, 0, 1), (roll * ROLL_RATE + (bank * FULL_BANK - tilt) * 5 * settle) * dt)
    pose.turn((1, 0, 0), pitch * PITCH_RATE * dt)
    pose.turn(
        (0, 1, 0), tilt * (1 - abs(roll)) * TURN_RATE * maths.pow(CRUISE / craft.speed, 0.3) * dt, "world"
    )

    craft.reload = max(0.0, craft.reload - dt)
    if keys.held("fire") and not craft.reload:
        craft.reload = RELOAD
        shoot(world, pose)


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
