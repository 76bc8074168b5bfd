"""Starting the steps that other features carry out, and hurrying those features through a skip."""

from collections.abc import Iterable

from engine import Camera, Transform, World, switch_camera

from .step import Step


def start_action(world: World, step: Step, is_skipping: bool) -> float:
    """Start a wait, a tween, a clip, a sound or a camera, and return how many seconds it lasts."""
    subject = step.on or step.camera
    if subject and not world.exists(subject):
        return 0.0
    if step.tween:
        from engine import tween

        tween(world, step.on, step.tween.cls, step.tween.values, seconds=step.seconds, ease=step.ease)
    elif step.camera:
        switch_camera(world, step.camera, 0.0 if is_skipping else step.seconds)
    elif step.play is not None and step.on:
        return _play_clip(world, step.on, step.play, step, is_skipping)
    elif step.sound and not is_skipping:
        from engine import Sound, play_sound

        position = world.get(step.on, Transform).world_position if step.on else None
        play_sound(world, Sound(step.sound, volume=step.volume), position)
    return step.wait or step.seconds


def _play_clip(world: World, entity: int, clip: str, step: Step, is_skipping: bool) -> float:
    from engine import Animator

    animator = world.get(entity, Animator)
    length = animator.length_of(clip)
    fade = 0.0 if is_skipping and not animator.root_motion else step.fade  # A fade changes the travel.
    animator.play(clip, fade, step.once, restart=True)
    if step.once and animator.speed > 0:
        return length / animator.speed
    return 0.0


def end_blend(world: World, camera: int) -> None:
    """Cut to a camera that the view is gliding to."""
    if world.exists(camera) and world.has(camera, Camera) and world.get(camera, Camera).active:
        switch_camera(world, camera)


def skip_tweens_of(world: World, steps: Iterable[Step], seconds: float) -> None:
    """Move on the tweens of whatever these steps tween."""
    targets = dict.fromkeys((step.on, step.tween.cls) for step in steps if step.tween)
    for entity, cls in targets:
        from engine import skip_tweens

        skip_tweens(world, entity, cls, seconds)


def animated_entities(world: World, steps: Iterable[Step]) -> list[int]:
    """The entities on which these steps play clips, if they still can."""
    entities = dict.fromkeys(step.on for step in steps if step.play is not None and step.on)
    if not entities:
        return []
    from engine import Animator

    return [entity for entity in entities if world.exists(entity) and world.has(entity, Animator)]


def has_root_motion(world: World, entity: int) -> bool:
    from engine import Animator

    return world.get(entity, Animator).root_motion


def skip_clip(world: World, entity: int, seconds: float) -> None:
    """Jump ahead in a clip, past its markers."""
    from engine import Animator

    animator = world.get(entity, Animator)
    animator.time += seconds * animator.speed


def speed_up_clip(world: World, entity: int, factor: float) -> float:
    """Multiply an Animator's speed, and return what it was."""
    from engine import Animator

    animator = world.get(entity, Animator)
    usual_speed = animator.speed
    animator.speed *= factor
    return usual_speed


def restore_speeds(world: World, usual_speeds: dict[int, float]) -> None:
    """Undo `speed_up_clip`, and empty the dict."""
    while usual_speeds:
        from engine import Animator

        entity, speed = usual_speeds.popitem()
        if world.exists(entity) and world.has(entity, Animator):
            world.get(entity, Animator).speed = speed
