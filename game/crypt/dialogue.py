"""The conversation with the sexton."""

from dataclasses import dataclass
from typing import NamedTuple

from engine import Animator, App, Span, Transform, Ui, World, switch_camera, tr
from game.crypt.combat import turn_toward
from game.crypt.items import give
from game.crypt.story import Cue, Story

SECONDS_TO_SPEAK = 1.5
BARELY_BEGUN = 0.2
"""The key that starts a talk also answers, but only once this share of the line is spoken."""
LANTERN = Span(tr("Dawn Lantern"), "gold", bold=True)
KING = Span(tr("Hollow King"), "#90ffc0", bold=True)


class Line(NamedTuple):
    speech: str
    answers: dict[str, str]
    """What the hero may say, by the line that it leads to. "" ends the conversation."""
    gift: tuple[str, ...] = ()


LINES = {
    "greeting": Line(
        tr(
            "Nine days without a sunrise! The {king} has carried the {lantern} down to his tomb.",
            king=KING,
            lantern=LANTERN,
        ),
        {"offer": tr("I will bring it back."), "dangers": tr("What is down there?")},
    ),
    "dangers": Line(
        tr(
            "Everyone I ever buried. They are slow to strike, so watch the floor, and roll when it turns red."
        ),
        {"offer": tr("I will bring it back."), "gaoler": tr("Is that all?")},
    ),
    "gaoler": Line(
        tr("There is the gaoler. Only a runeblade cuts him. If he wakes, find a door too small for him."),
        {"offer": tr("I will bring it back.")},
    ),
    "offer": Line(
        tr("Then take something with you. I can spare my father's shield, or what is left of my medicine."),
        {"shield": tr("The shield, please."), "potions": tr("The medicine, please.")},
    ),
    "shield": Line(
        tr("He never came to harm while he carried it. I'll open the gate."),
        {"": tr("Farewell.")},
        gift=("shield", "potion"),
    ),
    "potions": Line(
        tr("It tastes of moss, but it works. I'll open the gate."),
        {"": tr("Farewell.")},
        gift=("potion",) * 4,
    ),
    "again": Line(tr("Hurry. My beans need the sun."), {"": tr("Farewell.")}),
}


@dataclass
class Conversation:
    line: str = "greeting"
    revealed: float = 0.0


@dataclass
class Answer:
    """An event from the screen. It is sent as input, so it replays in any language."""

    next_line: str


def start_talking(world: World, dt: float) -> None:
    if Cue("hail") not in world.events(Cue):
        return
    world.add_resource(Conversation("again" if "talked" in world.resource(Story).cues else "greeting"))
    world.state = "talking"
    sexton = world.find("sexton")
    pose = world.get(world.find("hero"), Transform)
    turn_toward(pose, world.get(sexton, Transform).position - pose.position)
    world.get(sexton, Animator).play("Talk", fade=0.3)
    switch_camera(world, world.find("sexton_camera"), seconds=0.7)


def converse(world: World, dt: float) -> None:
    conversation = world.resource(Conversation)
    conversation.revealed = min(conversation.revealed + dt / SECONDS_TO_SPEAK, 1.0)
    for answer in world.events(Answer):
        if answer.next_line not in LINES[conversation.line].answers:
            continue  # a second press, before the screen had moved on
        if not answer.next_line:
            stop_talking(world)
            return
        conversation.line = answer.next_line
        conversation.revealed = 0.0
        if gift := LINES[answer.next_line].gift:
            give(world, gift)


def stop_talking(world: World) -> None:
    world.state = "playing"
    world.emit(Cue("talked"))
    world.get(world.find("sexton"), Animator).play("Idle", fade=0.3)
    switch_camera(world, world.find("camera"), seconds=0.7)


def dialogue(ui: Ui, world: World) -> None:
    conversation = world.resource(Conversation)
    line = LINES[conversation.line]
    keys = world.resource(App).input
    wants_to_answer = keys.pressed("use") and conversation.revealed > BARELY_BEGUN
    with ui.panel(anchor="bottom", width=760):
        ui.label(Span(tr("The sexton"), "#b0d090", bold=True), align="left")
        ui.label(line.speech, align="left", reveal=conversation.revealed)
        with ui.row():
            for next_line, text in line.answers.items():
                if ui.button(text, width=360) or (wants_to_answer and ui.last.focused):
                    keys.send(Answer(next_line))
