"""What the player is told."""

from engine import App, Bar, Gizmos, Text, Transform, Ui, World, fade_to
from game.siege.keep import side_of
from game.siege.state import WAVES, Arms, Attacker, Gate, Night, Ward

PANEL, GOLD, RED = "#0c1020b0", "#ffc860", "#ff5848"


def show_hud(world: World, dt: float) -> None:
    if world.resource(App).screens.current:
        return
    night, arms, show = world.resource(Night), world.resource(Arms), Gizmos(world).hud
    left = night.waiting + world.count(Attacker)
    status = (
        f"{left:,} left" if not night.is_break else "" if night.offered else f"next in {night.seconds:.0f}"
    )
    show(
        Text(
            f"Wave {max(night.wave, 1)} of {len(WAVES)}   {status}".strip(),
            24,
            background=PANEL,
            anchor="top",
        )
    )
    show(Text("+", 26, anchor="center"))
    show(
        Bar(
            1 - arms.refilling / arms.pot_seconds,
            (44, 5),
            "#806040" if arms.refilling else GOLD,
            anchor="center",
            offset=(0, 24),
        )
    )
    gates = [(f"{side_of(world, entity)} gate", entity) for entity, _ in world.query(Gate)]
    for row, (label, entity) in enumerate(
        [("beacon", world.find("beacon")), *gates, ("you", world.find("player"))]
    ):
        ward = world.get(entity, Ward)
        color = RED if ward.pressure or not ward.health else GOLD if row == 0 else "#b8c8e0"
        show(Text(label, 15, color, offset=(0, row * 22)))
        show(Bar(ward.health / ward.most, (130, 10), color, offset=(90, 5 + row * 22)))
        if ward.pressure and ward.health and label != "you":
            show(Text(f"! {label}", 18, RED, PANEL, follow=entity, lift=(0, 6, 0)))
    for entity, _ in world.query(Attacker, Transform) if left <= 5 else ():
        show(Text("v", 22, RED, follow=entity, lift=(0, 2.6, 0)))
    if world.tick < night.news_until:
        show(Text(night.news, 24, GOLD, PANEL, align="center", anchor="top", offset=(0, 70)))
    if night.offered:
        lines = (f"{number}\t{boon}" for number, boon in enumerate(night.offered, 1))
        show(
            Text(
                "\n".join(["Press a number to choose", *lines]),
                26,
                background=PANEL,
                tab=36,
                anchor="bottom",
                offset=(0, -70),
            )
        )


def ending(ui: Ui, world: World) -> None:
    app, night = world.resource(App), world.resource(Night)
    has_won = night.ending == "Dawn"
    ui.label(night.ending, 64, color=GOLD if has_won else RED)
    ui.label(
        "The beacon still burns, and the host is gone."
        if has_won
        else f"The keep was taken in wave {night.wave}."
    )
    ui.label(f"{night.slain:,} attackers fell.")
    ui.space()
    if app.saves.list() and not has_won and ui.button("Load"):
        app.screens.open("load")
    if ui.button("Play again"):
        app.screens.close_all()
        fade_to(world, "playing")
    if ui.button("Quit"):
        app.quit()
