"""Online play, by rollback: every machine runs every tick, and only input is sent.

Read in this order:

| file | what it is for |
| --- | --- |
| `net` | `app.net` |
| `streams` | each seat's input, turn by turn, and the guesses that stand in for it |
| `rollback` | running the turns, taking back wrong guesses, and confirming |
| `frame_events` | showing frame systems each event once |
| `peer`, `host`, `guest` | one frame of a match, on either side |
| `edit_watch` | noticing what the host's program changes between ticks |
| `seating`, `forwarding` | who gets which seat, and which input goes into an update |
| `protocol`, `wire` | what is sent, and its limits |
| `pacing`, `connection` | keeping the clocks together, input delay, ping, and the rate of datagrams |
| `input_codec`, `messages`, `state_transfer`, `identity` | each of those as bytes |
| `transport` | QUIC, codes and the relay |

A *turn* counts the ticks since the match began. Unlike `world.tick`, a load doesn't change it.
"""

from .net import Net
from .plugin import install
from .stats import NetStats
from .transport import serve_relay

__all__ = ["Net", "NetStats", "install", "serve_relay"]
