"""`ecliptic relay`: the options. `engine.features.net` does the work."""

from functools import partial
from typing import Annotated

import typer


def relay(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The UDP port. 0 takes any.")] = 4433,
    address: Annotated[
        str | None, typer.Option(metavar="IP", help="Listen only at this address of the machine.")
    ] = None,
    rooms: Annotated[int, typer.Option(min=1, help="How many games it carries at once.")] = 100,
) -> None:
    """Forward online games between players who can't reach each other. It can't read them."""
    from engine.features.net import serve_relay

    serve_relay(address, port, rooms, partial(print, flush=True))
