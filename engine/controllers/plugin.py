"""Installing the controllers."""

from engine.controllers.people import FirstPerson, ThirdPerson, control_people, equip_people
from engine.plugin import Host, declare


def install(app: Host) -> None:
    declare(app.world, FirstPerson, ThirdPerson)
    app.add_system(equip_people, "settle")
    app.add_system(control_people, "motion")
