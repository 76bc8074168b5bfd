"""Input as systems read it. `ecs/devices` is where it comes from.

- `input` has the Input resource, and `reading` one player's view of it.
- `raw` has what a menu needs between ticks, and `mouse_look` what a camera rig needs.
"""
