"""What the player is told."""

from functools import lru_cache

from engine import App, Bar, Gizmos, Text, Transform, Ui, World, fade_to
from game.siege.keep import side_of
from game.siege.state import WAVES, Arms, Attacker, Gate, Night, Ward

PANEL = "#0c1020b0"
GOLD = "#ffc860"
RED = "#ff5848"
STEEL = "#b8c8e0"
CROSSHAIR = Text("+", 26, anchor="center")
STRAGGLERS = 5
"""With so few attackers left, each is marked."""


def show_hud(world: World, dt: float) -> None:
    if world.resource(App).screens.current:
        return
    show = Gizmos(world).hud
    night = world.resource(Night)
    attackers_left = night.waiting + world.count(Attacker)
    show(Text(wave_status(night, attackers_left), 24, background=PANEL, anchor="top"))
    show_crosshair(world)
    show_health(world)
    if attackers_left <= STRAGGLERS:
        for entity, _ in world.query(Attacker, Transform):
            show(Text("v", 22, RED, follow=entity, lift=(0, 2.6, 0)))
    if world.tick < night.news_until:
        show(Text(night.news, 24, GOLD, PANEL, align="center", anchor="top", offset=(0, 70)))
    if night.offered:
        lines = ["Press a number to choose"]
        lines += [f"{number}\t{boon}" for number, boon in enumerate(night.offered, 1)]
        show(Text("\n".join(lines), 26, background=PANEL, tab=36, anchor="bottom", offset=(0, -70)))


def wave_status(night: Night, attackers_left: int) -> str:
    wave = f"Wave {max(night.wave, 1)} of {len(WAVES)}"
    if not night.is_break:
        return f"{wave}   {attackers_left:,} left"
    if night.offered:
        return wave
    return f"{wave}   next in {night.seconds:.0f}"


def show_crosshair(world: World) -> None:
    """The bar under it fills as the next firepot is made ready."""
    show = Gizmos(world).hud
    arms = world.resource(Arms)
    readiness = 1 - arms.refilling / arms.pot_seconds
    color = "#806040" if arms.refilling else GOLD
    show(CROSSHAIR)
    show(Bar(readiness, (44, 5), color, anchor="center", offset=(0, 24)))


def show_health(world: World) -> None:
    """A bar for the beacon, each gate and the player, and a warning over whatever is under attack."""
    show = Gizmos(world).hud
    rows = [("beacon", world.find("beacon"), GOLD)]
    for gate, _ in world.query(Gate):
        rows.append((f"{side_of(world, gate)} gate", gate, STEEL))
    rows.append(("you", world.find("player"), STEEL))

    for row, (label, entity, usual_color) in enumerate(rows):
        ward = world.get(entity, Ward)
        color = RED if ward.pressure or not ward.health else usual_color
        for item in health_row(row, label, ward.health / ward.most, color):
            show(item)
        if ward.pressure and ward.health and label != "you":
            show(Text(f"! {label}", 18, RED, PANEL, follow=entity, lift=(0, 6, 0)))


@lru_cache(maxsize=32)
def health_row(row: int, label: str, share: float, color: str) -> tuple[Text, Bar]:
    """Most rows are the same as in the last frame, so they are kept."""
    top = row * 22
    return Text(label, 15, color, offset=(0, top)), Bar(share, (130, 10), color, offset=(90, top + 5))


def ending(ui: Ui, world: World) -> None:
    """The last screen."""
    app = world.resource(App)
    night = world.resource(Night)
    has_won = night.ending == "Dawn"
    ui.label(night.ending, 64, color=GOLD if has_won else RED)
    if has_won:
        ui.label("The beacon still burns, and the host is gone.")
    else:
        ui.label(f"The keep was taken in wave {night.wave}.")
    ui.label(f"{night.slain:,} attackers fell.")
    ui.space()
    if app.saves.list() and not has_won and ui.button("Load"):
        app.screens.open("load")
    if ui.button("Play again"):
        app.screens.close_all()
        fade_to(world, "playing")
    if ui.button("Quit"):
        app.quit()
