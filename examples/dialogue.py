"""A conversation with choices, in English or German, revealed letter by letter."""

from dataclasses import dataclass
from pathlib import Path

from engine import App, Camera, LookAt, Mesh, Span, Transform, Ui, World, tr

FARE = 3
SECONDS_TO_SPEAK = 1.5

fare = Span(tr("{count} coin", "{count} coins", count=FARE), "gold", bold=True)
island = Span(tr("Lantern Isle"), "skyblue")
LINES = {  # what the ferryman says, and the line that each answer leads to
    "greeting": (
        tr("Evening, traveller. The crossing to {place} costs {fare}.", place=island, fare=fare),
        {"paid": tr("Here you are."), "rumour": tr("What is over there?")},
    ),
    "rumour": (
        tr("Nobody has lived on {place} for years. And yet its lamp burns every night.", place=island),
        {"paid": tr("Take me there."), "greeting": tr("What was the fare again?")},
    ),
    "paid": (tr("Climb in, and keep your hands out of the water."), {}),
}


@dataclass
class Conversation:
    line: str = "greeting"
    revealed: float = 0.0
    coins: int = 4


@dataclass
class Answer:
    next_line: str


app = App("Dialogue", background="#1c2440")
app.languages.add(Path(__file__).with_name("locale"))
app.world.register(Conversation, Answer)
app.world.spawn(Transform(scale=400), Mesh("plane", "#24506e"))
app.world.spawn(Transform((0, 1, 0)), Mesh("capsule", "peru"))
app.world.spawn(Transform((0, 0.1, 0), scale=(3.5, 0.4, 1.4)), Mesh("cube", "saddlebrown"))
app.world.spawn(Transform((0, 2, 8)), Camera(), LookAt(point=(0, 0, 0)))


@app.system
def converse(world: World, dt: float) -> None:
    conversation = world.resource(Conversation)
    conversation.revealed = min(conversation.revealed + dt / SECONDS_TO_SPEAK, 1.0)
    for answer in world.events(Answer):
        if answer.next_line in LINES[conversation.line][1]:
            conversation.line = answer.next_line
            conversation.revealed = 0.0
            if answer.next_line == "paid":
                conversation.coins -= FARE


@app.screen(closable=False, panel=False)
def dialogue(ui: Ui, world: World) -> None:
    conversation = world.resource(Conversation)
    speech, answers = LINES[conversation.line]
    with ui.panel(anchor="bottom", width=680):
        ui.label(Span(tr("Ferryman"), "peru", bold=True), align="left")
        ui.label(speech, align="left", reveal=conversation.revealed)
        for next_line, text in answers.items():
            if ui.button(text):
                app.input.send(Answer(next_line))  # as input, so that it replays in any language
        with ui.row():
            ui.label(tr("You have {count} coin.", "You have {count} coins.", count=conversation.coins))
            for code, name in app.languages.available.items():
                if code != app.languages.current and ui.button(name):
                    app.languages.current = code
                    break


app.screens.open("dialogue")
app.run()
