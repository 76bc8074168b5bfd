"""Installing the controllers."""

from engine import App
from engine.plugin import declare, declare_role, expect_bindings, mark_derived

from .components import FirstPerson, ThirdPerson
from .control import bindings_read, control_people
from .equipment import derived_equipment, equip_people


def install(app: App) -> None:
    declare(app.world, FirstPerson, ThirdPerson)
    rivals = ["player", "agent", "controllable", "vehicle", "placer"]
    for controller in (FirstPerson, ThirdPerson):
        declare_role(app.world, controller, "player", refuses=rivals)
    mark_derived(app.world, derived_equipment)
    expect_bindings(app.world, bindings_read)
    app.add_system(equip_people, "settle", while_any=[FirstPerson, ThirdPerson])
    app.add_system(control_people, "motion", while_any=[FirstPerson, ThirdPerson])
